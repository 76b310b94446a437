"""Topics by period, and which of them grow or shrink by more than chance."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from topic_core.errors import check_choice, warn
from topic_core.files import parse_dates
from topic_core.messages import counted
from topic_core.model.breakdown import PERIODS, over_time
from topic_core.report.overview import Overview

_MOST_PERIODS = 1000
_FALSE_DISCOVERIES = 0.05
_FORMATS = {"hour": "%d %b %Y, %H:00", "day": "%d %b %Y", "week": "%d %b %Y", "month": "%b %Y", "year": "%Y"}


def _drawable(dates: pd.Series, period: str) -> str:
    """This period, or the next longer one of which there are few enough."""
    check_choice("period", period, PERIODS)
    names = list(PERIODS)
    for name in names[names.index(period) :]:
        if dates.dt.to_period(PERIODS[name]).nunique() <= _MOST_PERIODS:
            return name
    return names[-1]


class Trends:
    """`counts` and `shares` are (periods, topics). `before` and `after` are shares either side of `split`."""

    def __init__(
        self, overview: Overview, dates: Iterable[Any], period: str | None, date_format: str | None
    ) -> None:
        self.dates, self.notes = parse_dates(dates, date_format=date_format), []
        if period is not None and (longer := _drawable(self.dates, period)) != period:
            self.notes.append(f"There are over {_MOST_PERIODS:,} {period}s, so trends are shown by {longer}.")
            warn(self.notes[0])
            period = longer
        table = over_time(overview.labels, overview.names, self.dates, period, None)
        self.period: str = table.attrs["period"]
        self.starts = pd.DatetimeIndex(table["Period"].unique())
        self.counts = table["Count"].to_numpy().reshape(len(self.starts), overview.n_topics)
        self.totals = self.counts.sum(1)
        self.shares = self.counts / self.totals[:, None]
        self.names = [self._name(start) for start in self.starts]
        # One document in a quiet period would be a share of 100%, and flatten every other point.
        least = min(30, int(np.ceil(np.median(np.repeat(self.totals, self.totals)) / 10)))
        self.steady = self.totals >= least
        if not self.steady.all():
            quiet = counted(int((~self.steady).sum()), self.period)
            self.notes.append(f"The lines leave out {quiet} with under {least} documents.")
        if n_undated := int((self.dates.isna().to_numpy() & (overview.labels >= 0)).sum()):
            self.notes.append(f"Left out for want of a date: {counted(n_undated, 'document')}.")
        self._compare()

    def _name(self, start: pd.Timestamp) -> str:
        if self.period == "quarter":
            return f"Q{start.quarter} {start.year}"
        return "the week of " * (self.period == "week") + start.strftime(_FORMATS[self.period]).lstrip("0")

    def _compare(self) -> None:
        """Halve the documents at a period's start, and test each topic's share with Fisher's exact test."""
        self.split, self.growing, self.shrinking = 0, [], []
        self.before = self.after = self.shares[0]
        if len(self.starts) < 2:
            return
        total = self.totals.sum()
        self.split = 1 + int(np.abs(self.totals.cumsum()[:-1] - total / 2).argmin())
        early, late = self.counts[: self.split].sum(0), self.counts[self.split :].sum(0)
        self.before, self.after = early / early.sum(), late / late.sum()
        chance = stats.hypergeom(total, early + late, late.sum())
        p_values = (2 * np.minimum(chance.cdf(late), chance.sf(late - 1))).clip(0, 1)
        clear = stats.false_discovery_control(p_values) < _FALSE_DISCOVERIES
        change = self.after - self.before
        order = np.argsort(-np.abs(change), kind="stable").tolist()
        self.growing = [topic for topic in order if clear[topic] and change[topic] > 0]
        self.shrinking = [topic for topic in order if clear[topic] and change[topic] < 0]

    def notable(self, n: int) -> list[int]:
        """The topics that changed most either way, or else the largest: growing, steady, shrinking."""
        ranked = [*self.growing[: n // 2], *self.shrinking[: n // 2], *self.growing, *self.shrinking]
        chosen = list(dict.fromkeys([*ranked, *range(self.counts.shape[1])]))[:n]
        return sorted(chosen, key=lambda topic: (topic in self.shrinking) - (topic in self.growing))
