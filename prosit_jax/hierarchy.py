"""The refined method's ladder: small clusters that merge in rounds, and where to cut the tree they make."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from prosit_jax.evidence import relabel
from topic_core.ops.blocks import label_sums, power_of_two
from topic_core.ops.compiling import compiled
from topic_core.ops.fixed_point import group_sizes, group_sums
from topic_core.ops.merging import Merges, cut, merge_tree
from topic_core.ops.neighbours import cosines, most_alike, normalised
from topic_core.ops.rows import by_rows, on_every_device

_POWER = 0.15  # near a logarithm, but a fall between two tiny losses counts for little
_FOR_FINER = 0.1  # a power of the number of topics; at 0.2 a few clear topics can lose to hundreds
_LEAST_POINTS = 6  # for each topic that is chosen
_REGROUPINGS = 2


class Hierarchy(NamedTuple):
    """Small clusters of points, and their merges. Each round of merges is a rung of the ladder."""

    clusters: Array  # (points,) each point's cluster; the capacity for padding
    n_clusters: Array
    sizes: Array  # (clusters,)
    sums: Array  # (clusters, d) of the smoothed vectors
    own_sums: Array  # of the points' own vectors
    merges: Merges


def clusters_for(max_topics: int) -> int:
    """The small clusters that leave room for this many topics. Up to 256 topics, all get the same tree."""
    return 6 * power_of_two(max_topics, 256)


@compiled("max_clusters")
def ladder(
    vectors: Array, smoothed: Array, n_points: ArrayLike, *, max_clusters: int = clusters_for(1)
) -> Hierarchy:
    """Gather the points in small clusters, and merge those in rounds until one is left.

    Each point joins the nearest of the first `max_clusters` points. Then, as in `merge_tree`, all clusters
    that lose least with each other merge at once, by the sums of their smoothed vectors.

    Args:
        vectors: (points, d) unit vectors, of which any first part is a fair sample.
        smoothed: The same, from `smooth`.
        n_points: The points that are not padding, traced.
        max_clusters: Static.

    Returns:
        A `Hierarchy`, whose `merges` can be `cut` at any number of groups.

    Example:
        >>> tree = prosit_jax.ladder(points, prosit_jax.smooth(points, graph), 40)
        >>> prosit_jax.cut(tree.merges, tree.n_clusters, 2)[tree.clusters].tolist() == themes.tolist()
        True
    """
    vectors, smoothed = (lax.stop_gradient(each).astype(jnp.float32) for each in (vectors, smoothed))
    points, capacity = jnp.arange(len(vectors), dtype=jnp.int32), min(max_clusters, len(vectors))
    centres, n_clusters = vectors[:capacity], jnp.minimum(n_points, capacity).astype(jnp.int32)
    nearest = by_rows(most_alike, vectors, whole=(centres,))
    clusters = jnp.where(points < n_points, jnp.where(points < capacity, points, nearest), capacity)
    sums, own_sums = (group_sums(each, clusters, capacity) for each in (smoothed, vectors))
    merges = on_every_device(merge_tree, sums, n_clusters)
    return Hierarchy(clusters, n_clusters, group_sizes(clusters, capacity), sums, own_sums, merges)


def clearest_level(losses: Array, n_clusters: Array, least: Array, most: Array, max_topics: int) -> Array:
    """The number of topics that persists longest: merges just above it are dear, and those just below cheap.

    The merge from k clusters to k − 1 has the height (k · loss)^0.15. A number K scores the mean height of
    the merges that follow it, less that of the merges before it. Both means are over a factor of e in k,
    with weights that fall to zero across it. So a few broad topics and many fine ones compete as equals.

    A peak is a K that none within a factor of √e outscores. The peak with the best score · K^0.1 wins, so a
    finer level is taken if it is nearly as clear as a broader one.
    """
    before = (n_clusters - jnp.arange(len(losses))).astype(jnp.float32)  # the clusters before each merge
    is_merge, before = before > 1, jnp.maximum(before, 1)
    heights = (before * losses) ** _POWER
    candidates = jnp.arange(1, min(len(losses) // 2, max_topics) + 1, dtype=jnp.int32)
    logs = jnp.log(candidates.astype(jnp.float32))
    offsets = jnp.log(before - 0.5) - logs[:, None]
    weights = jnp.where(is_merge, jnp.maximum(1 - jnp.abs(offsets), 0) / before, 0)

    def mean_height(side: Array) -> Array:
        return (side * weights * heights).sum(1) / jnp.maximum((side * weights).sum(1), 1e-30)

    gaps = mean_height(offsets < 0) - mean_height(offsets > 0)
    allowed = (candidates >= least) & (candidates <= most)
    is_rival = allowed & (jnp.abs(logs - logs[:, None]) < 0.5)
    is_peak = allowed & (gaps >= jnp.where(is_rival, gaps, -jnp.inf).max(1))
    best = candidates[jnp.where(is_peak, gaps * jnp.exp(_FOR_FINER * logs), -jnp.inf).argmax()]
    return jnp.where(allowed.any(), best, jnp.minimum(least, n_clusters)).astype(jnp.int32)


def tightness_by_level(tree: Hierarchy) -> Array:
    """At place K, the points' mean tightness where the tree is cut at K topics.

    A topic's tightness is the root of the mean cosine between its points, which follows from their sum.
    """

    def total(clusters: Array) -> Array:
        sums, size = clusters[:, :-1], clusters[:, -1]
        return size * jnp.sqrt(jnp.maximum((sums**2).sum(-1) - size, 0) / jnp.maximum(size * (size - 1), 1))

    def merge(clusters: Array, pair: tuple[Array, Array]) -> tuple[Array, Array]:
        """A cluster's size follows its sum, as one more column."""
        clusters = clusters.at[pair[0]].set(clusters[pair[0]] + clusters[pair[1]])
        return clusters, clusters[jnp.stack(pair)]

    start = jnp.column_stack([tree.own_sums, tree.sizes.astype(jnp.float32)])
    joined, absorbed = lax.scan(merge, start, tree.merges[:2])[1].swapaxes(0, 1)
    changes = total(joined) - total(joined - absorbed) - total(absorbed)
    totals = jnp.append(total(start).sum(), changes).cumsum()
    return totals[jnp.maximum(tree.n_clusters - jnp.arange(len(totals)), 0)] / tree.sizes.sum()


