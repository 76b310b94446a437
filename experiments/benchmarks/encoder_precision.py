"""Time `precision="fast"` beside the default, on 200 StackOverflow titles.

The last row forces bfloat16, which "fast" chooses by itself only on a device with instructions for it. The
three take turns in each of the six orders, after a pass that compiles, and the time is the median.
"""

import os
from functools import partial
from itertools import permutations
from unittest.mock import patch

import numpy as np

from experiments import corpora
from experiments.benchmarks.recording import command, record
from experiments.timing import wall_and_cpu
from topic_core import embed

N_TEXTS = 200


def embed_in_bfloat16(texts: list[str], *encoder: str) -> np.ndarray:
    with patch.dict(os.environ, TOPIC_BFLOAT16="1"):
        return embed(texts, *encoder, precision="fast")


def least_cosine(vectors: np.ndarray, expected: np.ndarray) -> float:
    a, b = vectors.astype(np.float64), expected.astype(np.float64)
    return float(((a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)).min())


def titles(count: int) -> list[str]:
    return list(dict.fromkeys(corpora.load("StackOverflowRaw").sample(2 * count).texts))[:count]


def main(quick: bool) -> None:
    texts = titles(5 if quick else N_TEXTS)
    ways = {
        "exact": partial(embed, texts),
        "fast": partial(embed, texts, precision="fast"),
        "bfloat16, forced": partial(embed_in_bfloat16, texts),
    }
    vectors = {name: encode() for name, encode in ways.items()}
    runs: dict[str, list[np.ndarray]] = {name: [] for name in ways}
    for order in list(permutations(ways))[: 1 if quick else None]:
        for name in order:
            runs[name].append(wall_and_cpu(ways[name]))
    times = {name: np.median(taken, axis=0) for name, taken in runs.items()}
    rows = [
        {
            "precision": name,
            "texts": len(texts),
            "same_as_exact": np.array_equal(vectors[name], vectors["exact"]),
            "least_cosine": least_cosine(vectors[name], vectors["exact"]),
            "seconds": seconds,
            "cpu_seconds": cpu_seconds,
            "speedup": times["exact"][0] / seconds,
        }
        for name, (seconds, cpu_seconds) in times.items()
    ]
    record("encoder_precision", rows, quick)


if __name__ == "__main__":
    command(main)
