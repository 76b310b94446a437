"""Find a pretrained encoder's files, and later the very same ones again."""

import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from topic_core.encoders.checkpoint import EncoderUnavailableError, explained, open_checkpoint
from topic_core.encoders.layout import WEIGHTS, files_read, require
from topic_core.errors import InputError


class Pin(NamedTuple):
    """What a model records of its encoder."""

    revision: str | None  # the commit on the Hub; None for a folder
    sha256: str  # of the files that the vectors depend on


class Files(NamedTuple):
    """An encoder on this machine's disk."""

    name: str  # as the user wrote it
    folder: Path
    pin: Pin


@lru_cache(maxsize=64)
def _hash_version(path: Path, *version: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _file_hash(path: Path) -> bytes:
    """A file's SHA-256, which is computed again only when the file has changed. A missing file has zeros."""
    if not path.is_file():
        return bytes(32)
    status = path.stat()
    return _hash_version(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _files(name: str, folder: Path, revision: str | None) -> Files:
    digest = hashlib.sha256(b"".join(map(_file_hash, files_read(folder))))
    return Files(name, folder, Pin(revision, digest.hexdigest()))


def _repository(name: str) -> str:
    repository = name.partition("@")[0]
    return repository if "/" in repository else f"sentence-transformers/{repository}"


def _snapshot(name: str, revision: str | None, pattern: str, on_disk: bool) -> Path:
    """The folder of a Hub model, with the files that match. The client names it after its commit."""
    from huggingface_hub import snapshot_download

    try:
        found = snapshot_download(
            _repository(name),
            revision=revision,
            local_files_only=on_disk,
            allow_patterns=[pattern],
            ignore_patterns=["onnx/*", "openvino/*"],
        )
    except Exception as error:  # the client's errors share no base class across its HTTP back ends
        reason = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:160]}"
        raise EncoderUnavailableError(
            f"The encoder {name!r} is no folder and could not be downloaded ({reason})"
        ) from None
    return Path(found)


def _is_complete(folder: Path) -> bool:
    needed = [file for file in files_read(folder) if file.name in (WEIGHTS, "tokenizer.json")]
    return bool(needed) and all(file.is_file() for file in needed)


def _download(name: str, revision: str | None, format_1_width: int | None) -> Path:
    """The settings come first and the largest weights last, so that a refusal costs little."""
    folder = _snapshot(name, revision, "*.json", on_disk=False)
    with explained(name):
        open_checkpoint(folder, format_1_width)
        for file in reversed(files_read(folder)):
            if file.name == WEIGHTS:
                path = file.relative_to(folder).as_posix()
                _snapshot(name, folder.name, path, on_disk=False)
                require(file.is_file(), f"has no {path}")
    return folder


def _locate(name: str, revision: str | None, download: bool, format_1_width: int | None) -> Files:
    """A folder, or a Hub name at `revision`, or else at the revision after its @, or else at the newest."""
    if Path(name).is_dir():
        return _files(name, Path(name), None)
    if Path(name).is_absolute():
        raise EncoderUnavailableError(f"The encoder's folder {name} does not exist")
    revision = revision or name.partition("@")[2] or None
    # A copy on disk wins: it needs no network, and the vectors stay the same from run to run.
    with suppress(EncoderUnavailableError):
        if _is_complete(folder := _snapshot(name, revision, "*.json", on_disk=True)):
            return _files(name, folder, folder.name)
    if not download:
        raise EncoderUnavailableError(f"The encoder {name!r} is not on disk")
    folder = _download(name, revision, format_1_width)
    return _files(name, folder, folder.name)


def expected_files(name: str, pin: Pin) -> Files:
    """Where the pinned files should be, unchecked. Importing the Hub's client to ask takes half a second."""
    from huggingface_hub.constants import HF_HUB_CACHE

    if pin.revision is None or Path(name).is_absolute():
        return Files(name, Path(name), pin)
    model = Path(HF_HUB_CACHE, "models--" + _repository(name).replace("/", "--"))
    return Files(name, model / "snapshots" / pin.revision, pin)


def is_intact(files: Files) -> bool:
    return _files(files.name, files.folder, files.pin.revision) == files


def find(name: str, download: bool = True, format_1_width: int | None = None) -> Files:
    """The files that a folder or a Hub name stands for today."""
    try:
        return _locate(name, None, download, format_1_width)
    except EncoderUnavailableError as error:
        raise EncoderUnavailableError(
            f"{error}. To work without a download, use --encoder lsa (in Python, encoder='lsa')."
        ) from None


def find_again(name: str, pin: Pin, format_1_width: int | None = None) -> Files:
    """The files that `pin` was taken from. If its revision is gone, today's may have the same files."""
    causes = []
    for revision in dict.fromkeys([pin.revision, None]):
        try:
            files = _locate(name, revision, True, format_1_width)
        except EncoderUnavailableError as error:
            causes.append(str(error))
            continue
        if files.pin.sha256 == pin.sha256:
            return files
        causes.append(f"The files in {files.folder} have changed since the fit")
    at_revision = f" at revision {pin.revision}" if pin.revision else ""
    raise InputError(
        f"This model was fitted with the encoder {name!r}{at_revision}, and new texts need the same. "
        f"{causes[0]}. Pass a folder with the original files to load as encoder=... (--encoder), pass the "
        "new texts' vectors as embeddings=... (--embeddings), or fit again."
    )
