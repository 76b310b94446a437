"""Time the JAX encoder on 5,000 StackOverflow titles, beside sentence-transformers (the `peers` extra).

python -m experiments.benchmark_encoder [--quick]

Each library runs in a fresh process with no cache. A first pass compiles or warms up, and later passes are
timed; `compile_seconds` is what JAX itself reports for tracing, lowering and compiling.
"""

import argparse
import multiprocessing
import os
import platform
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

RESULTS = Path(__file__).parent / "results" / "benchmark_encoder.csv"
MODELS = ("all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2")
N_TEXTS = 5000
REPEATS = 3
Encode = Callable[[list[str]], np.ndarray]
Figures = dict[str, float | str]


def load_ours(name: str, figures: Figures) -> Encode:
    import jax

    from topic_core import embed

    def count(event: str, duration_secs: float, **_: object) -> None:
        if event.startswith("/jax/core/compile/"):
            figures["compile_seconds"] = float(figures["compile_seconds"]) + duration_secs

    jax.config.update("jax_enable_compilation_cache", False)
    jax.monitoring.register_event_duration_secs_listener(count)
    figures |= {"compile_seconds": 0.0, "device": jax.devices()[0].device_kind}
    return lambda texts: embed(texts, name)


def load_peer(name: str, figures: Figures) -> Encode:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(name)
    figures["device"] = str(model.device)
    return model.encode


def peak_megabytes() -> float:
    """Of host memory. On Linux `ru_maxrss` starts from the parent's peak, so it is the last resort."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)


def measure(
    load: Callable[[str, Figures], Encode], name: str, texts: list[str], repeats: int
) -> tuple[np.ndarray, Figures]:
    """The first time counts from before the imports; the others are medians."""
    figures: Figures = {}
    start = time.perf_counter()
    encode = load(f"sentence-transformers/{name}", figures)
    vectors = encode(texts)
    figures["first_seconds"] = time.perf_counter() - start
    runs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        encode(texts)
        runs.append((time.perf_counter() - wall, time.process_time() - cpu))
    figures["seconds"], figures["cpu_seconds"] = np.median(runs, axis=0).tolist()
    return vectors, figures | {"peak_mb": peak_megabytes()}


def in_fresh_process(*arguments: object) -> tuple[np.ndarray, Figures]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="100 texts, one model, one run, and no CSV")
    quick = parser.parse_args().quick
    if find_spec("sentence_transformers") is None:
        raise SystemExit("This benchmark needs sentence-transformers: pip install '.[peers]'.")

    # Not at the top: the peer's process imports this module, and its memory must not count JAX.
    from experiments import corpora
    from topic_core.encoders.checkpoint import open_checkpoint

    # Ours encodes a repeated text once, so the texts are distinct.
    titles = corpora.load("StackOverflowRaw").sample(2 * N_TEXTS).texts
    texts = list(dict.fromkeys(titles))[: 100 if quick else N_TEXTS]
    repeats = 1 if quick else REPEATS

    rows = []
    for name in MODELS[: 1 if quick else None]:
        open_checkpoint(name)  # so that no timed pass downloads the weights
        vectors, ours = in_fresh_process(load_ours, name, texts, repeats)
        expected, peer = in_fresh_process(load_peer, name, texts, repeats)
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
                "machine": f"{platform.machine()}, {os.cpu_count()} cores",
            }
        )
    table = pd.DataFrame(rows)
    print(table.set_index("model").T.to_string())
    if not quick:
        RESULTS.parent.mkdir(exist_ok=True)
        table.to_csv(RESULTS, index=False, float_format="%.7g")


if __name__ == "__main__":
    main()
