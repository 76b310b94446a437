"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from topic_core import limits
from topic_core.errors import InputError
from topic_core.files.cells import strings
from topic_core.files.content import check_limit, check_unpacked
from topic_core.files.table import Options
from topic_core.messages import listed, reason

# Strictness would only refuse a raw tab or line break inside a text.
DECODER = json.JSONDecoder(strict=False)
GAP = re.compile(r"(?:[\s,\ufeff]+|//[^\r\n]*)*+")
JSON_START = re.compile(r'\s*(\{\s*"[^"\n]*"\s*:|\[\s*[{"])')  # "[Help] my phone" also starts with a bracket


def read_json(text: str, options: Options) -> pa.Table:
    try:
        values = _values(text)
        head = list(islice(values, 2))
        return columns_of(_records(head[0], options) if len(head) == 1 else chain(head, values))
    except RecursionError:
        raise InputError("The JSON is nested too deeply to be a table.") from None


def _values(text: str) -> Iterator[Any]:
    """Each top-level value, so that one document, a value a line and indented records all read alike."""
    position = 0
    while (gap := GAP.match(text, position)) and gap.end() < len(text):
        try:
            value, position = DECODER.raw_decode(text, gap.end())
        except ValueError as error:
            line = text.count("\n", 0, getattr(error, "pos", gap.end())) + 1
            raise InputError(f"The file is not valid JSON at line {line}: {reason(error)}.") from None
        yield value


def _records(document: Any, options: Options) -> Iterable[Any]:
    """The rows of a file that is a single JSON value."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    parts = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [_named(document["columns"], row) for row in document["data"]]
    lists = [name for name, part in document.items() if part and isinstance(part, list)]
    tables = [name for name in lists if isinstance(document[name][0], dict)]
    if not tables and len(lists) == len(parts) and len(set(map(len, parts))) == 1:
        return [_named(lists, row) for row in zip(*parts, strict=True)]
    if parts and all(isinstance(part, dict) for part in parts):
        # pandas writes {column: {row number: cell}} by default; others write {id: record}.
        if all(row.isdecimal() for part in parts for row in part):
            rows = dict.fromkeys(chain(*parts))
            return ({name: part.get(row) for name, part in document.items()} for row in rows)
        return [{"key": name, **part} for name, part in document.items()]
    lists = tables or lists
    if not lists or isinstance(_plain(document.get("text")), str):
        return [document]
    if len(lists) > 1:
        raise InputError(f"The JSON holds several lists ({listed(lists)}). Save that of the texts alone.")
    options.note(f"Read the rows from the list {lists[0]!r}.")
    return document[lists[0]]


def _named(names: list[Any], row: Any) -> dict[str, Any]:
    if not isinstance(row, list | tuple | dict) or len(row) != len(names):
        raise InputError(f"A row of the JSON does not match its columns, {listed(names)}.")
    return row if isinstance(row, dict) else dict(zip(map(str, names), row, strict=True))


def columns_of(records: Iterable[Any]) -> pa.Table:
    """A column of strings for each key that any record has."""
    columns: dict[str, list[str]] = {}
    count = given = 0
    for count, record in enumerate(records, 1):
        for name, cell in _cells(record):
            column = columns.setdefault(name, [])
            if len(column) == count:
                raise InputError(f"Record {count} has the key {name!r} both nested and flat. Rename one.")
            column.extend([""] * (count - 1 - len(column)) + [cell])
            given += 1
        check_limit(count, limits.MAX_TEXTS, "rows")
        check_limit(len(columns), limits.MAX_COLUMNS, "columns")
        check_unpacked(8 * len(columns) * count, 8 * given)  # each new key widens every row
    cells = [strings(column + [""] * (count - len(column))) for column in columns.values()]
    return pa.table(cells, names=strings(list(columns)).to_pylist())


def _cells(record: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(record, list):
        record = {str(number): value for number, value in enumerate(record, 1)}
    elif not isinstance(record, dict):
        record = {} if record is None else {"text": record}
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{name}.")
        elif isinstance(value := _plain(value), str):
            yield prefix + name, value
        else:
            is_missing = value is None or value != value  # Python writes NaN for a missing cell
            yield prefix + name, "" if is_missing else json.dumps(value, ensure_ascii=False)


def _plain(value: Any) -> Any:
    """Chat exports such as Telegram's write formatted text as a list of strings and {"type", "text"} runs."""
    if not isinstance(value, list) or not any(isinstance(run, dict) and "text" in run for run in value):
        return value
    runs = [run.get("text", " ") if isinstance(run, dict) and "type" in run else run for run in value]
    return "".join(runs) if all(isinstance(run, str) for run in runs) else value
