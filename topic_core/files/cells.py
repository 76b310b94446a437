"""What a cell holds, judged as a reader would: a column's name, a number or date, or prose."""

import re
import unicodedata
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

STRING = pd.StringDtype("pyarrow")

TEXT_NAME = re.compile(
    "texts?|body|content|comments?|review|message|description|sentence|document|doc|tweet|post|abstract"
    "|narrative|complaint|feedback|response|answer|verbatim|article|texto|texte|testo|tekst|kommentar"
    "|commentaire|comentario|commento|текст|文本|内容|评论|本文|テキスト"
)
OTHER_NAME = re.compile(
    "id|date|time|timestamp|created|year|label|category|group|class|title|headline|subject|summary|name"
    "|author|user|rating|score|url|topic|datum|fecha|titel|kategorie|日期|标题"
)
# Scripts that put no spaces between words: Thai to Myanmar, Khmer, kana and Han.
UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
LETTER = re.compile(r"[^\W\d_]")
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
VALUE = re.compile(rf"(?i)(?=.*\d)(?:[\d\s.,:/+%$€£()年月日-]|(?<=\d)[tze]|{MONTH}|[ap]m|utc|gmt)++")


def key(name: str) -> str:
    """A name without the differences that a person overlooks."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_known_name(name: str) -> bool:
    last = key(name).rsplit("_", 1)[-1]
    return bool(TEXT_NAME.fullmatch(last) or OTHER_NAME.fullmatch(last))


def is_value(cell: str) -> bool:
    """Whether the cell is a number or a date."""
    return len(cell) <= 40 and VALUE.fullmatch(cell) is not None


def words(cell: str) -> float:
    """Roughly how many words the start of the cell has."""
    spaced, characters = UNSPACED.subn(" ", "" if is_value(cell) else cell[:2000])
    return characters / 2 + sum(1 for token in spaced.split() if LETTER.search(token))


def filled(row: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def could_be_names(row: Sequence[str]) -> bool:
    return all(not is_value(cell) and words(cell) <= 4 for cell in filled(row))


def strings(cells: Sequence[str]) -> pa.Array:
    try:
        return pa.array(cells, pa.large_string())
    except UnicodeEncodeError:
        # JSON can hold half an emoji, cut off by a length limit, which UTF-8 cannot.
        return strings([cell.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for cell in cells])
