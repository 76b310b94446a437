"""Approximate neighbours: an inverted file, of which a query searches only the lists of keys near it."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.sharding import Mesh

from topic_core.ops.blocks import Lists, ceil_div, lists_by, map_rows
from topic_core.ops.fixed_point import group_sums
from topic_core.ops.mesh import SPLIT, WHOLE, gather, on_cpu, sharded
from topic_core.ops.neighbours import (
    NONE,
    Neighbours,
    Shortlist,
    Tile,
    decide,
    empty_shortlist,
    improve,
    most_alike,
    shortlist,
    tile_cosines,
    unit,
)
from topic_core.ops.rows import by_rows
from topic_core.ops.split_keys import decide_together

SEARCHES = ("auto", "exact", "approximate")
EXACT_UP_TO = 30_000  # distinct vectors on a CPU; an accelerator takes twenty times as many
PROBES = 32
SAMPLED = 64  # keys for each list, from which the centres are found
_LIST_SIZE = 384
_LLOYD_STEPS = 8
_IN_FULL = 8  # one list in so many is searched in full
_BUCKETS = 16  # for each of the other lists
_SCALE, _TURNS = 2.0**20, 256  # a cosine and a turn share an int32


class InvertedLists(NamedTuple):
    centres: Any  # (lists, d) unit vectors
    list_of_key: Any  # (keys,) each key's list; the number of lists for padding


def exact_limit(mesh: Mesh | None) -> int:
    return EXACT_UP_TO * (1 if on_cpu(mesh) else 20)


def is_approximate(neighbours: str, n_points: int, mesh: Mesh | None) -> bool:
    """What the option `neighbours` means for a default method."""
    return neighbours == "approximate" or (neighbours == "auto" and n_points > exact_limit(mesh))


def n_lists_for(n_keys: int) -> int:
    """Lists grow with √n once there would be more lists than keys in one."""
    return min(ceil_div(n_keys, _LIST_SIZE), 2 * math.isqrt(n_keys))


def queries_at_once(n_lists: int) -> int:
    """Enough to fill each list's blocks."""
    return min(max(32 * n_lists, 1 << 14), 1 << 16)


def tiling(tile: Tile, mesh: Mesh | None) -> dict[str, Any]:
    """The arguments of `nearest_in_lists` that suit the devices, from the exact search's tile."""
    width, at_once = (128, 1) if on_cpu(mesh) else (512, ceil_div(tile.queries, 128))
    return {"tile": Tile(256, width), "at_once": at_once}


@jax.jit
def nearest_centres(points: Array, centres: Array) -> Array:
    return by_rows(most_alike, points, whole=(centres,))


@partial(jax.jit, static_argnames="n_lists")
def find_centres(sample: Array, n_lists: int) -> Array:
    """Spherical k-means that starts from the first rows, so with no randomness."""

    def move(_: Array, centres: Array) -> Array:
        sums = group_sums(sample, nearest_centres(sample, centres), n_lists)
        return jnp.where(sums.any(1, keepdims=True), unit(sums), centres)

    return lax.fori_loop(0, _LLOYD_STEPS, move, sample[:n_lists])


