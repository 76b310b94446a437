"""Refined ProSiT as one pure function."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_batching import sequential_vmap
from jax.typing import ArrayLike

from prosit_jax.kernels import hierarchy as clustering
from prosit_jax.kernels.descriptors import Presence
from prosit_jax.kernels.hierarchy import Hierarchy
from prosit_jax.kernels.refined import Graph, Refinement, as_arrays, link, project, smooth
from prosit_jax.kernels.settling import settle
from topic_core.errors import InputError
from topic_core.kernels.blocks import numbers_by_size
from topic_core.kernels.neighbours import Neighbours, Tile

ALPHA = 1e-4
MIN_TOPICS = 4
MAX_TOPICS = 200
MAX_GROUP = 16


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Data:
    """What `fit` reads. `prepare` makes it, and its layout may change.

    A point is a distinct vector. Points are in an order that follows their words, of which any first part
    is a fair sample. All arrays are padded.
    """

    points: Any  # (points, d) unit vectors
    n_points: Any
    neighbours: Neighbours  # of each point, itself among them
    overlaps: Any  # the tf-idf cosine of its words with each neighbour's
    presence: Presence  # the words that more than one point holds
    point_of_row: Any  # −1 for an empty row
    row_of_point: Any
    n_rows: int = field(metadata={"static": True})
    n_words: int = field(metadata={"static": True})
    tile: Tile = field(metadata={"static": True})


class Features(NamedTuple):
    """What fits share if they differ only in `n_topics` and in how they settle. Its layout may change."""

    graph: Graph
    vectors: Array
    smoothed: Array
    hierarchy: Hierarchy
    overflow: Array


class Result(NamedTuple):
    """Rows are in the input's order. Topic 0 is the largest, and those from `n_topics` on are padding."""

    labels: Array  # (rows,); −1 for an empty row
    shares: Array  # (rows, max_topics), with the label's the largest; zeros for an empty row
    n_topics: Array  # fewer than were asked for only if there are fewer distinct vectors
    overflow: Array  # if set, the result is void; `fit` lists the causes


def _between_points(graph: Graph, data: Data) -> tuple[Graph, Array]:
    """A caller's links between rows, and whether any is invalid. Copies of a text get the links of one."""
    ids, weights = jnp.asarray(graph.ids), jnp.asarray(graph.weights, jnp.float32)
    if ids.ndim != 2 or ids.shape != weights.shape or len(ids) != data.n_rows or not ids.size:
        raise InputError(f"graph must be two ({data.n_rows}, k) arrays, not {ids.shape} and {weights.shape}.")
    invalid = ~jnp.isfinite(weights) | (weights < 0) | ((weights > 0) & ((ids < 0) | (ids >= data.n_rows)))
    points, targets = jnp.arange(len(data.points))[:, None], data.point_of_row[ids[data.row_of_point]]
    used = (points < data.n_points) & (targets >= 0) & (targets != points)
    return Graph(jnp.maximum(targets, 0), jnp.where(used, weights[data.row_of_point], 0)), invalid.any()


@partial(jax.jit, static_argnames=("max_topics", "max_group"))
def extract_features(
    data: Data,
    refinement: Refinement = Refinement(),
    *,
    alpha: ArrayLike = ALPHA,
    min_topics: ArrayLike = MIN_TOPICS,
    graph: Graph | None = None,
    max_topics: int = MAX_TOPICS,
    max_group: int = MAX_GROUP,
) -> Features:
    """The first half of `fit`: the links, the smoothed vectors, the ladder and the merges.

    `jax.vmap` shares this work by itself. Call it to share the work between separate calls of `fit`.

    Args:
        data: From `prepare`.
        refinement: Only `overlap`, `smoothing_steps` and `ladder` matter here.
        alpha: As in `fit`.
        min_topics: As in `fit`.
        graph: As in `fit`.
        max_topics: As in `fit`. Every value up to 256 gives the same features.
        max_group: As in `fit`.

    Returns:
        What `fit` takes as `features`.

    Example:
        >>> data = refined.prepare(vectors, tokens)
        >>> features = refined.extract_features(data)
        >>> [int(refined.fit(data, n, features=features).labels.max()) for n in (2, 3)]
        [1, 2]
    """
    options, invalid = as_arrays(refinement), jnp.bool(False)
    if graph is None:
        graph = link(data.neighbours, data.overlaps, data.n_points, Refinement(overlap=options.overlap))
    else:
        graph, invalid = _between_points(graph, data)

    # Under vmap these run a cell at a time, and only once if no cell differs in what they are given.
    @sequential_vmap
    def smooth_on(vectors: Array, graph: Graph, n_steps: Array) -> Array:
        return smooth(vectors, graph, Refinement(smoothing_steps=n_steps))

    @sequential_vmap
    def cluster(*arrays: Any) -> Hierarchy:
        return clustering.build(*arrays, max_topics, max_group, data.tile)  # type: ignore[call-arg]

    vectors = project(data.points, data.n_points)
    smoothed = smooth_on(vectors, graph, options.smoothing_steps)
    climbing = jnp.asarray(alpha, jnp.float32), jnp.asarray(min_topics, jnp.int32), options.ladder != 0
    hierarchy = cluster(vectors, smoothed, data.n_points, *climbing)
    return Features(graph, vectors, smoothed, hierarchy, hierarchy.overflow | invalid)


