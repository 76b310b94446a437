"""Approximate neighbours: an inverted file, of which a query searches only the lists of keys near it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.sharding import Mesh

from topic_core.kernels.blocks import Lists, ceil_div, label_sums, lists_by, map_rows
from topic_core.kernels.mesh import SPLIT, WHOLE, sharded
from topic_core.kernels.neighbours import (
    NONE,
    Neighbours,
    Shortlist,
    Tile,
    cosines,
    decide,
    empty_shortlist,
    improve,
    shortlist,
    tile_cosines,
    unit,
)

_LLOYD_STEPS = 8
_SAMPLED = 64  # keys for each list
_IN_FULL = 4  # lists
_BUCKETS = 16  # for each of the other lists
_SCALE, _TURNS = 2.0**20, 256  # a cosine and a turn share an int32


class InvertedLists(NamedTuple):
    centres: Any  # (lists, d) unit vectors
    list_of_key: Any  # (keys,) each key's list; the number of lists for padding


@partial(jax.jit, static_argnames="n_lists")
def build_lists(keys: Array, n_lists: int) -> InvertedLists:
    """Spherical k-means on the first rows, and from the very first, so with no randomness."""
    sample = keys[: _SAMPLED * n_lists]

    def nearest_centre(points: Array, centres: Array) -> Array:
        # Any near centre will do, so ties need none of `nearest`'s care.
        return map_rows(lambda rows: cosines(points[rows], centres).argmax(1), len(points), len(points), 1024)

    def move(_: Array, centres: Array) -> Array:
        sums = label_sums(sample, nearest_centre(sample, centres), n_lists)
        return jnp.where(sums.any(1, keepdims=True), unit(sums), centres)

    centres = lax.fori_loop(0, _LLOYD_STEPS, move, sample[:n_lists])
    return InvertedLists(centres, nearest_centre(keys, centres).astype(jnp.int32))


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


def _visit(
    queries: Array, keys: Array, members: Lists, probed: Array, update: Any, places: int, tile: Tile
) -> Callable[[Array], Shortlist]:
    """Search a list at a time, for all the queries that probe it. The result gives some rows' finds."""
    n_lists, n_probes = len(members.sizes), probed.shape[1]
    probers = lists_by(probed.ravel(), n_lists)

    def visit_list(chosen: Array, found: Shortlist) -> Shortlist:
        start, stop = members.starts[chosen], members.starts[chosen] + members.sizes[chosen]

        def visit(number: Array, found: Shortlist) -> Shortlist:
            # A list's last block runs into the next list's rows, which that list then writes again.
            first = probers.starts[chosen] + number * tile.queries
            block = queries[probers.members[first + jnp.arange(tile.queries)] // n_probes]
            best = update(
                empty_shortlist(tile.queries, places), block, keys, start, stop, tile.keys, members.members
            )
            return jax.tree.map(
                partial(lax.dynamic_update_slice_in_dim, start_index=first, axis=0), found, best
            )

        return lax.fori_loop(0, ceil_div(probers.sizes[chosen], tile.queries), visit, found)

    found = lax.fori_loop(0, n_lists, visit_list, empty_shortlist(probed.size + tile.queries, places))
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


@partial(jax.jit, static_argnames=("k", "probes", "tile", "mesh"))
def nearest_in_lists(
    queries: Array,
    keys: Array,
    lists: InvertedLists,
    k: int,
    probes: int,
    *,
    tile: Tile = Tile(256, 128),
    mesh: Mesh | None = None,
) -> Neighbours:
    """Like `nearest`, among the keys in each query's `probes` nearest lists.

    The nearest few lists are searched in full. The others hold few neighbours each, so they are skimmed,
    which loses one only where two meet in a bucket. A query's neighbours do not depend on the other queries.
    """

    def search(queries: Array, keys: Array, lists: InvertedLists) -> Neighbours:
        n_lists, n_queries = len(lists.centres), len(queries)
        whole = jnp.pad(queries, ((0, max(tile.queries - n_queries, 0)), (0, 0)))  # any batch rounds alike
        near = shortlist(whole, lists.centres, n_queries, n_lists, probes, Tile(tile.queries))
        probed = jnp.where((near.cosines > NONE) & whole.any(1)[:, None], near.ids, n_lists)[:n_queries]
        members = lists_by(lists.list_of_key, n_lists)
        visit = partial(_visit, queries, keys, members)
        finds = [visit(probed[:, :_IN_FULL], improve, k + 2, Tile(ceil_div(tile.queries, 2), 4 * tile.keys))]
        if probes > _IN_FULL:
            finds.append(visit(probed[:, _IN_FULL:], _skim, min(_BUCKETS, len(keys)), tile))

        def best(rows: Array) -> Shortlist:
            every = jax.tree.map(lambda *parts: jnp.hstack(parts), *(of_rows(rows) for of_rows in finds))
            top, at = lax.top_k(every.cosines, k + 2)
            return Shortlist(members.members[jnp.take_along_axis(every.ids, at, 1)], top)

        return decide(queries, keys, map_rows(best, n_queries, n_queries), k)[0]

    return sharded(search, mesh, (SPLIT, WHOLE, WHOLE), SPLIT)(queries, keys, lists)