def _skim(
    best: Shortlist, queries: Array, keys: Array, start: Array, stop: Array, width: int, order: Array
) -> Shortlist:
    """Approximate top-k: deal the keys into buckets, and keep each bucket's maximum."""
    places = best.ids.shape[1]
    turns = min(width, len(keys)) // places

    def visit(number: Array, best: Shortlist) -> Shortlist:
        width = turns * places
        first, found = tile_cosines(queries, keys, start + number * width, stop, width, order)
        # With a key's turn in the low bits of its cosine, one max finds both.
        packed = (found.reshape(-1, turns, places) * _SCALE).astype(jnp.int32) * _TURNS
        top = (packed + jnp.arange(turns, dtype=jnp.int32)[:, None]).max(1)
        ids = first + top % _TURNS * places + jnp.arange(places, dtype=jnp.int32)
        new = Shortlist(ids, (top // _TURNS).astype(jnp.float32) / _SCALE)
        return jax.tree.map(partial(jnp.where, new.cosines > best.cosines), new, best)

    return lax.fori_loop(0, ceil_div(stop - start, turns * places), visit, best)


_Search = Callable[[Array, Array], Shortlist]  # a list, for the block of its probers that starts at a place


def _list_by_list(search: _Search, probers: Lists, block: int, found: Shortlist) -> Shortlist:
    def visit_list(chosen: Array, found: Shortlist) -> Shortlist:
        def visit(number: Array, found: Shortlist) -> Shortlist:
            # A list's last block runs into the next list's rows, which that list then writes again.
            first = probers.starts[chosen] + number * block
            write = partial(lax.dynamic_update_slice_in_dim, start_index=first, axis=0)
            return jax.tree.map(write, found, search(chosen, first))

        return lax.fori_loop(0, ceil_div(probers.sizes[chosen], block), visit, found)

    return lax.fori_loop(0, len(probers.sizes), visit_list, found)


def _side_by_side(search: _Search, probers: Lists, block: int, found: Shortlist, at_once: int) -> Shortlist:
    """The same finds, from several blocks in each turn. One block is too little work for an accelerator."""
    n_blocks = ceil_div(probers.sizes, block)
    ends = jnp.cumsum(n_blocks)

    def visit(turn: Array, found: Shortlist) -> Shortlist:
        numbers = turn * at_once + jnp.arange(at_once, dtype=jnp.int32)
        chosen = (ends[:-1] <= numbers[:, None]).sum(1, dtype=jnp.int32)
        first = probers.starts[chosen] + (numbers - (ends - n_blocks)[chosen]) * block
        rows = first[:, None] + jnp.arange(block)
        rows = jnp.where(rows < (probers.starts + probers.sizes)[chosen, None], rows, len(found.ids))
        best = jax.vmap(search)(chosen, first)
        return jax.tree.map(lambda whole, part: whole.at[rows].set(part, mode="drop"), found, best)

    return lax.fori_loop(0, ceil_div(ends[-1], at_once), visit, found)


def _visit(
    queries: Array,
    keys: Array,
    members: Lists,
    at_once: int,
    probed: Array,
    update: Any,
    places: int,
    tile: Tile,
) -> Callable[[Array], Shortlist]:
    """Search each list for all the queries that probe it. The result gives some rows' finds."""
    n_lists, n_probes = len(members.sizes), probed.shape[1]
    probers = lists_by(probed.ravel(), n_lists)

    def search(chosen: Array, first: Array) -> Shortlist:
        start, stop = members.starts[chosen], members.starts[chosen] + members.sizes[chosen]
        block = queries[probers.members[first + jnp.arange(tile.queries)] // n_probes]
        best = empty_shortlist(tile.queries, places)
        return update(best, block, keys, start, stop, tile.keys, members.members)

    given = search, probers, tile.queries, empty_shortlist(probed.size + tile.queries, places)
    found = _list_by_list(*given) if at_once == 1 else _side_by_side(*given, at_once)
    turns = (
        jnp.zeros(probed.size, jnp.int32)
        .at[probers.members]
        .set(jnp.arange(probed.size, dtype=jnp.int32))
        .reshape(probed.shape)
    )

    def of_rows(rows: Array) -> Shortlist:
        listed = jnp.where(probed[rows, :, None] < n_lists, found.cosines[turns[rows]], NONE)
        return Shortlist(found.ids[turns[rows]].reshape(len(rows), -1), listed.reshape(len(rows), -1))

    return of_rows


@partial(jax.jit, static_argnames=("k", "probes", "tile", "at_once", "mesh"))
def nearest_in_lists(
    queries: Array,
    keys: Array,
    lists: InvertedLists,
    k: int,
    probes: int,
    ids: Array | None = None,
    *,
    tile: Tile = Tile(256, 128),
    at_once: int = 1,
    mesh: Mesh | None = None,
) -> Neighbours:
    """Like `nearest`, among the keys in each query's `probes` nearest lists.

    The nearest few lists are searched in full. The others hold few neighbours each, so they are skimmed,
    which loses one only where two meet in a bucket. A query's neighbours do not depend on the other queries.

    On a mesh the keys are split, with each list whole on one device, and `ids` gives their numbers.
    `at_once` tiles are multiplied side by side, which changes only the speed.
    """

    def search(queries: Array, keys: Array, lists: InvertedLists, ids: Array) -> Neighbours:
        n_lists, n_own = len(lists.centres), len(queries)
        whole = jnp.pad(queries, ((0, max(tile.queries - n_own, 0)), (0, 0)))  # any batch rounds alike
        near = shortlist(whole, lists.centres, n_own, n_lists, probes, Tile(tile.queries))
        probed = jnp.where((near.cosines > NONE) & whole.any(1)[:, None], near.ids, n_lists)[:n_own]
        (queries, probed), members = gather((queries, probed), mesh), lists_by(lists.list_of_key, n_lists)
        probed = jnp.where(members.sizes[probed] > 0, probed, n_lists)
        visit = partial(_visit, queries, keys, members, at_once)
        n_full = ceil_div(probes, _IN_FULL)
        finds = [visit(probed[:, :n_full], improve, k + 2, Tile(ceil_div(tile.queries, 2), 4 * tile.keys))]
        if probes > n_full:
            finds.append(visit(probed[:, n_full:], _skim, min(_BUCKETS, len(keys)), tile))

        def best(rows: Array) -> tuple[Shortlist, Array]:
            every = jax.tree.map(lambda *parts: jnp.hstack(parts), *(of_rows(rows) for of_rows in finds))
            top, at = lax.top_k(every.cosines, k + 2)
            return Shortlist(members.members[jnp.take_along_axis(every.ids, at, 1)], top), at

        listed, columns = map_rows(best, len(queries), len(queries))
        if mesh is None:
            return decide(queries, keys, listed, k)[0]
        return decide_together(queries, keys, ids, listed, columns, k)

    specs = SPLIT, SPLIT, InvertedLists(WHOLE, SPLIT), SPLIT
    return sharded(search, mesh, specs, SPLIT)(queries, keys, lists, ids)
