"""Telling what kind of source a name refers to, and passing it to its reader."""

import os
import re
from pathlib import Path

import pyarrow as pa
from natsort import natsorted

from topic_core.errors import InputError
from topic_core.files import arrow, content
from topic_core.files.cells import strings
from topic_core.files.citations import has_citations, read_citations
from topic_core.files.delimited import read_delimited
from topic_core.files.records import JSON_START, columns_of, read_json
from topic_core.files.table import Options, Table, table_of
from topic_core.files.workbook import read_workbook
from topic_core.messages import counted, listed

HUB = re.compile(r"hf:[/\\]{1,2}(.+)")  # pathlib folds the two slashes into one
FENCED = re.compile(r"\s*```\w*[ \t]*\r?\n(.*\n)```\s*", re.DOTALL)
OTHER_CITATIONS = re.compile(r"^(PMID- \d|%0 [A-Z]|@\w+\{[^\s,]*,\r?$)", re.MULTILINE)
TEXT_SUFFIXES = (".txt", ".text", ".md", ".ris", ".ciw", "")
DATASET_FILES = (["state.json", "dataset_info.json"], ["dataset_dict.json"])
COMPANION = re.compile(r"(?i)_.*|(readme|licen[cs]e)(\..*)?")  # such as _SUCCESS


def read_table(
    source: str | Path,
    *,
    text_column: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    split: str | None = None,
) -> Table:
    """Read texts, and the columns beside them. An option left as None is found from the content.

    Args:
        source: A file, a folder of text files or Parquet parts, a saved `datasets` folder, `hf://name`,
            or `-` for standard input.
        text_column: The column of texts, by name or by number from 1.
        encoding: The encoding of a text format.
        separator: One character, or "tab", "comma", "semicolon", "pipe", "space" or "none".
        header: Whether the first row names the columns.
        sheet: A workbook's sheet, by name or by number from 1.
        split: The split of a saved or Hub data set.

    Returns:
        The columns, the name of the one with the texts, and notes on what was guessed.

    Raises:
        InputError: The source cannot be read, or can be read in several ways.

    Example:
        >>> _ = Path("in.csv").write_text("rating;text\\n2;The parcel came late\\n")
        >>> files.read_table("in.csv").texts.tolist()
        ['The parcel came late']
    """
    column = None if text_column is None else str(text_column)
    options = Options(column, encoding, separator, header, sheet, split)
    return table_of(_read(os.path.expanduser(source), options), options)  # noqa: PTH111


def _read(source: str, options: Options) -> pa.Table:
    if hub := HUB.fullmatch(source):
        return arrow.read_dataset(hub[1].replace("\\", "/").removeprefix("datasets/"), options)
    if re.match(r"https?:/", source):
        raise InputError(f"{source} is a web address. Download the file first.")
    path, name = Path(source), content.name_of(source)
    if source != "-" and os.path.isdir(source):  # noqa: PTH112
        is_dataset = any(all((path / file).is_file() for file in files) for files in DATASET_FILES)
        return arrow.read_dataset(path, options) if is_dataset else _read_folder(path, options)

    data = content.read_bytes(source, options.encoding)
    if data.startswith(content.ZIP):
        options.allow("a workbook", "sheet", "header")
        return read_workbook(data, options)
    if data.startswith(content.ARROW):
        options.allow("Parquet or Arrow files")
        return arrow.read_arrow(data, name)
    options.allow("a text file", "encoding", "separator", "header")
    text = content.decode(data, name, options.encoding, options.note)
    del data
    if not text or text.isspace():
        raise InputError(f"{name} is empty.")
    if (suffix := _suffix(path)) in (".xlsx", ".parquet", ".arrow"):
        raise InputError(f"{name} holds plain text, not {suffix} data. Give it its true extension.")
    return _read_text(text, suffix, options)


def _read_text(text: str, suffix: str, options: Options) -> pa.Table:
    if suffix != ".txt" and (fenced := FENCED.fullmatch(text)):
        text = fenced[1]
    # Either flag says that the file is a table or lines, whatever it looks like.
    may_guess = options.separator is None and options.header is None
    if may_guess and suffix != ".txt" and re.match(r"(?i)\s*<(!doctype html|html|\?xml)", text):
        raise InputError("The file is a web page or XML, not a table. Export the data as CSV.")
    if may_guess and OTHER_CITATIONS.search(text, 0, 200):
        raise InputError("The file is a PubMed, EndNote or BibTeX export. Export the records as RIS or CSV.")
    looks_like_json = may_guess and suffix != ".txt" and JSON_START.match(text)
    if looks_like_json or suffix in (".json", ".jsonl", ".ndjson"):
        options.allow("JSON", "encoding")
        return read_json(text, options)
    if may_guess and has_citations(text):
        return read_citations(text, options)
    if (table := read_delimited(text, suffix, options)) is not None:
        return table
    # `str.splitlines` would also cut at form feeds and Unicode separators.
    text = text.replace("\r\n", "\n")
    end = "\r" if text.count("\r") > text.count("\n") else "\n"
    content.check_shape(text.count(end))
    lines = text.removesuffix(end).split(end)
    name = lines.pop(0).strip() if options.header else ""
    return pa.table({name or "text": strings(lines)})


def _read_folder(folder: Path, options: Options) -> pa.Table:
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    visible = natsorted((path for path in found if "/." not in "/" + path.as_posix()), key=Path.as_posix)
    texts = [path for path in visible if _suffix(path) in TEXT_SUFFIXES]
    tables = [path for path in visible if _suffix(path) in (".parquet", ".parq", ".pq")]
    parts = [path for path in tables if "/_" not in "/" + path.as_posix()]  # Spark's drafts and logs
    n_texts = sum(not any(map(COMPANION.fullmatch, path.parts)) for path in texts)
    is_table = len(parts) >= max(n_texts, 1)
    if not is_table and not n_texts and (not texts or len(texts) < len(visible)):
        raise InputError(f"{folder} holds no .txt, .md or .parquet data. To read a table, name its file.")
    paths = parts if is_table else texts
    if others := sorted(path.as_posix() for path in set(visible) - set(paths)):
        options.note(f"Read {counted(len(paths), 'file')} and skipped {len(others):,}: {listed(others, 3)}.")
    content.check_unpacked(sum((folder / path).stat().st_size for path in paths))
    if is_table:
        options.allow("Parquet files")
        return arrow.read_parts(folder, parts)
    options.allow("a folder of texts", "encoding")
    rows, size, guesses = [], 0, list[str]()
    for path in paths:
        data = content.read_bytes(folder / path, options.encoding)
        content.check_unpacked(size := size + len(data))
        text = content.decode(data, folder / path, options.encoding, guesses.append).replace("\r\n", "\n")
        rows.append({"file": path.as_posix(), "folder": "/".join(path.parts[:-1]), "text": text.strip()})
    if guesses:
        options.note(f"The encoding of {counted(len(guesses), 'file')} was guessed. {' '.join(guesses[:3])}")
    if all(has_citations(row["text"]) for row in rows):  # a database exports so many records to a file
        exports = [read_citations(row["text"], options) for row in rows]
        return pa.concat_tables(exports, promote_options="default")
    return columns_of(rows).drop_columns([] if any(row["folder"] for row in rows) else ["folder"])


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
