"""The map: topics as discs with similar ones side by side, and each document inside its topic's disc.

A projection of the documents themselves either piles the topics on one another (PCA) or is slow
(t-SNE, UMAP). This takes no random numbers, and its cost does not grow past the rows that are drawn.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from topic_core.report.overview import GOLDEN, Overview
from topic_core.vectors import unit_rows

_NEIGHBOURS = 1.5
_GAP = 1.06


class Layout(NamedTuple):
    centres: np.ndarray  # (topics, 2)
    radii: np.ndarray
    places: np.ndarray  # (rows, 2)


def _spiral(n: int) -> np.ndarray:
    """Distinct directions, to break ties in place of noise."""
    angles = 2 * np.pi * GOLDEN * np.arange(n)
    return np.stack([np.cos(angles), np.sin(angles)], 1)


def _embed(cosines: np.ndarray) -> np.ndarray:
    """t-SNE of the centres from their principal components, scaled to a mean square radius of 1.

    Affinities fall with a neighbour's rank, since among many topics all but a few cosines are much the same.
    """
    n = len(cosines)
    ranks = np.argsort(np.where(np.eye(n), np.inf, -cosines), axis=1, kind="stable").argsort(1)
    wanted = np.exp(-ranks / _NEIGHBOURS) * (1 - np.eye(n))
    wanted = (wanted + wanted.T) / (2 * wanted.sum())
    points = np.linalg.eigh(cosines - cosines.mean(0) - cosines.mean(1)[:, None] + cosines.mean())[1][:, -2:]
    points, velocity = 0.1 * points * np.where(points[0] < 0, -1, 1), np.zeros((n, 2))
    for exaggeration, steps in ((3, 100), (1, 200)):
        points = points + 1e-3 * _spiral(n)  # a few topics can all end the first stage on one spot
        for _ in range(steps if n <= 500 else steps // 3):
            near = 1 / (1 + cdist(points, points, "sqeuclidean"))
            np.fill_diagonal(near, 0)
            forces = (exaggeration * wanted - near / near.sum()) * near
            velocity = 0.8 * velocity + n / 3 * (forces @ points - forces.sum(1)[:, None] * points)
            points = points + velocity
    return (points - points.mean(0)) / np.sqrt(points.var(0).sum())


def _pack(points: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Draw the discs together into a round shape, while pushing apart those that overlap."""
    # A harder squeeze fills the page better, but parts topics from their neighbours.
    for step in range(400):
        if step < 300:
            values, axes = np.linalg.eigh(points.T @ points)
            points = (points - points.mean(0)) @ axes * (1 - 0.0025 * values / values.max()) @ axes.T
        a, b = KDTree(points).query_pairs(2 * _GAP * radii.max(), output_type="ndarray").T
        between = points[a] - points[b]
        overlaps = (_GAP * (radii[a] + radii[b]) - np.linalg.norm(between, axis=1)).clip(0)
        pushes = unit_rows(between) * (0.7 * overlaps / (radii[a] + radii[b]))[:, None]
        np.add.at(points, a, pushes * radii[b, None])
        np.add.at(points, b, -pushes * radii[a, None])
    a, b = np.triu_indices(len(points), 1)
    return points * max(1, ((radii[a] + radii[b]) / cdist(points, points)[a, b]).max())


def _bearings(vectors: np.ndarray, ranks: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """Directions in the plane of a topic's two main components, turned to agree best with `pulls`."""
    if len(vectors) < 3:
        return unit_rows(pulls + 1e-3 * _spiral(len(vectors)))
    spread, plane = vectors - vectors.mean(0), pulls + 1e-3 * _spiral(len(vectors))
    # The radius already shows how typical a document is. Left in, that would bend each cloud into a ring.
    shown = unit_rows(ranks - ranks.mean()).astype(spread.dtype)
    spread -= np.outer(shown, shown @ spread)
    for _ in range(6):
        plane = np.linalg.qr(spread @ (spread.T @ plane.astype(spread.dtype)))[0]
    left, _, right = np.linalg.svd(plane.T @ pulls)
    return unit_rows(plane @ left @ right)


def lay_out(overview: Overview, rows: np.ndarray) -> Layout:
    """Place these rows. An outlier goes with the topic that suits it best."""
    documents, topics, n_topics = overview.fit.documents, overview.fit.topics, overview.n_topics
    radii = np.sqrt(topics.prior.astype(np.float64) + 0.1 / n_topics)  # the smallest stay big enough to click
    centres = np.zeros((1, 2))
    if n_topics > 1:
        cosines = (overview.centres @ overview.centres.T).astype(np.float64)
        centres = _pack(1.3 * np.linalg.norm(radii) * _embed(cosines), radii)
    places, labels = np.zeros((len(rows), 2)), topics.labels[rows]
    for topic in np.unique(labels):
        members = np.flatnonzero(labels == topic)
        vectors = documents.index.points[documents.point_of_row[rows[members]]]
        towards = centres - centres[topic]
        towards /= np.maximum((towards**2).sum(1, keepdims=True), 1e-30)  # near topics pull harder
        pulls = (vectors - vectors.mean(0)) @ (overview.centres.T @ towards)
        ranks = (rankdata(topics.centroid_distance[rows[members]]) - 0.5) / len(members)
        reach = np.sqrt(np.log1p(-0.9 * ranks) / np.log(0.1))  # a Gaussian cloud, cut at the disc's edge
        places[members] = centres[topic] + radii[topic] * reach[:, None] * _bearings(vectors, ranks, pulls)
    return Layout(centres, radii, places)
