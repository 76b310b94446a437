"""CSV files that are safe to open in a spreadsheet."""

from pathlib import Path
from typing import TextIO

import pandas as pd

from topic_core.errors import printable
from topic_core.files.cells import STRING

FORMULA = r"[=+\-@\t\r\n＝＋－＠]"
PLAIN_NUMBER = r"[+-]?([0-9]+[.,]?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"


def write_csv(frame: pd.DataFrame, path: str | Path) -> None:
    """Write the columns of `frame`, without its index, for spreadsheets and `pandas.read_csv` alike.

    A cell or name that a spreadsheet would run as a formula gets an apostrophe in front. Numbers do not.
    """
    # Without the byte-order mark, Excel reads UTF-8 in the system's legacy encoding.
    _defused(frame).to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def print_csv(frame: pd.DataFrame, stream: TextIO) -> None:
    """`write_csv` to an open stream, with no byte-order mark. A terminal is sent no control characters."""
    table = _defused(frame)
    if stream.isatty():
        table = table.astype(STRING).fillna("").map(printable).rename(columns=printable)
    table.to_csv(stream, index=False, lineterminator="\r\n")
    stream.flush()


def _defused(frame: pd.DataFrame) -> pd.DataFrame:
    columns = {index: _as_text(frame.iloc[:, index]) for index in range(frame.shape[1])}
    names = _as_text(pd.Series(list(frame.columns), dtype=object)).tolist()
    return pd.DataFrame(columns).set_axis(names, axis=1)


def _as_text(column: pd.Series) -> pd.Series:
    column = column.reset_index(drop=True)
    if column.dtype.kind in "biufM":
        return column
    if column.dtype != STRING:
        cells = zip(column.tolist(), column.isna(), strict=True)
        # "replace" is for half an emoji, which a Python string can hold and UTF-8 cannot.
        written = ["" if gap else str(cell).encode(errors="replace").decode() for cell, gap in cells]
        column = pd.Series(written, dtype=STRING)
    column = column.fillna("")
    return column.mask(column.str.match(FORMULA) & ~column.str.fullmatch(PLAIN_NUMBER), "'" + column)