@compiled("max_topics", is_brief=True)
def choose_n_topics(tree: Hierarchy, least: ArrayLike, tightness: ArrayLike, max_topics: int) -> Array:
    """The clearest level, or a finer one if that is vague.

    A level is vague if its topics have less than `tightness` of the tightness that 1.5√n topics have.
    """
    n_points = tree.sizes.sum()
    most = jnp.minimum(max_topics, jnp.minimum(n_points // _LEAST_POINTS, tree.n_clusters // 2))
    clearest = clearest_level(tree.merges.losses, tree.n_clusters, jnp.int32(least), most, max_topics)
    by_level = tightness_by_level(tree)
    finest = jnp.minimum(jnp.int32(1.5 * jnp.sqrt(n_points)), tree.n_clusters // 2)
    levels = jnp.arange(len(by_level), dtype=jnp.int32)
    suffices = (by_level >= tightness * by_level[finest]) | (levels >= jnp.minimum(most, finest))
    return (suffices & (levels >= clearest)).argmax().astype(jnp.int32)


@compiled("max_topics", is_brief=True)
def first_topics(tree: Hierarchy, n_topics: Array, max_topics: int) -> Array:
    """Each point's topic by the merges, and `max_topics` for padding.

    A merge is never undone, so a cluster may be left in a group that has grown away from it. Each therefore
    moves to its nearest group, which makes the topics far more alike from one sample of texts to the next.
    """

    def of_clusters(sums: Array, merges: Merges, n_clusters: Array, n_topics: Array) -> Array:
        def regroup(_: Array, groups: Array) -> Array:
            found = cosines(normalised(sums), normalised(label_sums(sums, groups, max_topics)))
            best = jnp.where(jnp.arange(max_topics) < n_topics, found, -jnp.inf).argmax(1)
            return relabel(groups, best, max_topics, 1)

        groups = jnp.where(jnp.arange(len(sums)) < n_clusters, cut(merges, n_clusters, n_topics), max_topics)
        return lax.fori_loop(0, _REGROUPINGS, regroup, groups)

    groups = on_every_device(of_clusters, tree.sums, tree.merges, tree.n_clusters, n_topics)
    return groups.at[tree.clusters].get(mode="fill", fill_value=max_topics)