def _of_rows(labels: Array, shares: Array, data: Data) -> tuple[Array, Array]:
    """The rows' labels and shares, from the points', with the topics numbered by size."""
    points, max_topics = data.point_of_row[: data.n_rows], shares.shape[1]
    numbers = numbers_by_size(jnp.where(points < 0, max_topics, labels[points]), max_topics)
    # The last scores can favour another topic than the label, which came from the scores before them.
    own = jnp.maximum(jnp.take_along_axis(shares, labels[:, None] % max_topics, 1), 1e-30)
    shares = jnp.where(labels[:, None] == jnp.arange(max_topics), own, jnp.minimum(shares, own * (1 - 1e-5)))
    shares = (shares / shares.sum(1, keepdims=True))[:, jnp.argsort(numbers)]
    return jnp.where(points < 0, -1, numbers[labels[points]]), jnp.where(
        points[:, None] < 0, 0, shares[points]
    )


@partial(jax.jit, static_argnames=("max_topics", "max_group"))
def fit(
    data: Data,
    n_topics: ArrayLike = 0,
    refinement: Refinement = Refinement(),
    *,
    alpha: ArrayLike = ALPHA,
    min_topics: ArrayLike = MIN_TOPICS,
    graph: Graph | None = None,
    features: Features | None = None,
    max_topics: int = MAX_TOPICS,
    max_group: int = MAX_GROUP,
) -> Result:
    """Fit refined ProSiT, which uses no random numbers.

    1. `link` each point to its best neighbours, `project` the vectors, and `smooth` them along the links.
    2. `climb` the paper's ladder, and let one rung's centroids cut the points into small clusters.
    3. Merge the pair of clusters that loses least, ‖a‖ + ‖b‖ − ‖a + b‖, until `n_topics` are left.
    4. `settle` each point by its smoothed vector, its own vector, its neighbours' topics and its words.

    Args:
        data: From `prepare`.
        n_topics: Traced. 0 chooses the number at which the merges' loss rises most steeply.
        refinement: The steps and weights, traced.
        alpha: The ladder's α, traced.
        min_topics: The fewest topics to choose, traced.
        graph: Your own links in place of `link`'s: (rows, k) row numbers, and their weights of at least 0.
        features: From `extract_features`. They stand for `alpha`, `graph` and the `refinement` given there.
        max_topics: The static capacity for topics, and the most to choose.
        max_group: The static capacity for a group on the ladder.

    Returns:
        A `Result`. Its `overflow` is set if `n_topics` is not from 0 to `max_topics`, if the ladder needs a
        larger `max_group` or a smaller `alpha`, or if `graph` holds an invalid row or weight.

    Example:
        >>> data = refined.prepare(vectors, tokens)
        >>> fit = lambda n_topics, own: refined.fit(data, n_topics, Refinement(own=own))
        >>> found = jax.jit(jax.vmap(fit))(jnp.array([2, 3]), jnp.array([10.0, 3.0]))
        >>> found.n_topics.tolist(), found.labels[0].tolist() == themes.tolist()
        ([2, 3], True)
    """
    if features is None:
        settings = {"alpha": alpha, "min_topics": min_topics, "graph": graph}
        features = extract_features(data, refinement, **settings, max_topics=max_topics, max_group=max_group)
    asked, hierarchy = jnp.asarray(n_topics, jnp.int32), features.hierarchy
    chosen = clustering.choose_n_topics(hierarchy, data.n_points, min_topics, max_topics)
    n_topics = jnp.clip(
        jnp.where(asked == 0, chosen, asked), 1, jnp.minimum(hierarchy.n_clusters, max_topics)
    )

    @sequential_vmap
    def partition(features: Features, presence: Presence, n_topics: Array, options: Refinement) -> Any:
        start = clustering.first_topics(features.hierarchy, n_topics, max_topics)
        evidence = features.vectors, features.smoothed, features.graph, presence
        return settle(start, *evidence, max_topics, data.n_words, options)

    labels, shares = partition(features, data.presence, n_topics, as_arrays(refinement))
    labels, shares = _of_rows(labels, shares, data)
    return Result(labels, shares, n_topics, features.overflow | (asked < 0) | (asked > max_topics))
