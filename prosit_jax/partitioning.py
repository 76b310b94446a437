"""The pure refined fit, called from the host: capacities, retries, and the work that fits share."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import jax
import numpy as np

from prosit_jax.climbing import group_capacity
from prosit_jax.kernels.features import (
    ALPHA,
    MAX_GROUP,
    MAX_TOPICS,
    MIN_TOPICS,
    Data,
    Features,
    Start,
    finish_features,
    start_features,
)
from prosit_jax.kernels.fitting import Result, fit
from prosit_jax.kernels.hierarchy import capacity_class, choose_n_topics, climb_sample
from prosit_jax.kernels.refined import Graph, Refinement, as_arrays
from prosit_jax.preparing import Points
from topic_core.errors import warn
from topic_core.kernels.blocks import bucket, padded, power_of_two
from topic_core.kernels.compiling import SMALL, TINY, quick_jit
from topic_core.messages import listed
from topic_core.model.documents import Documents
from topic_core.model.method import TOO_FEW_TEXTS
from topic_core.model.steering import Steering
from topic_core.model.subtopics import n_clusters
from topic_core.model.topics import Tree
from topic_core.progress import bar

_FEW = 4096  # points, for which compiling takes far longer than running
_WEAK_MATCH = 0.3
_ADVICE = "Example phrases, worded like the texts, help a seed."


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
    clusters: np.ndarray  # of each row, finer than the topics
    topic_of_name: np.ndarray | None

    @property
    def graph(self) -> Graph:
        return self.features.graph

    @property
    def cause_of_fewer(self) -> str:
        """Why there can be fewer topics than were asked for."""
        return TOO_FEW_TEXTS if self.topic_of_name is None else "no texts were left for the others"


class Partitioner:
    """Fits one corpus with any number of requests, and extracts each kind of features once."""

    def __init__(self, documents: Documents, steering: Steering | None = None) -> None:
        self.points, self.steering = Points.of(documents), steering
        self._features: dict[tuple, Features] = {}

    @cached_property
    def _data(self) -> Data:
        data = self.points.data
        return replace(data, n_rows=len(data.point_of_row))  # so that like corpora share a program

    def _run(self, stage: Callable[..., Any], *arrays: Any, **static: Any) -> Any:
        """The ladder has the most code, and spends its time in libraries, so it is optimised least."""
        n_entries = self.points.vectors.size
        if stage is climb_sample:
            n_entries = TINY if len(self.points.vectors) <= _FEW else min(n_entries, SMALL)
        return quick_jit(stage, tuple(static), None, n_entries)(*arrays, **static)

    def features(self, request: Request) -> Features:
        n_names = 0 if self.steering is None else len(self.steering.names)
        options, most = request.refinement, capacity_class(request.n_topics or max(request.most, n_names))
        key = options.overlap, options.smoothing_steps, options.ladder, request.alpha, request.least, most
        if key not in self._features:
            self._features[key] = self._extract(request, most)
        return self._features[key]

    def _start(self, request: Request, max_topics: int) -> Start:
        points, tile = self.points, self.points.documents.index.tile
        climbing = np.float32(request.alpha), np.int32(request.least), np.bool_(request.refinement.ladder)
        given: Any = self._run, points.vectors, np.int32(len(points.order)), climbing
        max_group = MAX_GROUP
        while True:
            start = start_features(*given, max_topics=max_topics, max_group=max_group, tile=tile)
            if not start.climb.overflow:
                return start
            max_group = group_capacity(
                int(start.climb.group_needed), int(start.climb.n_climbers), request.alpha
            )

    def _extract(self, request: Request, max_topics: int) -> Features:
        with ThreadPoolExecutor(1) as beside:  # neither the ladder nor the search keeps every core busy
            start, data = beside.submit(self._start, request, max_topics), self._data
        with bar("Clustering"):
            return jax.device_get(
                finish_features(self._run, data, as_arrays(request.refinement), start.result())
            )

    def n_topics(self, request: Request) -> int:
        """The number asked for or chosen, or as near to it as the texts allow."""
        hierarchy, bounds = (
            self.features(request).hierarchy,
            np.array([request.least, request.most], np.int32),
        )
        wanted = request.n_topics or int(
            quick_jit(choose_n_topics, (), None, 0)(hierarchy, self._data.n_points, *bounds)
        )
        return min(wanted, int(hierarchy.n_clusters))

    def _fit(self, request: Request, n_asked: int, most: int) -> Result:
        """`most` is the largest number of topics that can result."""
        is_small = len(self._data.points) <= _FEW  # so that sharing a program saves more than padding costs
        max_topics = power_of_two(most, 64 if is_small else 16) if most <= 64 else bucket(most, 32)
        given: dict[str, Any] = {"features": self.features(request), "min_topics": np.int32(request.least)}
        if self.steering is not None:
            given["seeds"] = padded(self.steering.seeds, max_topics)
            given["known"] = padded(self.steering.known, self._data.n_rows, -1)
        with bar("Settling"):
            options = as_arrays(request.refinement)
            run = quick_jit(fit, ("max_topics",), None, self._data.points.size)
            return jax.device_get(run(self._data, np.int32(n_asked), options, **given, max_topics=max_topics))

    def _steer(self, request: Request, steering: Steering) -> tuple[Result, np.ndarray]:
        """The fit, and each name's topic."""
        n_names, n_usable = len(steering.names), int(steering.in_use.sum())
        if request.n_topics is None:
            found = self._fit(request, 0, min(self.n_topics(request) + n_names, max(request.most, n_names)))
        else:
            n_asked = n_usable if request.n_topics == n_names and n_usable else request.n_topics
            found = self._fit(request, n_asked, request.n_topics)
        topics, matches = (np.asarray(each)[:n_names] for each in (found.topic_of_name, found.matches))
        names, has_rows = np.array(steering.names, object), np.isin(np.arange(n_names), steering.known)
        if (topics < 0).any():
            warn(f"No topic is made for {listed(names[topics < 0])}: next to no text matches. {_ADVICE}")
        if (weak := (topics >= 0) & ~has_rows & (matches < _WEAK_MATCH)).any():
            warn(f"The texts match {listed(names[weak])} only weakly, so read those topics. {_ADVICE}")
        return found, topics

    def partition(self, request: Request) -> Partition:
        features, data = self.features(request), self.points.data
        if self.steering is None:
            found, topic_of_name = self._fit(request, *[self.n_topics(request)] * 2), None
        else:
            found, topic_of_name = self._steer(request, self.steering)
        n_topics, hierarchy = int(found.n_topics), features.hierarchy
        labels, shares = (
            np.array(found.labels[: data.n_rows]),
            np.array(found.shares[: data.n_rows, :n_topics]),
        )
        finer = self.groups(
            features, min(n_clusters(n_topics, int(data.n_points)), int(hierarchy.n_clusters))
        )
        return Partition(n_topics, labels, shares, features, finer, topic_of_name)

    def groups(self, features: Features, n_groups: int) -> np.ndarray:
        """Each row's group once the merges have left `n_groups`; −1 for an empty row."""
        hierarchy, data = features.hierarchy, self.points.data
        groups = Tree(hierarchy.merges, int(hierarchy.n_clusters)).groups(n_groups)
        points = data.point_of_row[: data.n_rows]
        return np.where(points < 0, -1, groups[hierarchy.clusters[np.maximum(points, 0)]]).astype(np.int32)
