"""The hierarchy: merge the pair of clusters that loses least, until one is left."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from topic_core.kernels.neighbours import unit


class Merges(NamedTuple):
    """Step i moves cluster `absorbed[i]` into cluster `kept[i]`, which has the lower number."""

    kept: Array
    absorbed: Array
    losses: Array


class _Forest(NamedTuple):
    directions: Array
    lengths: Array
    alive: Array
    least: Array  # each cluster's least loss, or a lower bound where its partner is stale
    partners: Array
    stale: Array


def _losses(forest: _Forest, cluster: Array) -> Array:
    """‖a‖ + ‖b‖ − ‖a + b‖ against every cluster, in a form that has no cancellation."""
    a, b = forest.lengths[cluster], forest.lengths
    spread = a * b * ((forest.directions - forest.directions[cluster]) ** 2).sum(1)
    losses = spread / jnp.maximum(a + b + jnp.sqrt(jnp.maximum((a + b) ** 2 - spread, 0)), 1e-30)
    return jnp.where(forest.alive & (jnp.arange(len(b)) != cluster), losses, jnp.inf)


def _refresh(forest: _Forest, cluster: Array) -> _Forest:
    losses = _losses(forest, cluster)
    nearer, cluster = losses < forest.least, cluster.astype(jnp.int32)
    return forest._replace(
        least=jnp.minimum(forest.least, losses).at[cluster].set(losses.min()),
        partners=jnp.where(nearer, cluster, forest.partners)
        .at[cluster]
        .set(losses.argmin().astype(jnp.int32)),
        stale=(forest.stale & ~nearer).at[cluster].set(False),
    )


@jax.jit
def merge_tree(sums: Array, n_clusters: Any) -> Merges:
    """Merge the pair of clusters with the least loss ‖a‖ + ‖b‖ − ‖a + b‖, until one cluster is left.

    Args:
        sums: (clusters, d), each the sum of a cluster's unit vectors.
        n_clusters: The rows that are not padding, traced.

    Returns:
        The `n_clusters` − 1 merges in order, as the arrays `kept`, `absorbed` and `losses`.

    Example:
        >>> merges = prosit_jax.merge_tree(np.array([[1, 0], [0, 1], [1, 0.1]]), 3)
        >>> int(merges.kept[0]), int(merges.absorbed[0])
        (0, 2)
    """
    sums, size = sums.astype(jnp.float32), len(sums)
    alive = jnp.arange(size) < n_clusters

    def merge(number: Array, carry: tuple[_Forest, Merges]) -> tuple[_Forest, Merges]:
        forest, merges = carry
        forest = lax.while_loop(
            lambda forest: forest.stale[forest.least.argmin()],
            lambda forest: _refresh(forest, forest.least.argmin()),
            forest,
        )
        one = forest.least.argmin().astype(jnp.int32)
        a, b = jnp.minimum(one, forest.partners[one]), jnp.maximum(one, forest.partners[one])
        merges = Merges(
            *(log.at[number].set(x) for log, x in zip(merges, (a, b, forest.least[one]), strict=True))
        )
        total = forest.lengths[a] * forest.directions[a] + forest.lengths[b] * forest.directions[b]
        forest = _Forest(
            forest.directions.at[a].set(unit(total)),
            forest.lengths.at[a].set(jnp.linalg.norm(total)),
            forest.alive.at[b].set(False),
            forest.least.at[b].set(jnp.inf),
            forest.partners,
            forest.stale | (forest.partners == a) | (forest.partners == b),
        )
        return _refresh(forest, a), merges

    nobody, nothing = jnp.zeros(size, jnp.int32), jnp.zeros(size, jnp.float32)
    forest = _Forest(
        unit(sums), jnp.linalg.norm(sums, axis=1), alive, jnp.where(alive, nothing, jnp.inf), nobody, alive
    )
    return lax.fori_loop(0, n_clusters - 1, merge, (forest, Merges(nobody, nobody, nothing)))[1]


@jax.jit
def cut(merges: Merges, n_clusters: Any, n_left: Any) -> Array:
    """Make the first merges of a tree, until `n_left` groups remain.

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
    clusters = jnp.arange(len(merges.kept))

    def merge(number: Array, groups: Array) -> Array:
        return jnp.where(groups == merges.absorbed[number], merges.kept[number], groups)

    groups = lax.fori_loop(0, n_clusters - n_left, merge, clusters)
    return (jnp.cumsum(groups == clusters) - 1)[groups]
