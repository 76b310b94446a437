"""Compare each kind of pretrained encoder with sentence-transformers 6 (the `peers` extra).

Published models are run by name. The others are put together and saved by sentence-transformers, from the
weights of published ones. The texts are StackOverflow titles, a few in other scripts, and two long ones,
of which one passes every transformer's limit.
"""

import tempfile
import warnings
from collections.abc import Iterator
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from experiments.benchmarks.encoder_precision import embed_in_bfloat16, least_cosine, titles
from experiments.benchmarks.recording import command, record
from topic_core import TopicWarning, embed

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
PUBLISHED = {
    "MPNet": "sentence-transformers/all-mpnet-base-v2",
    "DistilBERT and Dense": "sentence-transformers/distiluse-base-multilingual-cased-v2",
}
OTHER_SCRIPTS = ["Größe des Päckchens ÄNDERN", "包裹又迟到了", "Посылка опять опоздала", "naïve café ☕"]
POOLINGS = ("cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken")
N_TITLES = 200


def built_models() -> Iterator[tuple[str, str, Any]]:
    """The kind, whose weights it has, and the model."""
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    def model(*parts: Any, **settings: Any) -> Any:
        return SentenceTransformer(modules=list(parts), **settings)

    torch.manual_seed(0)
    distilbert = "distilbert/distilbert-base-uncased"
    yield "DistilBERT", distilbert, SentenceTransformer(distilbert)
    network, mean, _ = SentenceTransformer(MINILM)
    prompt = {"prompts": {"topic": "Identify the topic: "}, "default_prompt_name": "topic"}
    yield (
        "A prompt and truncate_dim",
        MINILM,
        model(network, mean, modules.Normalize(), truncate_dim=96, **prompt),
    )
    every = modules.Pooling(384, POOLINGS, include_prompt=False)
    yield "Six poolings that leave out the prompt", MINILM, model(network, every, **prompt)
    dense = [
        modules.Dense(384, 128, activation_function=torch.nn.GELU(), use_residual=True),
        modules.Dense(128, 128, bias=False, activation_function=None, use_residual=True),
    ]
    yield "Residual Dense modules", MINILM, model(network, mean, *dense, modules.Normalize())
    table = network.auto_model.get_input_embeddings().weight.detach().clone()
    network.tokenizer.backend_tokenizer.no_truncation()
    static = modules.StaticEmbedding(network.tokenizer, table)
    yield "Static embeddings", MINILM, model(static, modules.Normalize())


def compare(kind: str, weights: str, source: str, texts: list[str]) -> dict[str, Any]:
    vectors = embed(texts, source)
    row = {"kind": kind, "weights": weights, "texts": len(texts), "width": vectors.shape[1]}
    row["least_cosine_of_bfloat16"] = least_cosine(embed_in_bfloat16(texts, source), vectors)
    if find_spec("sentence_transformers") is None:
        return row | {"note": "sentence-transformers is not installed"}
    from sentence_transformers import SentenceTransformer

    expected = SentenceTransformer(source).encode(texts, batch_size=4)
    if (least := least_cosine(vectors, expected)) < 0.9999:
        raise SystemExit(f"{kind}: a vector has a cosine of only {least} with sentence-transformers'.")
    errors = np.linalg.norm(vectors - expected, axis=1) / np.linalg.norm(expected, axis=1)
    versions = {name.replace("-", "_"): version(name) for name in ("jax", "sentence-transformers", "torch")}
    return row | {"least_cosine": least, "largest_relative_error": errors.max()} | versions


def main(quick: bool) -> None:
    if quick:
        record("encoder_kinds", [compare("BERT", MINILM, MINILM, OTHER_SCRIPTS)], quick)
        return
    warnings.filterwarnings("ignore", "The encoder reads the first", TopicWarning)
    short = titles(N_TITLES)
    texts = [*short, *OTHER_SCRIPTS, " ".join(short[:12]), " ".join(short[:60])]
    rows = [compare(kind, name, name, texts) for kind, name in PUBLISHED.items()]
    if find_spec("sentence_transformers") is not None:
        with tempfile.TemporaryDirectory() as folder:
            for index, (kind, weights, model) in enumerate(built_models()):
                model.save(saved := str(Path(folder, str(index))), create_model_card=False)
                rows.append(compare(kind, weights, saved, texts))
    record("encoder_kinds", rows, quick)


if __name__ == "__main__":
    command(main)
