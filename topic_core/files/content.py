"""The content of a file or of standard input: unpacked, within the limits, and decoded."""

import gzip
import io
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import chardet

from topic_core import limits
from topic_core.errors import InputError
from topic_core.messages import reason

DAMAGED = "is damaged or incomplete"
CHUNK = 2**20
GZIP, ZIP, OLE, PDF = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-"
ARROW = (b"PAR1\x15", b"ARROW1", b"\xff\xff\xff\xff")  # Parquet, and Arrow's file and stream
SPSS = (b"$FL2", b"$FL3")
# Before Stata 13, a file began with its version and its byte order.
STATA = (b"<stata_dta>", *(bytes([version, order, 1]) for version in range(110, 116) for order in (1, 2)))
BINARY = (GZIP, ZIP, OLE, PDF, *ARROW, *SPSS, *STATA)
LEAST_CONFIDENCE = 0.05  # chardet scores even a right guess low when accents are few


def check_limit(amount: int, limit: int, unit: str, what: str = "The input") -> None:
    if amount > limit:
        raise InputError(f"{what} is past the limit of {limit:,} {unit}.")


def check_shape(n_rows: int, n_columns: int = 1, n_given: int = 0) -> None:
    """`n_given` counts the cells that the file holds: one far-off cell or key widens every row."""
    check_limit(n_rows, limits.MAX_TEXTS, "rows")
    check_limit(n_columns, limits.MAX_COLUMNS, "columns")
    if n_given:
        check_unpacked(8 * n_rows * n_columns, 8 * n_given)


