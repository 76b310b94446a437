"""The calendar part of a date, in its many spellings."""

import re
from collections.abc import Sequence
from datetime import date, datetime

from dateutil import parser

YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年년] ?(\d\d?)(?: ?[-/.月월] ?(\d\d?)[.日일]?|[月월])?")
COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)")
MONTH_YEAR = re.compile(r"(\d\d?)[-/.](\d{4})")
YEAR_LAST = re.compile(r"(?:[a-z]+,? )?(\d\d?)([-/. ]) ?(\d\d?)[-/. ] ?(\d{4}|\d\d)")
SHORT_ISO = re.compile(r"\d\d-(0\d|1[0-2])-[0-3]\d")  # 24-03-15 may start or end with its year
QUARTER = re.compile(r"(\d{4})[- ]?q([1-4])|q([1-4])[- /]?(\d{4})")
MONTH_NAME = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")


class AmbiguousDayError(Exception):
    def __init__(self, spelling: str) -> None:
        super().__init__(spelling)
        self.spelling = spelling


def parse_days(spellings: Sequence[str], order: str | None) -> list[date | None]:
    """Each lower-case spelling as a date, or None where it is none."""
    # 31.01.2024 settles the order for dates with points, but says nothing about those with slashes.
    orders: dict[str, set[str]] = {}
    for match in map(YEAR_LAST.fullmatch, spellings):
        if match and len(possible := _possible_orders(match)) == 1:
            orders.setdefault(match[2], set()).update(possible)

    days = []
    for spelling in spellings:
        if not order and SHORT_ISO.fullmatch(spelling):
            raise AmbiguousDayError(spelling)
        if match := YEAR_LAST.fullmatch(spelling):
            possible = {order} if order else _possible_orders(match)
            if len(possible) > 1 and int(match[1]) != int(match[3]):
                possible = orders.get(match[2], possible)
                if len(possible) > 1:
                    raise AmbiguousDayError(spelling)
            days.append(_year_last(match, min(possible)) if possible else None)
        else:
            days.append(_unambiguous(spelling))
    return days


def _possible_orders(match: re.Match[str]) -> set[str]:
    return {order for order in ("day-first", "month-first") if _year_last(match, order)}


def _year_last(match: re.Match[str], order: str) -> date | None:
    year = int(match[4])
    if len(match[4]) == 2:
        year += 2000 if year < 69 else 1900  # strftime's rule
    return _date(year, match[3], match[1]) if order == "day-first" else _date(year, match[1], match[3])


def _unambiguous(spelling: str) -> date | None:
    if match := YEAR_FIRST.fullmatch(spelling) or COMPACT.fullmatch(spelling):
        return _date(match[1], match[2], match[3] or 1)
    if match := MONTH_YEAR.fullmatch(spelling):
        return _date(match[2], match[1], 1)
    if match := QUARTER.fullmatch(spelling):
        return _date(match[1] or match[4], 3 * int(match[2] or match[3]) - 2, 1)
    if len(spelling) > 40 or not MONTH_NAME.search(spelling):
        return None
    try:
        # dateutil fills in what is missing; two defaults show whether it had to.
        one, other = (parser.parse(spelling, default=datetime(n, n, 1), ignoretz=True) for n in (4, 8))
    except (ValueError, OverflowError):
        return None
    return one.date() if one == other else None


def _date(year: str | int, month: str | int, day: str | int) -> date | None:
    try:
        return date(int(year), int(month), int(day))
    except ValueError:
        return None
