"""The refined method's first four stages: project the points, search and link neighbours, and smooth."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from prosit_jax.refinement import MAX_LINKS, MAX_WIDTH, Refinement, as_arrays
from topic_core.ops.blocks import BLOCK, if_known
from topic_core.ops.compiling import compiled
from topic_core.ops.mesh import device_count
from topic_core.ops.neighbours import FAR, NONE, Neighbours, cosines, normalised
from topic_core.ops.own_search import among_all, among_near
from topic_core.ops.rows import by_rows, mesh_of, on_every_device
from topic_core.ops.sparse import sparse_product, two_way

SAMPLE = 8192  # points from which the main axes are found
_DECOMPOSED = 768  # dimensions up to which decomposing their whole covariance is quickest
_product: Callable[[Array, Array], Array] = partial(jnp.matmul, precision="highest")


class Graph(NamedTuple):
    """Weighted links from each point to others."""

    ids: Array  # (points, links)
    weights: Array  # 0 for an unused link and for padding


class RareWords(NamedTuple):
    """What `shared_words` reads of each point's words."""

    words: Array  # (points, 16) the rarest of those that another point holds too, and then −1
    norms: Array  # (points,) of the tf-idf vector of all its words
    idf: Array  # (words,)


def sample_of(points: Array, order: Array | None) -> Array:
    """The first points in `order`. Padding that only serves to divide them among devices is left out."""
    size = len(points if order is None else order)
    excess = size % (2 * BLOCK)
    size = min(SAMPLE, size - excess if excess < min(device_count(mesh_of(points)), size) else size)
    return points[:size] if order is None else points[order[:size]]


def _main_axes(sample: Array, n_points: Array, width: int) -> tuple[Array, Array]:
    """The sample's mean, and its (d, width) axes by falling variance."""
    is_point = jnp.arange(len(sample))[:, None] < n_points
    mean = jnp.where(is_point, sample, 0).sum(0) / is_point.sum(dtype=jnp.float32)
    centred = jnp.where(is_point, sample - mean, 0)

    def strongest(coordinates: Array) -> Array:
        # Were the transpose left to the product, a CPU would round it by its number of threads.
        by_axis = lax.optimization_barrier(coordinates.T)
        return jnp.linalg.eigh(cosines(by_axis, by_axis))[1][:, ::-1][:, :width]

    def iterate(_: Array, basis: Array) -> Array:
        return jnp.linalg.qr(_product(centred.T, _product(centred, basis)))[0]

    if sample.shape[1] <= max(_DECOMPOSED, width):
        axes = strongest(centred)
    else:
        start = jnp.pad(centred[:width], ((0, width - len(centred[:width])), (0, 0))).T
        basis = lax.fori_loop(0, 4, iterate, start)
        axes = _product(basis, strongest(_product(centred, basis)))
    return mean, jnp.pad(axes, ((0, 0), (0, width - axes.shape[1])))


@compiled("max_width")
def project(
    points: Array,
    n_points: ArrayLike,
    options: Refinement = Refinement(),
    *,
    order: Array | None = None,
    max_width: int = MAX_WIDTH,
) -> Array:
    """Centre unit vectors, keep their `width` main axes, and scale them to length 1 again.

    The axes are the eigenvectors of XᵀX, for the first 8,192 points X. Past 768 dimensions they come from
    four steps of subspace iteration, Q ← orth(XᵀX Q).

    Args:
        points: (points, d) unit vectors.
        n_points: The points that are not padding, traced.
        options: Only `width` matters here.
        order: The rows to take, if not all in turn. It spares a large corpus a sorted copy.
        max_width: The static capacity for `width`.

    Returns:
        (points, max_width) unit vectors. The columns past `width` are zero, and so is padding.

    Example:
        >>> prosit_jax.project(points, 40).shape
        (40, 96)
    """
    points = points.astype(jnp.float32)
    mean, axes = on_every_device(partial(_main_axes, width=max_width), sample_of(points, order), n_points)
    axes = jnp.where(jnp.arange(max_width) < as_arrays(options).width, axes, 0)

    def onto_axes(block: Array, mean: Array, axes: Array) -> Array:
        return normalised(_product(block - mean, axes))

    if order is None:
        vectors = by_rows(onto_axes, points, whole=(mean, axes))
    else:
        vectors = by_rows(
            lambda rows, of, *rest: onto_axes(of[rows], *rest), order, whole=(points, mean, axes)
        )
    return jnp.where(jnp.arange(len(vectors))[:, None] < n_points, vectors, 0)


