"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any

import pyarrow as pa

from topic_core.errors import InputError
from topic_core.files.cells import filled, key
from topic_core.files.content import check_limit, check_unpacked, reading
from topic_core.files.rows import HEAD_ROWS, read_grid
from topic_core.files.table import Options
from topic_core.messages import counted, listed

NOTES_ROWS = 10  # a sheet with more rows than this may be data
# openpyxl reports such a cell as blank. A formula whose saved result is empty text has t="str".
UNSAVED_FORMULA = re.compile(rb'<c (?![^>]*t="str")[^>]*><f\b[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")


def read_workbook(data: bytes, options: Options) -> pa.Table:
    import openpyxl

    # openpyxl passes on whatever its zip and XML readers raise, and warns of styles, which are not read.
    with reading("The workbook", Exception), warnings.catch_warnings(action="ignore"):
        _check_archive(zipfile.ZipFile(io.BytesIO(data)), len(data), options)
        sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
        rows = list(_rows(_chosen_sheet(sheets, options)))
    while rows and not rows[-1]:
        rows.pop()
    width = max(map(len, rows), default=0)
    check_unpacked(8 * width * len(rows), len(data))
    return read_grid((row + [""] * (width - len(row)) for row in rows), options)


def _check_archive(archive: zipfile.ZipFile, size: int, options: Options) -> None:
    if not any(name.startswith("xl/workbook") for name in archive.namelist()):
        raise InputError("The file is a zip archive but no .xlsx workbook. Unpack it, or save it as .xlsx.")
    check_unpacked(sum(member.file_size for member in archive.infolist()), size)
    sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
    if unsaved := sum(len(UNSAVED_FORMULA.findall(archive.read(name))) for name in sheets):
        advice = "If they are texts that start with =, export the table as CSV"
        options.note(f"Read {counted(unsaved, 'formula')} with no saved result as empty. {advice}.")


def _chosen_sheet(sheets: list[Any], options: Options) -> Any:
    if options.sheet is not None:
        named = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
        named |= {key(sheet.title): sheet for sheet in sheets}
        if key(str(options.sheet)) not in named:
            raise InputError(f"There is no sheet {options.sheet!r} among {listed(s.title for s in sheets)}.")
        return named[key(str(options.sheet))]
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    cells = {sheet: [len(filled(row)) for row in islice(_rows(sheet), HEAD_ROWS) if row] for sheet in visible}
    largest = max(visible, key=lambda sheet: sum(cells[sheet]))
    others = [sheet for sheet in visible if sheet is not largest and cells[sheet]]
    if any(len(cells[s]) > NOTES_ROWS or 3 * sum(cells[s]) > sum(cells[largest]) for s in others):
        raise InputError(
            f"Several sheets hold data: {listed(s.title for s in visible if cells[s])}. Pass --sheet."
        )
    if others:
        options.note(f"Read the sheet {largest.title!r}, not {listed(s.title for s in others)}; see --sheet.")
    return largest


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some exporters declare a smaller sheet than they write
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        check_limit(number, 2**20, "rows, the most that a sheet can have")
        row = [_cell(value) for value in values]
        while row and not row[-1].strip():
            row.pop()
        yield row


def _cell(value: Any) -> str:
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float):
        return f"{value:.15g}"  # the digits that a spreadsheet shows
    return "" if value is None else ESCAPED_CONTROL.sub(lambda code: chr(int(code[1], 16)), str(value))
