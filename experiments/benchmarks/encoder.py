"""Time the JAX encoder on 5,000 StackOverflow titles, beside sentence-transformers (the `peers` extra).

Each library runs in a fresh process with no cache. A first pass compiles or warms up, and a second is
timed; `compile_seconds` is what JAX itself reports for lowering and compiling.
"""

import time
from collections.abc import Callable
from importlib.metadata import version
from importlib.util import find_spec

import numpy as np

from experiments.benchmarks.recording import command, record
from experiments.timing import in_fresh_process, peak_megabytes, wall_and_cpu, watch_compiling

MODELS = ("all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2")
N_TEXTS = 5000
Encode = Callable[[list[str]], np.ndarray]
Figures = dict[str, float | str]


def load_ours(name: str, figures: Figures) -> Encode:
    import jax

    from topic_core import embed

    figures["device"] = jax.devices()[0].device_kind
    return lambda texts: embed(texts, name)


def load_peer(name: str, figures: Figures) -> Encode:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(name)
    figures["device"] = str(model.device)
    return model.encode


def measure(
    load: Callable[[str, Figures], Encode], name: str, texts: list[str]
) -> tuple[np.ndarray, Figures]:
    """The first time counts from before the imports."""
    figures: Figures = {}
    start = time.perf_counter()
    compiling = watch_compiling() if load is load_ours else []
    encode = load(f"sentence-transformers/{name}", figures)
    vectors = encode(texts)
    figures["first_seconds"] = time.perf_counter() - start
    figures["seconds"], figures["cpu_seconds"] = wall_and_cpu(lambda: encode(texts))
    return vectors, figures | {"compile_seconds": sum(compiling), "peak_mb": peak_megabytes()}


def main(quick: bool) -> None:
    # Not at the top: the peer's process imports this module, and its memory must not count JAX.
    from experiments import corpora
    from topic_core import embed

    # Ours encodes a repeated text once, so the texts are distinct.
    titles = corpora.load("StackOverflowRaw").sample(2 * N_TEXTS).texts
    texts = list(dict.fromkeys(titles))[: 100 if quick else N_TEXTS]

    rows = []
    for name in MODELS[: 1 if quick else None]:
        embed(["text"], name)  # so that no timed pass downloads the weights
        vectors, ours = in_fresh_process(measure, load_ours, name, texts)
        if find_spec("sentence_transformers") is None:
            rows.append({"model": name} | ours | {"note": "sentence-transformers is not installed"})
            continue
        expected, peer = in_fresh_process(measure, load_peer, name, texts)
        lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(expected, axis=1)
        least = float(((vectors.astype(np.float64) * expected).sum(1) / lengths).min())
        if least < 0.9999:
            raise SystemExit(f"A vector of {name} has a cosine of only {least} with sentence-transformers'.")
        rows.append(
            {"model": name, "texts": len(texts), "least_cosine": least}
            | ours
            | {f"peer_{figure}": value for figure, value in peer.items()}
            | {
                "speedup": float(peer["seconds"]) / float(ours["seconds"]),
                "jax": version("jax"),
                "sentence_transformers": version("sentence-transformers"),
                "torch": version("torch"),
            }
        )
    record("encoder", rows, quick)


if __name__ == "__main__":
    command(main)
