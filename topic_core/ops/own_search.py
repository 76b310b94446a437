"""Points searched among themselves, exactly or only among those that lie near them."""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import sequential_vmap

from topic_core.ops.blocks import ceil_div, stable_order
from topic_core.ops.inverted_lists import SAMPLED, find_centres, nearest_centres
from topic_core.ops.neighbours import NONE, Shortlist, cosines, empty_shortlist, improve, tile_for
from topic_core.ops.rows import by_rows, on_every_device

_RUN = 128  # points of one list, or of two, that are searched together
_RUNS_SEARCHED = 128
_LIST_SIZE = 256
_SHARPNESS = 15.0  # turns a point's cosines with the lists' centres into its votes for them


def among_all(points: Array, n_points: Any, k: int) -> Shortlist:
    tile = tile_for(None)

    def of_block(block: Array, points: Array, n_points: Array) -> Shortlist:
        return improve(empty_shortlist(len(block), k), block, points, 0, n_points, tile.keys)

    return by_rows(of_block, points, whole=(points, n_points), block=tile.queries)


def _of_run(rows: Array, runs: Array, lists: Array, points: Array, centres: Array, k: int) -> Shortlist:
    """Search the runs whose lists this run's points vote for. `lists` is (runs, _RUN), as `runs` is."""
    queries, is_own = points[rows], runs[:, 0] == rows[0]
    odds = jnp.exp(_SHARPNESS * cosines(centres, queries))
    votes = cosines(odds, 1 / odds.sum(0, keepdims=True))[:, 0]
    sampled = lists[:, :: _RUN // 4 - 1]  # the lists of five points stand for a run's
    scores = votes.at[sampled].get(mode="fill", fill_value=0).sum(1)
    chosen = lax.top_k(jnp.where(is_own, jnp.inf, scores), min(_RUNS_SEARCHED, len(runs)))[1]
    keys = runs[jnp.sort(chosen)].ravel()  # padding comes last
    n_keys = (lists[chosen] < len(centres)).sum()
    found = improve(empty_shortlist(len(rows), k), queries, points[keys], 0, n_keys, len(keys))
    return found._replace(ids=jnp.where(found.cosines > NONE, keys[found.ids], 0))


def among_near(points: Array, n_points: Any, k: int) -> Shortlist:
    """Approximate. Any first part of the points must be a fair sample.

    The points are sorted into k-means lists, and cut into runs. A run's points have much the same neighbours,
    so one product serves them all.
    """
    size = len(points) // 512 * 512 or len(points)  # the same on any number of devices
    n_lists = min(ceil_div(size, _LIST_SIZE), 4 * math.isqrt(size))

    @sequential_vmap  # in lockstep, every loop would copy its whole carry at each step
    def search(points: Array, n_points: Array) -> Shortlist:
        centres = on_every_device(partial(find_centres, n_lists=n_lists), points[: SAMPLED * n_lists])
        lists = jnp.where(jnp.arange(len(points)) < n_points, nearest_centres(points, centres), n_lists)
        lists = jnp.pad(lists, (0, -len(points) % _RUN), constant_values=n_lists)
        order = stable_order(lists, n_lists)
        whole = order.reshape(-1, _RUN), lists[order].reshape(-1, _RUN), points, centres
        found = by_rows(partial(_of_run, k=k), order, whole=whole, block=_RUN)
        return jax.tree.map(lambda each: jnp.zeros_like(each).at[order].set(each)[: len(points)], found)

    return search(points, jnp.asarray(n_points, jnp.int32))
