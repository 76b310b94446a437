"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import pyarrow as pa

from topic_core.errors import InputError
from topic_core.files.cells import key
from topic_core.files.content import check_limit, check_unpacked, reading
from topic_core.files.rows import read_grid
from topic_core.files.table import Options
from topic_core.messages import counted, listed

# openpyxl reports such a cell as blank. A formula whose saved result is empty text has t="str".
UNSAVED_FORMULA = re.compile(rb'<c (?![^>]*t="str")[^>]*><f\b[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")


def read_workbook(data: bytes, options: Options) -> pa.Table:
    import openpyxl

    # openpyxl passes on whatever its zip and XML readers raise, and warns of styles, which are not read.
    with reading("The workbook", Exception), warnings.catch_warnings(action="ignore"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        if not any(name.startswith("xl/workbook") for name in archive.namelist()):
            raise InputError("The file is a zip archive but no workbook. Unpack it, or save it as .xlsx.")
        check_unpacked(sum(member.file_size for member in archive.infolist()), len(data))
        parts = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
        unsaved = sum(len(UNSAVED_FORMULA.findall(archive.read(name))) for name in parts)
        sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
        rows = list(_rows(_chosen_sheet(sheets, options)))
    if unsaved:
        advice = "If they are texts that start with =, export the table as CSV"
        options.note(f"Read {counted(unsaved, 'formula')} with no saved result as empty. {advice}.")
    while rows and not rows[-1]:
        rows.pop()
    width = max(map(len, rows), default=0)
    check_unpacked(8 * width * len(rows), len(data))
    return read_grid((row + [""] * (width - len(row)) for row in rows), options)


def _chosen_sheet(sheets: list[Any], options: Options) -> Any:
    if options.sheet is not None:
        named = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
        named |= {key(sheet.title): sheet for sheet in sheets}
        if key(str(options.sheet)) not in named:
            raise InputError(f"There is no sheet {options.sheet!r} among {listed(s.title for s in sheets)}.")
        return named[key(str(options.sheet))]
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    if len(used := [sheet for sheet in visible if any(_rows(sheet))] or visible[:1]) > 1:
        raise InputError(f"Several sheets hold data: {listed(sheet.title for sheet in used)}. Pass --sheet.")
    return used[0]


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
