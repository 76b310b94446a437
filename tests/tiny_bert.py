"""Tiny random sentence-transformers models on disk, and their forward pass written out in NumPy."""

import json
import math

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


# What MPNet and DistilBERT call the parts of BERT.
RENAMED = {
    "mpnet": {
        "self.query": "attn.q",
        "self.key": "attn.k",
        "self.value": "attn.v",
        "attention.output.dense": "attention.attn.o",
        "attention.output.LayerNorm": "attention.LayerNorm",
    },
    "distilbert": {
        "encoder.": "transformer.",
        "self.query": "q_lin",
        "self.key": "k_lin",
        "self.value": "v_lin",
        "attention.output.dense": "attention.out_lin",
        "attention.output.LayerNorm": "sa_layer_norm",
        "intermediate.dense": "ffn.lin1",
        "output.dense": "ffn.lin2",
        "output.LayerNorm": "output_layer_norm",
    },
}


def _renamed(name, kind):
    for berts, own in RENAMED.get(kind, {}).items():
        name = name.replace(berts, own)
    return name


def _weights(seed, kind):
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
    if kind in RENAMED:
        del tensors["embeddings.token_type_embeddings.weight"]
    if kind == "mpnet":
        tensors["encoder.relative_attention_bias.weight"] = rng.normal(size=(32, HEADS))
    return {_renamed(name, kind): tensor.astype(np.float32) for name, tensor in tensors.items()}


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
    if kind == "distilbert":
        own = {"dim": WIDTH, "n_heads": HEADS, "n_layers": LAYERS, "activation": "gelu"}
        files["config.json"] = {"model_type": kind, "max_position_embeddings": 40, **own}
    (folder / "1_Pooling").mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    save_file(_weights(seed, kind), folder / "model.safetensors")
    return folder


def edit(folder, name, **settings):
    file = folder / name
    file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | settings))
    return folder


def add_module(folder, kind):
    """Append a module, and give its folder."""
    file = folder / "modules.json"
    modules = json.loads(file.read_text()) if file.exists() else []
    path = f"{len(modules)}_{kind}"
    file.write_text(json.dumps([*modules, {"type": f"sentence_transformers.models.{kind}", "path": path}]))
    (folder / path).mkdir()
    return folder / path


def add_dense(folder, n_in, n_out, **settings):
    rng, module = np.random.default_rng(n_out), add_module(folder, "Dense")
    shapes = {"linear.weight": (n_out, n_in), "linear.bias": n_out, "residual.weight": (n_out, n_in)}
    tensors = {name: rng.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}
    save_file(tensors, module / "model.safetensors")
    edit(module, "config.json", in_features=n_in, out_features=n_out, **settings)
    return folder


def write_static(folder, tensors, truncation=None):
    module = add_module(folder, "StaticEmbedding")
    save_file(tensors, module / "model.safetensors")
    edit(module, "tokenizer.json", **_tokenizer() | {"truncation": truncation})
    return folder


def literal_bucket(query, key):
    """Which of MPNet's 32 biases applies between two positions."""
    distance = abs(key - query)
    bucket = distance if distance < 8 else min(15, 8 + int(8 * math.log2(distance / 8) / math.log2(128 / 8)))
    return bucket + 16 if key > query else bucket


def literal_poolings(states, n_unpooled=0):
    """Every kind of pooling, joined in the order of sentence-transformers."""
    x, ranks = states[n_unpooled:], np.arange(n_unpooled, len(states)) + 1
    return np.r_[x[0], x.max(0), x.mean(0), x.sum(0) / np.sqrt(len(x)), ranks @ x / ranks.sum(), x[-1]]


def literal_states(folder, text):
    """The last layer's vector for each token of one text, in float64, with no padding or packing."""
    tensors = {name: value.astype(float) for name, value in load_file(folder / "model.safetensors").items()}
    words = text.lower().replace(",", " ,").split()[: MAX_LENGTH - 2]
    ids = [WORDS.index(word if word in WORDS else "[UNK]") for word in ["[CLS]", *words, "[SEP]"]]
    kind = json.loads((folder / "config.json").read_text())["model_type"]
    first, epsilon = 0 if kind in ("bert", "distilbert") else 2, 1e-12 if kind == "distilbert" else 1e-5
    biases = np.zeros((HEADS, len(ids), len(ids)))
    if kind == "mpnet":
        for pair in np.ndindex(len(ids), len(ids)):
            biases[:, *pair] = tensors["encoder.relative_attention_bias.weight"][literal_bucket(*pair)]

    def tensor(name):
        return tensors[_renamed(name, kind)]

    def dense(x, name):
        return x @ tensor(f"{name}.weight").T + tensor(f"{name}.bias")

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + epsilon)
        return x * tensor(f"{name}.LayerNorm.weight") + tensor(f"{name}.LayerNorm.bias")

    x = tensors["embeddings.word_embeddings.weight"][ids]
    if kind not in RENAMED:
        x += tensors["embeddings.token_type_embeddings.weight"][0]
    x = norm(x + tensors["embeddings.position_embeddings.weight"][first : first + len(ids)], "embeddings")
    for layer in (f"encoder.layer.{depth}" for depth in range(LAYERS)):
        parts = [np.hsplit(dense(x, f"{layer}.attention.self.{p}"), HEADS) for p in ("query", "key", "value")]
        heads = [
            softmax(q @ k.T / np.sqrt(WIDTH / HEADS) + bias, axis=1) @ v
            for q, k, v, bias in zip(*parts, biases, strict=True)
        ]
        x = norm(x + dense(np.hstack(heads), f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = dense(x, f"{layer}.intermediate.dense")
        x = norm(
            x + dense(wide * (1 + erf(wide / np.sqrt(2))) / 2, f"{layer}.output.dense"), f"{layer}.output"
        )
    return x
