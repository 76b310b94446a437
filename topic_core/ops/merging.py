"""A hierarchy of clusters, from rounds in which all mutual nearest clusters merge at once."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from topic_core.ops.blocks import map_rows, rows_at_once, true_first
from topic_core.ops.compiling import compiled
from topic_core.ops.neighbours import cosines, highest, normalised


class Merges(NamedTuple):
    """Merge i moves cluster `absorbed[i]` into cluster `kept[i]`, which has the lower number."""

    kept: Array
    absorbed: Array
    losses: Array  # raised to those of the merges that made the two clusters, so they never fall
    rounds: Array  # from 1, and 0 for padding
    cosines: Array  # between the two clusters


class _Forest(NamedTuple):
    sums: Array
    is_alive: Array
    merges: Merges  # at the place of the absorbed cluster
    heights: Array  # the loss of the merge that made each cluster
    round: Array


def _loss(a: Array, b: Array, squared_chords: Array) -> Array:
    """‖a‖ + ‖b‖ − ‖a + b‖ from the two lengths, in a form that has no cancellation."""
    spread = a * b * squared_chords
    return spread / jnp.maximum(a + b + jnp.sqrt(jnp.maximum((a + b) ** 2 - spread, 0)), 1e-30)


def _partners(sums: Array, is_alive: Array) -> tuple[Array, Array, Array]:
    """For each cluster the one with which it loses least, that loss, and their cosine."""
    directions, lengths, size = normalised(sums), jnp.linalg.norm(sums, axis=1), len(sums)
    living, n_living = true_first(is_alive)

    def of_block(places: Array) -> Array:
        rows = living[places]
        is_other = is_alive[:, None] & (jnp.arange(size)[:, None] != rows)
        rough = _loss(lengths[:, None], lengths[rows], 2 - 2 * cosines(directions, directions[rows]))
        return highest(jnp.where(is_other, -rough, -jnp.inf), 0)

    partners = map_rows(of_block, n_living, size, rows_at_once(None) // 8)[jnp.cumsum(is_alive) - 1]
    squared_chords = ((directions - directions[partners]) ** 2).sum(1)  # a product rounds small losses away
    losses = _loss(lengths, lengths[partners], squared_chords)
    return partners, jnp.where(is_alive, losses, jnp.inf), 1 - squared_chords / 2


def _merge_round(forest: _Forest) -> _Forest:
    clusters, number = jnp.arange(len(forest.sums), dtype=jnp.int32), forest.round + 1
    partners, losses, alike = _partners(forest.sums, forest.is_alive)
    cheapest = losses.argmin().astype(jnp.int32)
    partners = partners.at[partners[cheapest]].set(cheapest)  # so that no tie can leave a round idle
    is_paired = forest.is_alive & (partners[partners] == clusters)
    is_kept, is_absorbed = is_paired & (clusters < partners), is_paired & (clusters > partners)
    own_heights = jnp.maximum(losses, forest.heights)
    heights = jnp.maximum(own_heights, own_heights[partners])
    new = Merges(partners, clusters, heights, number, alike)
    return _Forest(
        jnp.where(is_kept[:, None], forest.sums + forest.sums[partners], forest.sums),
        forest.is_alive & ~is_absorbed,
        jax.tree.map(lambda made, old: jnp.where(is_absorbed, made, old), new, forest.merges),
        jnp.where(is_kept, heights, forest.heights),
        number,
    )


@compiled()
def merge_tree(sums: Array, n_clusters: Any) -> Merges:
    """Merge clusters in rounds until one is left.

    In each round, every cluster a chooses the cluster b with the least loss ‖a‖ + ‖b‖ − ‖a + b‖, and all
    pairs that choose each other merge.

    Args:
        sums: (clusters, d), each the sum of a cluster's unit vectors.
        n_clusters: The rows that are not padding, traced.

    Returns:
        The `n_clusters` − 1 merges by rising loss, as `kept`, `absorbed`, `losses`, `rounds` and `cosines`.

    Example:
        >>> merges = prosit_jax.merge_tree(np.array([[1, 0], [0, 1], [1, 0.1]]), 3)
        >>> int(merges.kept[0]), int(merges.absorbed[0])
        (0, 2)
    """
    size = len(sums)
    nobody, nothing = jnp.zeros(size, jnp.int32), jnp.zeros(size, jnp.float32)
    no_merges = Merges(nobody, nobody, nothing, nobody, nothing)
    start = _Forest(sums.astype(jnp.float32), jnp.arange(size) < n_clusters, no_merges, nothing, jnp.int32(0))

    def goes_on(forest: _Forest) -> Array:
        return (forest.is_alive.sum() > 1) & (forest.round < size)  # the bound stops sums that hold NaN

    merges = lax.while_loop(goes_on, _merge_round, start).merges
    order = jnp.lexsort((merges.rounds, jnp.where(merges.rounds > 0, merges.losses, jnp.inf)))
    return jax.tree.map(lambda each: each[order], merges)


@compiled()
def cut(merges: Merges, n_clusters: Any, n_left: Any) -> Array:
    """Make the cheapest merges of a tree, until `n_left` groups remain.

    Args:
        merges: From `merge_tree`.
        n_clusters: As given to it.
        n_left: Traced.

    Returns:
        Each cluster's group, from 0.

    Example:
        >>> prosit_jax.cut(prosit_jax.merge_tree(points, 40), 40, 2).tolist() == themes.tolist()
        True
    """
    clusters = jnp.arange(len(merges.kept), dtype=jnp.int32)
    absorbed = jnp.where(clusters < n_clusters - n_left, merges.absorbed, len(clusters))
    parents = clusters.at[absorbed].set(jnp.asarray(merges.kept, jnp.int32), mode="drop")
    groups = lax.fori_loop(0, len(clusters).bit_length(), lambda _, above: above[above], parents)
    return (jnp.cumsum(groups == clusters, dtype=jnp.int32) - 1)[groups]
