"""Which files a sentence-transformers model has, and how its settings are read and refused."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from topic_core.errors import InputError

WEIGHTS = "model.safetensors"
MODEL_SETTINGS = "config_sentence_transformers.json"
# Early releases named this file after the architecture. The first that has content counts.
TRANSFORMER_SETTINGS = tuple(
    f"sentence_{kind}_config.json"
    for kind in ("bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")
)
_FILES_OF_MODULE = {
    "Transformer": (
        "config.json",
        "adapter_config.json",
        *TRANSFORMER_SETTINGS,
        "tokenizer_config.json",
        "tokenizer.json",
        WEIGHTS,
    ),
    "StaticEmbedding": ("tokenizer.json", WEIGHTS),
    "Dense": ("config.json", WEIGHTS),
}


class UnsupportedError(Exception):
    """The model has something that is not implemented. The message completes "it ..."."""


class Module(NamedTuple):
    kind: str  # the class's name in sentence-transformers, or the full name of any other class
    folder: Path


def require(supported: object, what: str) -> None:
    if not supported:
        raise UnsupportedError(what)


def require_known(settings: Mapping[str, Any], handled: Collection[str], **only: Any) -> None:
    """Refuse a setting that is in use, unless the caller handles it or it has the `only` value supported."""
    for key, value in settings.items():
        is_unset = value is None or value in ({}, [])
        require(is_unset or key in handled or only.get(key) == value, f"sets {key} to {value!r}")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}
    except ValueError as error:
        raise InputError(f"The encoder's file {path} is damaged: {error}") from None


def read_modules(root: Path) -> list[Module]:
    modules = []
    for entry in read_json(root / "modules.json"):
        kind, path = entry["type"], Path(entry["path"])
        require(not path.anchor and ".." not in path.parts, f"has a module outside its folder, at {path}")
        is_standard = kind.startswith("sentence_transformers.")
        modules.append(Module(kind.rpartition(".")[2] if is_standard else kind, root / path))
    return modules


def files_read(root: Path) -> list[Path]:
    """The files that the vectors depend on, present or not. A saved model holds a hash of them, in order."""
    try:
        modules = read_modules(root)
    except (UnsupportedError, ValueError, LookupError, TypeError, AttributeError):
        modules = []  # `open_checkpoint` says what is wrong
    return [
        root / "modules.json",
        root / MODEL_SETTINGS,
        *(folder / name for kind, folder in modules for name in _FILES_OF_MODULE.get(kind, ["config.json"])),
    ]
