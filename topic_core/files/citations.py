"""RIS and Web of Science exports: a text for each record, from its title and abstract."""

import re

import pyarrow as pa
import rispy

from topic_core.errors import InputError
from topic_core.files.content import reading
from topic_core.files.records import columns_of
from topic_core.files.table import Options

RIS_START = re.compile(r"^TY  - ", re.MULTILINE)
START = re.compile(r"^TY  - |^PT [A-Z] *\r?\n[A-Z][A-Z0-9] ", re.MULTILINE)
NAMES = {"TI": "title", "AB": "abstract", "PY": "year", "UK": "other"}
OLDER_NAMES = {"title": "primary_title", "abstract": "notes_abstract", "year": "publication_year"}
WOS_LISTS = ("author_keywords", "keywords_plus", "wos_categories", "research_areas")


def has_citations(text: str) -> bool:
    """Some databases put a few lines about the export above the first record."""
    return START.search(text[:2000].replace("\r\n", "\n").replace("\r", "\n")) is not None


def read_citations(text: str, options: Options) -> pa.Table:
    # Exports that were joined end to end have a byte-order mark each.
    text = re.sub(r"[\r\n]\s*[\r\n]|\r", "\n", text.replace("\ufeff", ""))
    kind = rispy.RisParser if RIS_START.search(text, 0, 2000) else rispy.WokParser
    mapping = kind.DEFAULT_MAPPING | NAMES
    lists = {mapping.get(tag) for tag in kind.DEFAULT_LIST_TAGS}
    # Every field is read as a list of lines, since rispy keeps only the first of a repeated field.
    with reading("The export", KeyError):
        records = kind(mapping=mapping, list_tags=list(mapping)).parse(text)
    # rispy drops a record that has no end, or merges it with the next.
    if len(records) != len(START.findall(text)):
        raise InputError("The export is damaged or incomplete: a record lacks its closing ER line.")
    for row in records:
        row |= {
            name: " ".join(row[name]) for name in set(row) - lists - {"other"} if isinstance(row[name], list)
        }
        row |= {name: row[name].split("; ") for name in WOS_LISTS if isinstance(row.get(name), str)}
        row |= {name: row.get(name) or row.pop(older, "") for name, older in OLDER_NAMES.items()}
        row["year"] = row["year"].partition("/")[0]  # RIS writes 2020/05// and 2020///
    options.note(f"Read {len(records):,} bibliographic records; 'text' holds each one's title and abstract.")
    return columns_of([{"text": f"{row['title']}\n{row['abstract']}".strip(), **row} for row in records])
