"""The published method on fitted documents: each rung in range is a candidate model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from prosit_jax.climbing import Rung, climb_all, climb_approximately
from prosit_jax.descriptors import topic_shares
from prosit_jax.ladder import Capacity
from topic_core.kernels.blocks import bucket, padded, power_of_two
from topic_core.model.documents import Documents
from topic_core.model.topics import by_size, favour

_ROWS = 512
_TIE = 1e-7  # the rounding of a float32 unit vector


class Partition(NamedTuple):
    """Topics are numbered by size."""

    n_topics: int
    labels: np.ndarray
    chords: np.ndarray | None
    centroids: np.ndarray | None = None  # in the ladder's order, which settles ties
    numbers: np.ndarray | None = None  # the topic of each of them


def ladders(
    documents: Documents, vectors: np.ndarray, alphas: Sequence[float], least: int, most: int
) -> dict[float, list[Rung]]:
    index, points = documents.index, vectors[documents.rows]
    capacity = Capacity(topics=power_of_two(min(most, len(points)), 64), tile=index.tile)
    if index.cells is None:
        return climb_all(points, alphas, least, capacity, index.mesh)
    return {alpha: climb_approximately(points, alpha, least, capacity, index.mesh) for alpha in alphas}


def nearest_centroids(centroids: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`assign` in float64. Real documents lie between two centroids more closely than float32 can tell."""
    keys, ids, cosines = normalize(centroids.astype(np.float64)), [], []
    for start in range(0, len(directions), _ROWS):
        found = directions[start : start + _ROWS] @ keys.T
        cosines.append(found.max(1))
        ids.append((found >= cosines[-1][:, None] - _TIE).argmax(1))
    return np.concatenate(ids), np.sqrt(np.maximum(2 - 2 * np.concatenate(cosines), 0)).astype(np.float32)


def partition(documents: Documents, centroids: np.ndarray) -> Partition:
    """Give each document its most similar centroid. A centroid that gets none is no topic."""
    index, places = documents.index, documents.places
    ids, chords = nearest_centroids(centroids, index.points)
    used, nearest = np.unique(ids, return_inverse=True)
    labels = np.where(places < 0, -1, nearest[places])
    numbers = by_size(labels, len(used))
    labels = np.where(places < 0, -1, numbers[labels])
    return Partition(len(used), labels, chords[places], centroids[used], numbers)


def shares_of(
    directions: np.ndarray,
    centroids: np.ndarray,
    numbers: np.ndarray,
    temperature: float,
    nearest: np.ndarray,
) -> np.ndarray:
    """The softmax of the cosines, by topic number. `nearest` is each row's topic, which settles a tie."""
    size = bucket(len(directions))
    every = topic_shares(
        padded(directions, size),
        padded(centroids, power_of_two(len(centroids), 64)),
        len(centroids),
        temperature,
    )
    return favour(np.asarray(every)[: len(directions), np.argsort(numbers)], nearest)
