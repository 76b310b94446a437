"""The map: topics as discs with similar ones side by side, and each document inside its topic's disc.

A projection of the documents themselves either piles the topics on one another (PCA) or takes minutes
(t-SNE, UMAP). This takes no random numbers, and its cost does not grow past the rows that are drawn.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from topic_core.report._overview import GOLDEN, Overview

_NEIGHBOURS = 3
_GAP = 1.06


class Layout(NamedTuple):
    centres: np.ndarray  # (topics, 2)
    radii: np.ndarray
    places: np.ndarray  # (rows, 2)


def _spiral(n: int) -> np.ndarray:
    """Distinct directions, to break ties in place of noise."""
    angles = 2 * np.pi * GOLDEN * np.arange(n)
    return np.stack([np.cos(angles), np.sin(angles)], 1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def _path_lengths(cosines: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Distances along links between near topics. The cosines of far ones are all much the same."""
    distances = 1 - cosines.clip(-1, 1) + 1e-6
    np.fill_diagonal(distances, np.inf)
    linked = csgraph.minimum_spanning_tree(distances).toarray() > 0
    np.put_along_axis(linked, np.argsort(distances, axis=1, kind="stable")[:, :_NEIGHBOURS], True, axis=1)
    np.fill_diagonal(linked, False)
    stretch = 1 + (np.where(linked, distances, 0) / np.median(distances[linked])).clip(max=2) ** 4
    return csgraph.shortest_path(linked * stretch * (radii[:, None] + radii), directed=False)


def _scale(targets: np.ndarray) -> np.ndarray:
    """Points at about these distances: classical scaling, then stress descent that favours near pairs."""
    n, squares = len(targets), targets**2
    values, vectors = np.linalg.eigh(squares.mean(0) + squares.mean(1)[:, None] - squares.mean() - squares)
    points = vectors[:, -2:] * np.sqrt(values[-2:].clip(0) / 2)
    points = points * np.where(points[0] < 0, -1, 1) + 1e-3 * _spiral(n)
    weights = np.where(targets > 0, 1 / np.maximum(squares * targets, 1e-30), 0)
    weights /= weights.sum(1, keepdims=True)
    for _ in range(int(np.clip(5e7 // n**2, 10, 200))):
        pushes = weights * targets / np.maximum(cdist(points, points), 1e-9)
        points = (points + weights @ points + pushes.sum(1)[:, None] * points - pushes @ points) / 2
    return points - points.mean(0)


def _pack(points: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Draw the discs together into a round shape, while pushing apart those that overlap."""
    for step in range(400):
        if step < 150:
            values, axes = np.linalg.eigh(points.T @ points)
            points = (points - points.mean(0)) @ axes * (1 - 0.03 * values / values.max()) @ axes.T
        a, b = KDTree(points).query_pairs(2 * _GAP * radii.max(), output_type="ndarray").T
        between = points[a] - points[b]
        overlaps = (_GAP * (radii[a] + radii[b]) - np.linalg.norm(between, axis=1)).clip(0)
        pushes = _unit(between) * (0.7 * overlaps / (radii[a] + radii[b]))[:, None]
        np.add.at(points, a, pushes * radii[b, None])
        np.add.at(points, b, -pushes * radii[a, None])
    a, b = np.triu_indices(len(points), 1)
    return points * max(1, ((radii[a] + radii[b]) / cdist(points, points)[a, b]).max())


def _bearings(vectors: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """Directions in the plane of a topic's two main components, turned to agree best with `pulls`."""
    if len(vectors) < 3:
        return _unit(pulls + 1e-3 * _spiral(len(vectors)))
    spread, plane = vectors - vectors.mean(0), pulls + 1e-3 * _spiral(len(vectors))
    for _ in range(6):
        plane = np.linalg.qr(spread @ (spread.T @ plane.astype(spread.dtype)))[0]
    left, _, right = np.linalg.svd(plane.T @ pulls)
    return _unit(plane @ left @ right)


def lay_out(overview: Overview, rows: np.ndarray) -> Layout:
    """Place these rows. An outlier goes with the topic that suits it best."""
    documents, topics, n_topics = overview.fit.documents, overview.fit.topics, overview.n_topics
    radii = np.sqrt(topics.prior.astype(np.float64) + 0.1 / n_topics)  # the smallest stay big enough to click
    centres = np.zeros((1, 2))
    if n_topics > 1:
        cosines = (overview.centres @ overview.centres.T).astype(np.float64)
        centres = _pack(_scale(_path_lengths(cosines, radii)), radii)
    places, labels = np.zeros((len(rows), 2)), topics.labels[rows]
    for topic in np.unique(labels):
        members = np.flatnonzero(labels == topic)
        vectors = documents.index.points[documents.places[rows[members]]]
        towards = centres - centres[topic]
        towards /= np.maximum((towards**2).sum(1, keepdims=True), 1e-30)  # near topics pull harder
        pulls = (vectors - vectors.mean(0)) @ (overview.centres.T @ towards)
        ranks = (rankdata(topics.remoteness[rows[members]]) - 0.5) / len(members)
        reach = np.sqrt(np.log1p(-0.9 * ranks) / np.log(0.1))  # a Gaussian cloud, cut at the disc's edge
        places[members] = centres[topic] + radii[topic] * reach[:, None] * _bearings(vectors, pulls)
    return Layout(centres, radii, places)
