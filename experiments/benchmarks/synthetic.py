"""Clustered vectors with two words each, for runs larger than any labelled corpus."""

import numpy as np

_ROWS = 4096


def clustered(n: int, width: int) -> tuple[list[str], np.ndarray]:
    """100 topics of 20 subtopics. Each text names its own two."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(100, 1, width)) + 0.6 * rng.normal(size=(100, 20, width))
    centres = np.float32(centres).reshape(2000, width)
    labels, vectors = rng.integers(2000, size=n), rng.standard_normal((n, width), np.float32)
    for start in range(0, n, _ROWS):
        vectors[start : start + _ROWS] += centres[labels[start : start + _ROWS]]
    return [f"topic{label // 20} subtopic{label}" for label in labels], vectors
