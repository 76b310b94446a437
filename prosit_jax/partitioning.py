"""The pure refined fit, called from the host: capacities, retries, and the work that fits share."""

from dataclasses import replace
from typing import NamedTuple

import jax
import numpy as np

from prosit_jax.climbing import group_capacity
from prosit_jax.kernels.fitting import (
    ALPHA,
    MAX_GROUP,
    MAX_TOPICS,
    MIN_TOPICS,
    Features,
    extract_features,
    fit,
)
from prosit_jax.kernels.hierarchy import capacity_class, choose_n_topics
from prosit_jax.kernels.refined import Graph, Refinement, as_arrays
from prosit_jax.preparing import Points
from topic_core.errors import InputError
from topic_core.kernels.blocks import bucket, power_of_two
from topic_core.kernels.compiling import quick_jit
from topic_core.model.documents import Source
from topic_core.model.topics import Tree
from topic_core.progress import bar

_STATIC = ("max_topics", "max_group")


class Request(NamedTuple):
    n_topics: int | None = None
    refinement: Refinement = Refinement()
    alpha: float = ALPHA
    least: int = MIN_TOPICS
    most: int = MAX_TOPICS


class Partition(NamedTuple):
    """A `Result` in NumPy arrays and without padding, and what it was made from."""

    n_topics: int
    labels: np.ndarray
    shares: np.ndarray
    features: Features

    @property
    def graph(self) -> Graph:
        return self.features.graph

    @property
    def tree(self) -> Tree:
        return Tree(self.features.hierarchy.merges, int(self.features.hierarchy.n_clusters))


class Partitioner:
    """Fits one corpus with any number of requests, and extracts each kind of features once."""

    def __init__(self, source: Source) -> None:
        self.points = Points.of(source.documents)
        data = self.points.data
        self._data = replace(data, n_rows=len(data.point_of_row))  # so that like corpora share a program
        self._features: dict[tuple, Features] = {}

    def features(self, request: Request) -> Features:
        options, most = request.refinement, capacity_class(request.n_topics or request.most)
        key = options.overlap, options.smoothing_steps, options.ladder, request.alpha, request.least, most
        if key not in self._features:
            with bar("Clustering"):
                self._features[key] = self._extract(request, most)
        return self._features[key]

    def _extract(self, request: Request, max_topics: int) -> Features:
        extract, max_group = quick_jit(extract_features, _STATIC, None, self._data.points.size), MAX_GROUP
        settings = {"alpha": np.float32(request.alpha), "min_topics": np.int32(request.least)}
        while True:
            options = as_arrays(request.refinement)
            features = extract(self._data, options, **settings, max_topics=max_topics, max_group=max_group)
            features = jax.device_get(features)
            if not features.overflow:
                return features
            needed, n_climbers = int(features.hierarchy.group_needed), int(features.hierarchy.n_climbers)
            if needed <= max_group:
                raise InputError(f"At alpha={request.alpha:g} the ladder does not end. Use a smaller alpha.")
            max_group = group_capacity(needed, n_climbers, request.alpha)

    def n_topics(self, request: Request) -> int:
        """The number asked for or chosen, or as near to it as the texts allow."""
        hierarchy, bounds = (
            self.features(request).hierarchy,
            np.array([request.least, request.most], np.int32),
        )
        wanted = request.n_topics or int(choose_n_topics(hierarchy, self._data.n_points, *bounds))
        return min(wanted, int(hierarchy.n_clusters))

    def partition(self, request: Request) -> Partition:
        features, n_topics, n_rows = self.features(request), self.n_topics(request), self.points.data.n_rows
        max_topics = power_of_two(n_topics) if n_topics <= 64 else bucket(n_topics, 32)
        with bar("Settling"):
            run = quick_jit(fit, _STATIC, None, self._data.points.size)
            options = as_arrays(request.refinement)
            found = run(self._data, np.int32(n_topics), options, features=features, max_topics=max_topics)
            labels, shares = (
                np.array(found.labels)[:n_rows],
                np.asarray(found.shares)[:n_rows, :n_topics].copy(),
            )
        return Partition(n_topics, labels, shares, features)

    def of_rows(self, of_points: np.ndarray) -> np.ndarray:
        """Each row's value, from its point's; −1 for an empty row."""
        points = self.points.data.point_of_row[: self.points.data.n_rows]
        return np.where(points < 0, -1, of_points[points])
