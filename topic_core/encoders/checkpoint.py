"""Read the files of a sentence-transformers model."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from topic_core.errors import InputError
from topic_core.kernels.transformer import ACTIVATIONS, POOLINGS, Affine, Architecture, Layer, Weights

_TYPES = ("bert", "roberta", "xlm-roberta", "camembert")
_OLD_POOLING_KEYS = {"cls_token": "cls", "max_tokens": "max", "mean_tokens": "mean"}
_LAYER_PARTS = (
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
)


class EncoderUnavailableError(InputError):
    """The encoder's files could not be downloaded."""


class Checkpoint(NamedTuple):
    folder: Path  # holds model.safetensors and tokenizer.json
    config: dict[str, Any]
    architecture: Architecture
    max_length: int
    lower_case: bool
    first_position: int


def _json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}
    except ValueError as error:
        raise InputError(f"The encoder's file {path} is damaged: {error}") from None


def files_read(root: Path) -> list[Path]:
    """The files that the vectors depend on, present or not. A saved model holds a hash of them, in order."""
    try:
        network, pooling = (root / module["path"] for module in _json(root / "modules.json")[:2])
    except (ValueError, LookupError, TypeError):
        return [root / "modules.json"]  # `open_checkpoint` says what is wrong
    settings = ("config.json", "sentence_bert_config.json", "tokenizer_config.json", "tokenizer.json")
    return [
        root / "modules.json",
        *(network / name for name in settings),
        network / "model.safetensors",
        pooling / "config.json",
    ]


def _pooling(config: dict[str, Any]) -> tuple[str, ...]:
    if modes := config.get("pooling_mode"):
        return (modes,) if isinstance(modes, str) else tuple(modes)
    chosen = [key.removeprefix("pooling_mode_") for key, on in config.items() if "_mode_" in key and on]
    return tuple(sorted(_OLD_POOLING_KEYS.get(mode, mode) for mode in chosen))


def open_checkpoint(name: str, root: Path) -> Checkpoint:
    """Read the model's settings, and refuse whatever the forward pass does not implement."""

    def require(supported: object, what: str) -> None:
        if not supported:
            raise InputError(
                f"The built-in encoder cannot run {name!r}: it {what}. Pass "
                f"encoder=SentenceTransformer({name!r}) instead, or its vectors with --embeddings."
            )

    modules = _json(root / "modules.json")
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    require(modules, "has no modules.json")
    require(
        kinds[:2] == ["Transformer", "Pooling"] and kinds[2:] in ([], ["Normalize"]),
        f"has the modules {', '.join(kinds)}",
    )
    folder = root / modules[0]["path"]
    config, settings = _json(folder / "config.json"), _json(folder / "sentence_bert_config.json")
    pooling = _pooling(_json(root / modules[1]["path"] / "config.json"))
    require(config.get("model_type") in _TYPES, f"has the architecture {config.get('model_type')!r}")
    require(config.get("position_embedding_type", "absolute") == "absolute", "has relative positions")
    require(not config.get("is_decoder"), "is a decoder")
    require(config["hidden_act"] in ACTIVATIONS, f"has the activation {config['hidden_act']!r}")
    require(pooling and set(pooling) <= set(POOLINGS), f"pools by {', '.join(pooling)}")
    require(not _json(root / "config_sentence_transformers.json").get("default_prompt_name"), "has a prompt")
    for file in ("model.safetensors", "tokenizer.json"):
        require((folder / file).is_file(), f"has no {file}")
    first_position = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
    room = config["max_position_embeddings"] - first_position
    stated = settings.get("max_seq_length") or _json(folder / "tokenizer_config.json").get("model_max_length")
    architecture = Architecture(
        config["num_attention_heads"],
        config["layer_norm_eps"],
        config["hidden_act"],
        pooling,
        len(kinds) == 3,
    )
    length = int(min(room, stated or room))
    return Checkpoint(
        folder, config, architecture, length, bool(settings.get("do_lower_case")), first_position
    )


def read_weights(checkpoint: Checkpoint) -> Weights:
    from safetensors.numpy import load_file

    stored = load_file(checkpoint.folder / "model.safetensors")
    tensors: dict[str, Any] = {
        name.removeprefix("bert.").removeprefix("roberta."): np.asarray(value, np.float32)
        for name, value in stored.items()
    }

    def affine(name: str) -> Affine:
        return Affine(tensors[f"{name}.weight"].T, tensors[f"{name}.bias"])

    positions = tensors["embeddings.position_embeddings.weight"][checkpoint.first_position :]
    return Weights(
        tensors["embeddings.word_embeddings.weight"],
        positions + tensors["embeddings.token_type_embeddings.weight"][0],
        affine("embeddings.LayerNorm"),
        tuple(
            Layer(*(affine(f"encoder.layer.{depth}.{part}") for part in _LAYER_PARTS))
            for depth in range(checkpoint.config["num_hidden_layers"])
        ),
    )
