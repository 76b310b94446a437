"""Tiny random sentence-transformers models on disk, and their forward pass written out in NumPy."""

import json

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax

from tests.complaints import THEMES

WIDTH, HEADS, LAYERS, MAX_LENGTH = 16, 2, 2, 24
WORDS = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "the", "and", ",", *" ".join(THEMES.values()).split()]


def _tokenizer():
    ids = {word: index for index, word in enumerate(WORDS)}
    return {
        "version": "1.0",
        # Real files carry settings like these, which the model's own length must override.
        "truncation": {"direction": "Right", "max_length": 4, "strategy": "LongestFirst", "stride": 0},
        "padding": None,
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 2], "cls": ["[CLS]", 0]},
        "decoder": None,
        "model": {
            "type": "WordPiece",
            "vocab": ids,
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }


def _weights(seed):
    rng = np.random.default_rng(seed)
    tensors = {
        "embeddings.word_embeddings.weight": rng.normal(size=(len(WORDS), WIDTH)),
        "embeddings.position_embeddings.weight": rng.normal(0, 0.3, (40, WIDTH)),
        "embeddings.token_type_embeddings.weight": rng.normal(0, 0.3, (2, WIDTH)),
    }
    shapes = {"embeddings.LayerNorm": (WIDTH,)}
    for layer in (f"encoder.layer.{depth}" for depth in range(LAYERS)):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"{layer}.attention.{part}"] = (WIDTH, WIDTH)
        shapes[f"{layer}.attention.output.LayerNorm"] = shapes[f"{layer}.output.LayerNorm"] = (WIDTH,)
        shapes |= {f"{layer}.intermediate.dense": (24, WIDTH), f"{layer}.output.dense": (WIDTH, 24)}
    for name, shape in shapes.items():
        tensors[f"{name}.weight"] = rng.normal(len(shape) == 1, 0.2, shape)
        tensors[f"{name}.bias"] = rng.normal(0, 0.2, shape[0])
    return {name: tensor.astype(np.float32) for name, tensor in tensors.items()}


def write_checkpoint(folder, kind="bert", pooling=("mean_tokens",), normalize=True, seed=0, **config):
    modules = [("Transformer", ""), ("Pooling", "1_Pooling"), *[("Normalize", "2_Normalize")] * normalize]
    files = {
        "modules.json": [{"type": f"sentence_transformers.models.{a}", "path": b} for a, b in modules],
        "config.json": {
            "model_type": kind,
            "hidden_size": WIDTH,
            "hidden_act": "gelu",
            "num_attention_heads": HEADS,
            "num_hidden_layers": LAYERS,
            "max_position_embeddings": 40,
            "layer_norm_eps": 1e-5,
            "pad_token_id": 1,
        }
        | config,
        "sentence_bert_config.json": {"max_seq_length": MAX_LENGTH},
        "1_Pooling/config.json": {f"pooling_mode_{mode}": True for mode in pooling},
        "tokenizer.json": _tokenizer(),
    }
    (folder / "1_Pooling").mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    save_file(_weights(seed), folder / "model.safetensors")
    return folder


def literal_states(folder, text):
    """The last layer's vector for each token of one text, in float64, with no padding or packing."""
    tensors = {name: value.astype(float) for name, value in load_file(folder / "model.safetensors").items()}
    words = text.lower().replace(",", " ,").split()[: MAX_LENGTH - 2]
    ids = [WORDS.index(word if word in WORDS else "[UNK]") for word in ["[CLS]", *words, "[SEP]"]]
    first = 0 if json.loads((folder / "config.json").read_text())["model_type"] == "bert" else 2

    def dense(x, name):
        return x @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * tensors[f"{name}.LayerNorm.weight"] + tensors[f"{name}.LayerNorm.bias"]

    x = (
        tensors["embeddings.word_embeddings.weight"][ids]
        + tensors["embeddings.token_type_embeddings.weight"][0]
    )
    x = norm(x + tensors["embeddings.position_embeddings.weight"][first : first + len(ids)], "embeddings")
    for layer in (f"encoder.layer.{depth}" for depth in range(LAYERS)):
        parts = [np.hsplit(dense(x, f"{layer}.attention.self.{p}"), HEADS) for p in ("query", "key", "value")]
        heads = [
            softmax(q @ k.T / np.sqrt(WIDTH / HEADS), axis=1) @ v for q, k, v in zip(*parts, strict=True)
        ]
        x = norm(x + dense(np.hstack(heads), f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = dense(x, f"{layer}.intermediate.dense")
        x = norm(
            x + dense(wide * (1 + erf(wide / np.sqrt(2))) / 2, f"{layer}.output.dense"), f"{layer}.output"
        )
    return x