def check_unpacked(size: int, packed: int | None = None) -> None:
    check_limit(size, limits.MAX_FILE_BYTES, "bytes")
    if packed and size > limits.SMALL_UNPACKED_BYTES:
        check_limit(size // packed, limits.MAX_EXPANSION, "times its size", "Unpacked, the file")


@contextmanager
def reading(name: object, *errors: type[Exception], problem: str = DAMAGED) -> Iterator[None]:
    """Turn the system's refusal, and these errors of a format's library, into a user's error."""
    caught: tuple[type[Exception], ...] = (OSError, EOFError, zlib.error, *errors)
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{error.filename or name} does not exist.") from None
    except caught as error:
        is_refused = getattr(error, "errno", None) or isinstance(error, MemoryError)
        raise InputError(f"{name} {'cannot be read' if is_refused else problem}: {reason(error)}.") from None


def name_of(source: str | Path) -> str:
    return "Standard input" if source == "-" else str(source)


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _opened(source: str | Path) -> Any:
    if source == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("Nothing is piped to standard input. Pipe the texts in, or name a file.")
    return nullcontext(sys.stdin.buffer) if source == "-" else Path(source).open("rb")


def read_bytes(source: str | Path, encoding: str | None = None) -> bytes:
    def drained(stream: Any, packed: int | None = None) -> bytes:
        """Read in chunks, so that a refusal comes before the memory is spent."""
        data = io.BytesIO()
        while chunk := stream.read(CHUNK):
            if data.tell() == 0 and len(chunk) == CHUNK and not chunk.startswith(BINARY):
                encoding_of(chunk, name_of(source), encoding)  # a film is refused before it is read
            data.write(chunk)
            check_unpacked(data.tell(), packed)
        return data.getvalue()

    with reading(name_of(source)), _opened(source) as stream:
        check_unpacked(0 if source == "-" else Path(source).stat().st_size)
        data = drained(stream)
        return drained(gzip.open(io.BytesIO(data)), len(data)) if data.startswith(GZIP) else data


def unzipped(data: bytes) -> zipfile.ZipFile:
    """The parts of a workbook or a Word file. None unpacks to more than the size that it states."""
    with reading("The file", zipfile.BadZipFile, ValueError, NotImplementedError):
        archive = zipfile.ZipFile(io.BytesIO(data))
    check_unpacked(sum(member.file_size for member in archive.infolist()), len(data))
    return archive


def xml_elements(archive: zipfile.ZipFile, part: str) -> Iterator[tuple[list[str], ElementTree.Element]]:
    """Each element as it ends, with the tags that lead to it. Namespaces and children are dropped."""
    tags = []
    for event, element in ElementTree.iterparse(archive.open(part), ("start", "end")):
        if event == "start":
            tags.append(element.tag.rpartition("}")[2])
            check_limit(len(tags), limits.MAX_NESTING, "levels of nesting")
        else:
            yield tags, element
            element.clear()
            tags.pop()


def encoding_of(data: bytes, name: object, named: str | None = None) -> tuple[str, float]:
    """The encoding, and how sure that is."""
    if named:
        with reading(f"--encoding {named!r}", LookupError, ValueError, problem="is not usable"):
            b"a".decode(named, "replace")
        return named, 1
    era = chardet.EncodingEra.MODERN_WEB  # older code pages fit almost any bytes
    found = chardet.detect(data, max_bytes=len(data) + 1, encoding_era=era, compat_names=False)
    if found["encoding"] is None:
        raise InputError(f"{name} is a binary file ({found['mime_type']}). If it is text, pass --encoding.")
    return found["encoding"].replace("ascii", "utf-8"), found["confidence"]


def _telling(data: bytes) -> bytes:
    """The lines that tell legacy encodings apart. Much English drowns them, but a lone "£" needs some."""
    lines = data.splitlines()
    plain = b"\n".join(line for line in lines if line.isascii())
    return b"\n".join([*(line for line in lines if not line.isascii()), plain[:128]])


def chosen_encoding(
    data: bytes, name: object, encoding: str | None, note: Callable, usual: str | None
) -> str:
    """`usual` takes the place of a guess."""
    chosen, confidence = encoding_of(data, name, encoding)
    if not encoding and not chosen.startswith("utf") and not data.isascii():
        chosen, confidence = encoding_of(_telling(data), name)
        as_utf8 = data.decode("utf-8", "replace")
        line = as_utf8.count("\n", 0, as_utf8.find("\ufffd")) + 1
        problem = f"{name} is not valid UTF-8 at line {line}"
        # No other encoding forms most of its accents as UTF-8 does: such a file has a stray byte.
        n_accents = len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
        if n_accents >= 2 * as_utf8.count("\ufffd") > 0 or (confidence < LEAST_CONFIDENCE and not usual):
            raise InputError(f"{problem}. Mend that line, or pass --encoding, such as cp1252 or mac-roman.")
        chosen = usual or chosen
        first = as_utf8.find("\ufffd")
        sample = data[max(first - 15, 0) : first + 30].decode(chosen, "ignore").strip()
        note(f"{problem}. As {chosen}, a guess, it reads {sample!r}. If that is wrong, pass --encoding.")
    return chosen


def decode(data: bytes, name: object, encoding: str | None, note: Callable, usual: str | None = None) -> str:
    chosen = chosen_encoding(data, name, encoding, note, usual)
    try:
        return data.decode(chosen).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name} is not valid {chosen} at line {line}. Pass another --encoding.") from None


def stream_lines(source: str, encoding: str | None = None) -> Iterator[str]:
    """The lines of a file that may be larger than memory. A legacy encoding must be named."""
    with reading(name := name_of(source)), _opened(source) as packed:
        unpacked: Any = gzip.GzipFile(fileobj=packed) if packed.peek(2).startswith(GZIP) else packed
        stream = io.BufferedReader(unpacked, 2**16)
        found, _ = encoding_of(stream.peek(), name, encoding)
        text = io.TextIOWrapper(stream, found if encoding or found.startswith("utf") else "utf-8")
        try:
            while line := text.readline(limits.MAX_TEXT_CHARS + 1):
                check_limit(len(line.rstrip("\n")), limits.MAX_TEXT_CHARS, "characters", f"A line of {name}")
                yield line.rstrip("\n").removeprefix("\ufeff")
        except UnicodeError:
            raise InputError(f"{name} is not valid {text.encoding.upper()}. Pass --encoding.") from None
