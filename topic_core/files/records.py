"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa

from topic_core.errors import InputError
from topic_core.files.cells import strings
from topic_core.files.content import check_shape, reading
from topic_core.files.table import Options
from topic_core.messages import listed

# Strictness would only refuse a raw tab or line break inside a text.
DECODER = json.JSONDecoder(strict=False)
GAP = re.compile(r"(?:[\s,\ufeff]+|//[^\r\n]*)*+")
JSON_START = re.compile(r'\s*(\{\s*"[^"\n]*"\s*:|\[\s*[{"])')  # "[Help] my phone" also starts with a bracket


def read_json(text: str, options: Options) -> pa.Table:
    """Read one document, a value a line and indented records alike."""
    values, position = [], 0
    with reading("The file", ValueError, TypeError, RecursionError, problem="is not valid JSON for a table"):
        while (gap := GAP.match(text, position)) and gap.end() < len(text):
            value, position = DECODER.raw_decode(text, gap.end())
            values.append(value)
        return columns_of(_records(values[0], options) if len(values) == 1 else values)


def _records(document: Any, options: Options) -> list[Any]:
    """The rows of a file that is a single JSON value."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    parts = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names, rows = list(map(str, document["columns"])), document["data"]
        return [dict(zip(names, row, strict=True)) if isinstance(row, list) else row for row in rows]
    lists = [name for name, part in document.items() if part and isinstance(part, list)]
    tables = [name for name in lists if isinstance(document[name][0], dict)]
    is_nested = all(isinstance(part, dict) for part in parts)
    # pandas writes {column: {row number: cell}} by default; others write {id: record}.
    if is_nested and not all(row.isdecimal() for part in parts for row in part):
        return [{"key": name, **part} for name, part in document.items()]
    if is_nested or (not tables and len(lists) == len(parts)):
        check_shape(len(set(chain(*parts))) if is_nested else 0, len(parts), sum(map(len, parts)))
        return pd.DataFrame(document, dtype=object).to_dict("records")
    if not lists or isinstance(_plain(document.get("text")), str):
        return [document]
    if len(lists := tables or lists) > 1:
        raise InputError(f"The JSON holds several lists ({listed(lists)}). Save that of the texts alone.")
    options.note(f"Read the rows from the list {lists[0]!r}.")
    return document[lists[0]]


def columns_of(records: list[Any]) -> pa.Table:
    """A column of strings for each key that any record has. The records are flattened in place."""
    for index, record in enumerate(records):
        records[index] = dict(cells := list(_cells(record)))
        if len(records[index]) < len(cells):
            raise InputError(f"Record {index + 1} has a key such as 'a.b' both nested and flat. Rename one.")
    names = list(dict.fromkeys(chain.from_iterable(records)))
    check_shape(len(records), len(names), sum(map(len, records)))
    columns = [strings([record.get(name, "") for record in records]) for name in names]
    return pa.table(columns, names=strings(names).to_pylist())


def _cells(record: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(record, list):
        record = {str(number): value for number, value in enumerate(record, 1)}
    elif not isinstance(record, dict):
        record = {} if record is None else {"text": record}
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{name}.")
        elif isinstance(value := _plain(value), str):
            yield f"{prefix}{name}", value
        else:
            is_missing = value is None or value != value  # Python writes NaN for a missing cell
            yield f"{prefix}{name}", "" if is_missing else json.dumps(value, ensure_ascii=False)


def _plain(value: Any) -> Any:
    """Chat exports such as Telegram's write formatted text as a list of strings and {"type", "text"} runs."""
    if not isinstance(value, list) or not any(isinstance(run, dict) and "text" in run for run in value):
        return value
    runs = [run.get("text", " ") if isinstance(run, dict) and "type" in run else run for run in value]
    return "".join(runs) if all(isinstance(run, str) for run in runs) else value
