"""Find a pretrained encoder's files, and later the very same ones again."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from topic_core.encoders.checkpoint import EncoderUnavailableError, files_read
from topic_core.errors import InputError

_DOWNLOADED: dict[str, Any] = {
    "allow_patterns": ["*.json", "model.safetensors"],
    "ignore_patterns": ["onnx/*", "openvino/*"],
}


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


def _locate(name: str, revision: str | None, download: bool) -> Files:
    """A folder, or a Hub name at `revision`, or else at the revision after its @, or else at the newest."""
    if Path(name).is_dir():
        return _files(name, Path(name), None)
    if Path(name).is_absolute():
        raise EncoderUnavailableError(f"The encoder's folder {name} does not exist")
    from huggingface_hub import snapshot_download

    repository, _, named_revision = name.partition("@")
    repository = repository if "/" in repository else f"sentence-transformers/{repository}"
    revision = revision or named_revision or None
    reason = "the copy on disk is incomplete"
    # A copy on disk wins: it needs no network, and the vectors stay the same from run to run.
    for on_disk in (True, False) if download else (True,):
        try:
            found = snapshot_download(repository, revision=revision, local_files_only=on_disk, **_DOWNLOADED)
        except Exception as error:  # the client's errors share no base class across its HTTP back ends
            reason = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:160]}"
            continue
        folder = Path(found)
        if not on_disk or all((folder / file).exists() for file in ("model.safetensors", "tokenizer.json")):
            return _files(name, folder, folder.name)  # the client names a snapshot after its commit
    raise EncoderUnavailableError(f"The encoder {name!r} is no folder and could not be downloaded ({reason})")


def find(name: str, download: bool = True) -> Files:
    """The files that a folder or a Hub name stands for today."""
    try:
        return _locate(name, None, download)
    except EncoderUnavailableError as error:
        raise EncoderUnavailableError(
            f"{error}. To work without a download, use --encoder lsa (in Python, encoder='lsa')."
        ) from None


def find_again(name: str, pin: Pin) -> Files:
    """The files that `pin` was taken from. If its revision is gone, today's may have the same files."""
    causes = []
    for revision in dict.fromkeys([pin.revision, None]):
        try:
            files = _locate(name, revision, download=True)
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
