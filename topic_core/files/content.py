"""The content of a file or of standard input: unpacked, within the limits, and decoded."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from typing import Any

import chardet

from topic_core import limits
from topic_core.errors import InputError
from topic_core.messages import listed, reason

DAMAGED = "is damaged or incomplete"
CHUNK = 2**20
GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"
ARROW = (b"PAR1\x15", b"ARROW1", b"\xff\xff\xff\xff")  # Parquet, and Arrow's file and stream
MISTAKES = {
    b"%PDF-": "a PDF file. Extract its text first",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as .xlsx or .csv",
    b"{\\rtf": "a rich-text file. Save it as plain text",
    b"\x89PNG": "a binary file (an image), not text",
    b"\x93NUMPY": "a binary file (a NumPy array), not text. Vectors go to --embeddings",
}
# DOS and mainframe code pages fit almost any bytes, so chardet chooses among those that people save.
ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("mac-roman", "iso8859-2", "koi8-r", "gb18030", "big5", "cp932", "euc-jp", "cp949"),
]
# chardet scores even Windows-1252 low when accents are few. Any other guess below this is mostly wrong.
LEAST_CONFIDENCE = 0.03
_CONTEXT = 400  # bytes
ADVICE = "pass --encoding, such as cp1252 or mac-roman; utf-8 names the line of a stray byte"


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


def _opened(source: str | Path) -> Any:
    if source == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("Nothing is piped to standard input. Pipe the texts in, or name a file.")
    return nullcontext(sys.stdin.buffer) if source == "-" else Path(source).open("rb")


def read_bytes(source: str | Path, encoding: str | None = None) -> bytes:
    def drained(stream: Any, packed: int | None = None) -> bytes:
        """Read in chunks, so that a refusal comes before the memory is spent."""
        data = io.BytesIO()
        while chunk := stream.read(CHUNK):
            if data.tell() == 0 and len(chunk) == CHUNK and not chunk.startswith((GZIP, ZIP, *ARROW)):
                _encoding_of(chunk, name_of(source), encoding)
            data.write(chunk)
            check_unpacked(data.tell(), packed)
        return data.getvalue()

    with reading(name_of(source)), _opened(source) as stream:
        check_unpacked(0 if source == "-" else Path(source).stat().st_size)
        data = drained(stream)
        return drained(gzip.open(io.BytesIO(data)), len(data)) if data.startswith(GZIP) else data


def decode(data: bytes, name: object, encoding: str | None, note: Callable, advice: str = ADVICE) -> str:
    chosen, confidence = _encoding_of(data, name, encoding)
    try:
        text = data.decode(chosen).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name} is not valid {chosen} at line {line}. Pass another --encoding.") from None
    if not encoding and not chosen.startswith("utf"):
        lines = islice(re.finditer(r"[^\x00-\x7f].{0,30}", text), 1000)
        samples = {line[0][0]: text[max(line.start() - 10, 0) : line.end()].strip() for line in lines}
        guess = f"{name} is not UTF-8. As {chosen}, a guess, it reads {listed(samples.values(), 3)}."
        if confidence < LEAST_CONFIDENCE and chosen != "cp1252":
            raise InputError(f"{guess} The guess is too weak to go on, so {advice}.")
        note(f"{guess} If that is wrong, {advice}.")
    return text


def _encoding_of(data: bytes, name: object, named: str | None) -> tuple[str, float]:
    for signature, description in MISTAKES.items():
        if data.startswith(signature):
            raise InputError(f"{name} is {description}.")
    if named:
        with reading(f"--encoding {named!r}", LookupError, ValueError, problem="is not usable"):
            b"a".decode(named, "replace")
        return named, 1
    # chardet weighs only the start, so that is put shortly before the first byte that is not plain ASCII.
    telling = re.search(rb"[^\t\n\r -~]", data)
    data = data[data.rfind(b"\n", 0, max(telling.start() - _CONTEXT, 0)) + 1 :] if telling else data
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS, compat_names=False)
    if found["encoding"] is None:
        raise InputError(f"{name} is a binary file ({found['mime_type']}). If it is text, pass --encoding.")
    return found["encoding"].replace("ascii", "utf-8"), found["confidence"]


def stream_lines(source: str, encoding: str | None = None) -> Iterator[str]:
    """The lines of a file that may be larger than memory. A legacy encoding must be named."""
    with reading(name := name_of(source)), _opened(source) as packed:
        unpacked: Any = gzip.GzipFile(fileobj=packed) if packed.peek(2).startswith(GZIP) else packed
        stream = io.BufferedReader(unpacked, 2**16)
        found, _ = _encoding_of(stream.peek(), name, encoding)
        text = io.TextIOWrapper(stream, found if encoding or found.startswith("utf") else "utf-8")
        try:
            while line := text.readline(limits.MAX_TEXT_CHARS + 1):
                check_limit(len(line.rstrip("\n")), limits.MAX_TEXT_CHARS, "characters", f"A line of {name}")
                yield line.rstrip("\n").removeprefix("\ufeff")
        except UnicodeError:
            raise InputError(f"{name} is not valid {text.encoding.upper()}. Pass --encoding.") from None
