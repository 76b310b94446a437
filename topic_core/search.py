"""The fitted documents' vectors, searched from the host: exactly, or by inverted lists if there are many."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh

from topic_core.forking import check_not_forked
from topic_core.kernels.blocks import ceil_div, coarse_bucket, padded
from topic_core.kernels.compiling import quick_jit
from topic_core.kernels.inverted_lists import InvertedLists, build_lists, nearest_in_lists
from topic_core.kernels.mesh import (
    SPLIT,
    device_count,
    device_mesh,
    device_names,
    fetch,
    named_devices,
    on_cpu,
    place,
)
from topic_core.kernels.neighbours import SPARE, Neighbours, Tile, nearest
from topic_core.kernels.pairs import own_nearest, pairs_pay
from topic_core.progress import bar
from topic_core.vectors import directions_of

EXACT_UP_TO = 30_000  # distinct vectors on a CPU; an accelerator takes twenty times as many
PROBES = 32
SAME = 1e-4  # the chord within which two vectors are one text, encoded twice
_LIST_SIZE = 384
_CHUNK = 1 << 17  # queries under way at once
_MOST_THREADS = 8
_PER_THREAD = 2048
_VOTERS = 12
POOL = 32  # the nearest points, a fitted point itself among them, from which links and voters are chosen


def exact_limit(mesh: Mesh | None) -> int:
    return EXACT_UP_TO * (1 if on_cpu(mesh) else 20)


@dataclass(frozen=True, eq=False)
class Index:
    """Unit vectors in canonical order."""

    points: np.ndarray
    mesh: Mesh | None
    tile: Tile
    lists: InvertedLists | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Without the devices and the copies on them."""
        devices = None if self.mesh is None else device_names(self.mesh.devices.flat)
        return {"points": self.points, "mesh": devices, "tile": self.tile, "lists": self.lists}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, mesh=state["mesh"] and device_mesh(named_devices(state["mesh"])))

    def over(self, centroids: np.ndarray) -> "Index":
        """An exact index of other vectors, on the same devices."""
        return Index(directions_of(centroids, np.arange(len(centroids))), self.mesh, self.tile)

    def with_lists(self) -> "Index":
        """The approximate index. Lists grow with √n once there would be more lists than keys in one."""
        n_lists = min(ceil_div(len(self.points), _LIST_SIZE), 2 * int(np.sqrt(len(self.points))))
        return replace(self, lists=fetch(build_lists(self.points, n_lists)))

    def take(self, points: np.ndarray) -> "Index":
        """Some of the points. If they are few, their search is exact."""
        index = Index(self.points[points], self.mesh, self.tile)
        return (
            index.with_lists() if self.lists is not None and len(points) > exact_limit(self.mesh) else index
        )

    def extended(self, directions: np.ndarray) -> "Index":
        """With more points after these. In an approximate index each joins its nearest list."""
        lists = self.lists
        if lists is not None:
            nearest_lists = (directions @ lists.centres.T).argmax(1).astype(np.int32)
            lists = lists._replace(list_of_key=np.concatenate([lists.list_of_key, nearest_lists]))
        return replace(self, points=np.vstack([self.points, directions]), lists=lists)

    @cached_property
    def _placed(self) -> tuple[Any, Any]:
        size, lists = 128 if len(self.points) <= 128 else coarse_bucket(len(self.points)), self.lists
        if lists is not None:
            lists = lists._replace(
                list_of_key=padded(np.asarray(lists.list_of_key), size, len(lists.centres))
            )
        return place((padded(self.points, size), lists), self.mesh)

    def query(self, directions: np.ndarray, k: int, title: str | None = None) -> Neighbours:
        """The k nearest points of each unit vector, as NumPy arrays."""
        check_not_forked()
        keys, lists = self._placed
        n_threads, n_devices = self._threads(len(directions)), device_count(self.mesh)
        n_chunks = n_threads * max(ceil_div(len(directions), _CHUNK), 1)
        each = ceil_div(len(directions), n_chunks)
        size = n_devices * ceil_div(coarse_bucket(each), n_devices)

        def search(start: int) -> Neighbours:
            queries = place(padded(directions[start : start + each], size), self.mesh, SPLIT)
            if lists is None:
                run = quick_jit(nearest, ("k", "tile", "mesh"), self.mesh, queries.size)
                return fetch(run(queries, keys, k, len(self.points), tile=self.tile, mesh=self.mesh))
            tile = Tile(256, 128) if on_cpu(self.mesh) else Tile(self.tile.queries, 512)
            return fetch(nearest_in_lists(queries, keys, lists, k, PROBES, tile=tile, mesh=self.mesh))

        starts, parts = range(0, max(len(directions), 1), max(each, 1)), []
        with bar(title, len(directions)) as advance, ThreadPoolExecutor(n_threads) as pool:
            for start, found in zip(
                starts, (pool.map if n_threads > 1 else map)(search, starts), strict=True
            ):
                parts.append(jax.tree.map(lambda part: part[:each], found))
                advance(min(each, len(directions) - start))
        return jax.tree.map(lambda *chunks: np.concatenate(chunks)[: len(directions)], *parts)

    def neighbours(self, directions: np.ndarray, title: str | None = None) -> Neighbours:
        """The `POOL` nearest points. Fits and predictions ask for as many, so they share one program."""
        return self.query(directions, POOL, title)

    def own_neighbours(self, title: str | None = None) -> Neighbours:
        """`neighbours` of the points themselves."""
        check_not_forked()
        (keys, lists), n_points = self._placed, len(self.points)
        if lists is not None or n_points > EXACT_UP_TO or not pairs_pay(len(keys), POOL + SPARE, self.mesh):
            return self.neighbours(self.points, title)  # in chunks, which can report progress
        with bar(title):
            found = quick_jit(own_nearest, ("k", "tile"), None, keys.size)(keys, n_points, POOL, self.tile)
            return jax.tree.map(lambda each: each[:n_points], fetch(found))

    def _threads(self, n_queries: int) -> int:
        """XLA's `top_k` uses one core of a CPU, so chunks run side by side. A mesh needs them in order."""
        if self.mesh is not None or not on_cpu(None):
            return 1
        return max(min(os.cpu_count() or 1, _MOST_THREADS, n_queries // _PER_THREAD), 1)


def vote(found: Neighbours, shares: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Interpolate the fitted shares, where `rows` gives each point's row of `shares`.

    A neighbour's weight is its chord to the power −6, so a text that is at a fitted point takes that
    point's shares.
    """
    ids, chords = np.asarray(found.ids[:, :_VOTERS]), np.asarray(found.chords[:, :_VOTERS], np.float64)
    weights = np.where(chords <= 2.001, np.maximum(chords, SAME) ** -6, 0)
    weights[chords[:, 0] <= SAME, 1:] = 0
    weights = (weights / weights.sum(1, keepdims=True)).astype(np.float32)
    total = np.zeros((len(ids), shares.shape[1]), np.float32)
    for voter in range(ids.shape[1]):
        total += weights[:, voter, None] * shares[rows[ids[:, voter]]]
    return total
