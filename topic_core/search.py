"""The fitted documents' vectors, searched from the host: exactly, or by inverted lists if there are many."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh

from topic_core.forking import check_not_forked
from topic_core.ops.blocks import ceil_div, coarse_bucket, padded
from topic_core.ops.compiling import quick_jit
from topic_core.ops.inverted_lists import (
    PROBES,
    SAMPLED,
    InvertedLists,
    exact_limit,
    find_centres,
    n_lists_for,
    nearest_centres,
    nearest_in_lists,
    queries_at_once,
    tiling,
)
from topic_core.ops.mesh import (
    SPLIT,
    device_count,
    device_mesh,
    device_names,
    fetch,
    named_devices,
    on_cpu,
    place,
    place_rows,
    take_padded,
)
from topic_core.ops.neighbours import Neighbours, Tile, nearest
from topic_core.ops.split_keys import nearest_in_parts
from topic_core.progress import bar
from topic_core.vectors import directions_of

SAME = 1e-4  # the chord within which two vectors are one text, encoded twice
_LEAST_QUERIES, _MOST_QUERIES = 1 << 14, 1 << 16
_FEW_KEYS = 4096  # so few are on every device of a mesh
_MOST_THREADS = 8
_PER_THREAD = 2048
_VOTERS = 12
POOL = 32  # the nearest points, a fitted point itself among them, from which voters are chosen


class _Keys(NamedTuple):
    """The points on the devices."""

    vectors: jax.Array
    ids: jax.Array | None
    lists: InvertedLists | None


@dataclass(frozen=True, eq=False)
class Index:
    """Unit vectors in canonical order."""

    points: np.ndarray
    mesh: Mesh | None
    tile: Tile
    is_approximate: bool = False
    known_lists: InvertedLists | None = None  # those of a saved or an extended index

    def __getstate__(self) -> dict[str, Any]:
        """Without the devices and the copies on them."""
        devices = None if self.mesh is None else device_names(self.mesh.devices.flat)
        return {name: value for name, value in vars(self).items() if name != "_placed"} | {"mesh": devices}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, mesh=state["mesh"] and device_mesh(named_devices(state["mesh"])))

    def over(self, centroids: np.ndarray) -> "Index":
        """An exact index of other vectors, on the same devices."""
        return Index(directions_of(centroids, np.arange(len(centroids))), self.mesh, self.tile)

    @cached_property
    def lists(self) -> InvertedLists | None:
        """Those of an approximate index. They are made on first use, so a fit does not pay."""
        if not self.is_approximate or self.known_lists is not None:
            return self.known_lists
        check_not_forked()
        n_lists = n_lists_for(len(self.points))
        centres = fetch(find_centres(self.points[: SAMPLED * n_lists], n_lists))
        size = min(coarse_bucket(len(self.points)), _LEAST_QUERIES)
        chunks = np.split(self.points, range(size, len(self.points), size))
        found = np.concatenate([fetch(nearest_centres(padded(chunk, size), centres)) for chunk in chunks])
        return InvertedLists(centres, found[: len(self.points)])

    def take(self, points: np.ndarray) -> "Index":
        """Some of the points. If they are few, their search is exact."""
        is_approximate = self.is_approximate and len(points) > exact_limit(self.mesh)
        return Index(self.points[points], self.mesh, self.tile, is_approximate)

    def extended(self, directions: np.ndarray) -> "Index":
        """With more points after these. In an approximate index each joins its nearest list."""
        lists = self.lists
        if lists is not None:
            nearest_lists = (directions @ lists.centres.T).argmax(1).astype(np.int32)
            lists = lists._replace(list_of_key=np.concatenate([lists.list_of_key, nearest_lists]))
        return replace(self, points=np.vstack([self.points, directions]), known_lists=lists)

    @property
    def _is_split(self) -> bool:
        return self.mesh is not None and (self.is_approximate or len(self.points) > _FEW_KEYS)

    def _layout(self) -> np.ndarray:
        """The point at each of the keys' places, or −1. On a mesh, a list lies whole on one device."""
        n_points, n_parts = len(self.points), device_count(self.mesh) if self._is_split else 1
        places = np.arange(n_points)
        if self.lists is not None:
            sizes = np.bincount(self.lists.list_of_key)
            places = (sizes.cumsum() - sizes)[self.lists.list_of_key]
        owners = places * n_parts // n_points
        parts = [np.flatnonzero(owners == part).astype(np.int32) for part in range(n_parts)]
        size = 128 if n_points <= 128 else coarse_bucket(max(map(len, parts)))
        return np.concatenate([padded(part, size, -1) for part in parts])

    def _place(self) -> _Keys:
        lists, mesh = self.lists, self.mesh
        if mesh is None and lists is not None and len(self.points) > _FEW_KEYS:
            return _Keys(place(self.points, None), None, place(lists, None))  # unpadded, so a CPU copies none
        ids = self._layout()
        if lists is not None:
            list_of_key = np.where(ids < 0, len(lists.centres), lists.list_of_key[ids]).astype(np.int32)
            lists = InvertedLists(place(lists.centres, mesh), place(list_of_key, mesh, SPLIT))
        if mesh is not None and not self._is_split:
            return _Keys(place(take_padded(self.points, ids), mesh), None, None)
        return _Keys(place_rows(self.points, ids, mesh), place(ids, mesh, SPLIT), lists)

    @cached_property
    def _placed(self) -> _Keys:
        return self._place()

    def _nearest(self, queries: jax.Array, keys: _Keys, k: int) -> Neighbours:
        (vectors, ids, lists), mesh = keys, self.mesh
        if lists is not None:
            return nearest_in_lists(
                queries, vectors, lists, k, PROBES, ids, **tiling(self.tile, mesh), mesh=mesh
            )
        if self._is_split:
            return nearest_in_parts(queries, vectors, ids, k, tile=self.tile, mesh=mesh)
        run = quick_jit(nearest, ("k", "tile", "mesh"), mesh, queries.size)
        return run(queries, vectors, k, len(self.points), tile=self.tile, mesh=mesh)

    @property
    def _most_queries(self) -> int:
        """In one call. Enough to fill each list's blocks, and half that where each device sees them all."""
        if self.lists is None:
            return _LEAST_QUERIES // 2 if self._is_split else _MOST_QUERIES
        enough = queries_at_once(len(self.lists.centres))
        return enough // 2 if self._is_split else enough

    def _search(
        self, keys: _Keys, directions: np.ndarray, order: np.ndarray, k: int, title: str | None
    ) -> Neighbours:
        """The directions take their turns in this order, which changes only the speed."""
        n_queries, n_threads, n_devices = len(order), self._threads(len(order)), device_count(self.mesh)
        n_chunks = n_threads * max(ceil_div(n_queries, n_threads * self._most_queries), 1)
        chunks = np.array_split(order, n_chunks)
        size = n_devices * ceil_div(coarse_bucket(len(chunks[0])), n_devices)
        found: Any = Neighbours._make(np.empty((n_queries, k), kind) for kind in (np.int32, np.float32))

        def search(rows: np.ndarray) -> int:
            queries = place_rows(directions, padded(rows, size, -1), self.mesh)
            for whole, part in zip(found, fetch(self._nearest(queries, keys, k)), strict=True):
                whole[rows] = part[: len(rows)]
            return len(rows)

        with bar(title, n_queries) as advance, ThreadPoolExecutor(n_threads) as pool:
            for count in (pool.map if n_threads > 1 else map)(search, chunks if n_queries else ()):
                advance(count)
        return found

    def query(self, directions: np.ndarray, k: int, title: str | None = None) -> Neighbours:
        """The k nearest points of each unit vector, as NumPy arrays."""
        check_not_forked()
        return self._search(self._placed, directions, np.arange(len(directions)), k, title)

    def neighbours(self, directions: np.ndarray, title: str | None = None) -> Neighbours:
        """The `POOL` nearest points. Fits and predictions ask for as many, so they share one program."""
        return self.query(directions, POOL, title)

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
