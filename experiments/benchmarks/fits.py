"""Time ProSiT's paper method on SearchSnippets, beside its authors' package and one NumPy product."""

import numpy as np

from experiments.benchmarks.contenders import time_fit
from experiments.benchmarks.recording import command, record
from experiments.timing import seconds


def product(vectors: np.ndarray) -> None:
    """All pairs, in tiles: the least work that an exact neighbour search can do."""
    for start in range(0, len(vectors), 1024):
        vectors[start : start + 1024] @ vectors.T


def main(quick: bool) -> None:
    from experiments import corpora  # not at the top, where each timed process would import it

    data = corpora.load("SearchSnippets").sample(300 if quick else None)
    vectors = data.vectors()
    repeats = {"paper ProSiT": 5, "authors' ProSiT": 0}
    rows = [
        {
            "model": "NumPy product",
            "texts": len(vectors),
            "warm_seconds": seconds(lambda: product(vectors), 5),
        }
    ]
    for name, count in list(repeats.items())[: 1 if quick else None]:
        rows.append(time_fit(name, data.n_classes, data.documents, vectors, count, twice=count > 0))
    record("fits", rows, quick)


if __name__ == "__main__":
    command(main)