@compiled("k", "approximate")
def search(
    vectors: Array, n_points: ArrayLike, *, k: int = MAX_LINKS + 1, approximate: bool = False
) -> Neighbours:
    """Find each point's k nearest points by cosine. The point itself is one of them.

    Args:
        vectors: (points, d) unit vectors, as from `project`.
        n_points: The points that are not padding, traced.
        k: Static.
        approximate: Static. Compare each point only with some 16,000 that lie near it.

    Returns:
        `Neighbours`, nearest first.

    Example:
        >>> found = prosit_jax.search(points, 40, k=8)
        >>> bool((themes[found.ids] == themes[:, None]).all())
        True
    """
    vectors = lax.stop_gradient(vectors.astype(jnp.float32))
    ids, found = (among_near if approximate else among_all)(vectors, n_points, k)
    return Neighbours(ids, jnp.where(found > NONE, jnp.sqrt(jnp.maximum(2 - 2 * found, 0)), FAR))


@compiled()
def shared_words(ids: Array, rare: RareWords) -> Array:
    """The tf-idf cosine of each point's words with those of each of its `ids`, over their rare words."""

    def of_block(ids: Array, words: Array, norms: Array, rare: RareWords) -> Array:
        weights, theirs = jnp.where(words >= 0, rare.idf[words] ** 2, 0), rare.words[ids]
        shared = jnp.zeros(theirs.shape, jnp.float32)
        for place in range(words.shape[1]):
            shared = jnp.where(theirs == words[:, place, None, None], weights[:, place, None, None], shared)
        return shared.sum(2) / jnp.maximum(norms[:, None] * rare.norms[ids], 1e-30)

    return by_rows(of_block, ids, rare.words, rare.norms, whole=(rare,))


def link(
    found: Neighbours, overlaps: Array, n_points: ArrayLike, options: Refinement = Refinement()
) -> Graph:
    """Link each point to the best `links` of its neighbours.

    A link's weight is (cosine + overlap · the words' cosine) / (1 + overlap). A corpus of n points keeps at
    most √n / 36 of the links, or smoothing would blur all its topics into one.

    Args:
        found: (points, k) neighbours, as from `search`.
        overlaps: (points, k) the tf-idf cosine of each point's words with each neighbour's.
        n_points: The points that are not padding, traced.
        options: Only `overlap` and `links` matter here.

    Returns:
        The links, strongest first, in k − 1 places if `links` is traced. No point links to itself.

    Example:
        >>> graph = prosit_jax.link(prosit_jax.search(points, 40), np.zeros((40, 32)), 40)
        >>> bool((themes[graph.ids] == themes[:, None])[graph.weights > 0].all())
        True
    """
    most = found.ids.shape[1] - 1
    return _best_links(found, overlaps, n_points, options, min(max(if_known(options.links, most), 1), most))


@compiled("n_places")
def _best_links(
    found: Neighbours, overlaps: Array, n_points: ArrayLike, options: Refinement, n_places: int
) -> Graph:
    def of_block(
        found: Neighbours, overlaps: Array, points: Array, n_points: Array, options: Refinement
    ) -> Graph:
        n_links = options.links * jnp.minimum(jnp.sqrt(n_points) / 36, 1)
        scores = (found.cosines + options.overlap * overlaps).astype(jnp.float32) / (1 + options.overlap)
        is_other = (found.ids != points[:, None]) & (points[:, None] < n_points) & (found.chords < FAR)
        weights, columns = lax.top_k(jnp.where(is_other, jnp.maximum(scores, 0), 0), n_places)
        ids = jnp.take_along_axis(found.ids, columns, 1)
        return Graph(ids, jnp.where(jnp.arange(n_places) < n_links, weights, 0))

    return by_rows(
        of_block, found, overlaps, jnp.arange(len(found.ids)), whole=(n_points, as_arrays(options))
    )


@compiled()
def smooth(vectors: Array, graph: Graph, options: Refinement = Refinement()) -> Array:
    """Add to each vector its weighted neighbours, again and again, along links in both directions.

    With W the links' weights, each step is X ← the rows of (X + (W + Wᵀ) X / 2), scaled to length 1.

    Args:
        vectors: (points, d) unit vectors.
        graph: From `link`, or your own with any number of links.
        options: Only `smoothing_steps` matters here.

    Returns:
        (points, d) unit vectors.

    Example:
        >>> smoothed = prosit_jax.smooth(points, graph)
        >>> bool(smoothed[0] @ smoothed[1] > points[0] @ points[1])
        True
    """
    links = two_way(*graph)

    def step(_: Array, now: Array) -> Array:
        return by_rows(normalised, now + sparse_product(links, now))

    return lax.fori_loop(0, as_arrays(options).smoothing_steps, step, vectors.astype(jnp.float32))
