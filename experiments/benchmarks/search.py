"""Approximate neighbours on 50,000 Reddit titles: ours beside faiss, and what they cost in NMI."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import numpy as np

from experiments import corpora
from experiments.benchmarks.recording import command, record
from experiments.timing import seconds
from prosit_jax import ProSiT
from topic_core import distinct_points, find_neighbours, metrics

K = 32  # as many as the default methods ask for
PROBES = 32  # as many inverted lists as ours searches


def ours(points: np.ndarray, search: str) -> np.ndarray:
    return find_neighbours(points, K, neighbours=search).ids


def with_faiss(points: np.ndarray, kind: str) -> np.ndarray:
    import faiss

    recipe = "HNSW32" if kind == "HNSW" else f"IVF{len(points) // 384 + 1},Flat"
    index = faiss.index_factory(points.shape[1], recipe, faiss.METRIC_INNER_PRODUCT)
    faiss.ParameterSpace().set_index_parameters(
        index, "efSearch=64" if kind == "HNSW" else f"nprobe={PROBES}"
    )
    index.train(points)
    index.add(points)
    return index.search(points, K)[1]


def twice(search: Callable[[], np.ndarray]) -> tuple[np.ndarray, dict]:
    """Each time includes building the index."""
    found = []
    first, warm = (seconds(lambda: found.append(search())) for _ in range(2))
    return found[0], {"first_seconds": first, "warm_seconds": warm, "repeatable": np.array_equal(*found)}


def main(quick: bool) -> None:
    data, n = corpora.load("Reddit"), 300 if quick else 50_000
    sample = data.take(np.arange(n))
    vectors = sample.vectors() if quick else data.vectors()[:n]
    points = distinct_points(vectors)
    searches = {search: partial(ours, points, search) for search in ("exact", "approximate")}
    if find_spec("faiss"):
        searches |= {f"faiss {kind}": partial(with_faiss, points, kind) for kind in ("IVF", "HNSW")}
    rows, results = [], {name: twice(search) for name, search in searches.items()}
    for name, (ids, figures) in results.items():
        others = results["exact"][0][:, 1:, None]  # without the point itself
        row = {
            "search": name,
            "points": len(points),
            "recall": (others == ids[:, None]).any(2).mean(),
        } | figures
        if not name.startswith("faiss"):
            model = ProSiT(8 if quick else sample.n_classes, neighbours=name)
            row["nmi"] = metrics.nmi(sample.labels, model.fit(sample.texts, embeddings=vectors).labels_)
        rows.append(row)
    record("search", rows, quick)


if __name__ == "__main__":
    command(main)
