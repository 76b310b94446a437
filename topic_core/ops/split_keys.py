"""Search among keys that are split over a mesh. Each device searches its own for all the queries."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.sharding import Mesh

from topic_core.ops.blocks import map_rows
from topic_core.ops.mesh import AXIS, SPLIT, gather, sharded
from topic_core.ops.neighbours import (
    FAR,
    MARGIN,
    NONE,
    Neighbours,
    Shortlist,
    Tile,
    chord,
    decided_at_once,
    level_ties,
    nearest,
)


def _pooled(finds: Any) -> Any:
    """From (queries, k) finds among a device's keys to (its queries, devices · k) among all the keys."""
    return lax.all_to_all(finds, AXIS, 0, 1, tiled=True)


def _shortest(ids: Array, chords: Array, k: int) -> Neighbours:
    levelled = level_ties(chords, jnp.sort(chords)[:, k - 1, None])
    _, ids, chords = lax.sort((levelled, jnp.maximum(ids, 0), chords), num_keys=2)
    return Neighbours(ids[:, :k], chords[:, :k])


def decide_together(
    queries: Array, keys: Array, ids: Array, listed: Shortlist, precedence: Array, k: int
) -> Neighbours:
    """Inside `sharded`: `decide` on the shortlist that one device with all the keys would have drawn up.

    Of two keys with equal cosines, that shortlist takes the one whose `precedence` is lower.
    """
    n_queries, places = listed.ids.shape
    chords = map_rows(
        lambda rows: chord(queries[rows, None], keys[listed.ids[rows]]),
        n_queries,
        n_queries,
        decided_at_once(keys.shape[1]),
    )
    pool = lax.sort(_pooled((-listed.cosines, precedence, ids[listed.ids], chords)), num_keys=2)
    negated, _, found, chords = (part[:, :places] for part in pool)
    wanted = (-negated >= -negated[:, k - 1, None] - MARGIN) & (-negated > NONE)
    return _shortest(found, jnp.where(wanted, chords, FAR), k)


@partial(jax.jit, static_argnames=("k", "tile", "mesh"))
def nearest_in_parts(
    queries: Array, keys: Array, ids: Array, k: int, *, tile: Tile, mesh: Mesh
) -> Neighbours:
    """Like `nearest`. `ids` numbers the keys in rising order, with −1 for the padding that ends a part."""

    def search(queries: Array, keys: Array, ids: Array) -> Neighbours:
        found = nearest(gather(queries, mesh), keys, k, (ids >= 0).sum(), tile=tile)
        pooled_ids, chords = _pooled((ids[found.ids], found.chords))
        return _shortest(pooled_ids, chords, k)

    return sharded(search, mesh, SPLIT, SPLIT)(queries, keys, ids)
