"""Topics that the user has named: by a seed's vector, by rows whose topic is known, or by both."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from prosit_jax.data import Data
from prosit_jax.graph import Graph, sample_of
from prosit_jax.hierarchy import Hierarchy, first_topics
from topic_core.errors import InputError
from topic_core.ops.compiling import compiled
from topic_core.ops.fixed_point import group_sizes, group_sums
from topic_core.ops.neighbours import cosines, unit
from topic_core.ops.sparse import sparse_product, two_way

NO_MATCH = 0.22  # a seed whose `match` is lower names no topic
_SHARPNESS = 25.0  # turns cosines into odds
_ROUNDS = 16
_JUDGED_AT = 8  # the round in which a seed that matches nothing is dropped
_DIFFUSIONS, _OWN = 3, 0.4
_BALANCE = 0.3  # the power of a topic's size that divides its shares, unless the names are broad
_SMOOTHED = 0.4  # the weight of a point's smoothed vector beside its own
_CLAIMED, _CLAIMED_IF_BROAD = 0.75, 0.5  # of a name's best cosine with any unsteered topic
_NEARLY = 0.85  # of a name's best cosine with any set of unsteered topics
_NEAREST = 10  # texts, in a seed's match
_SPREAD, _LEAST_SHARE = 2.0, 0.02  # how the shares that spread from names count in settling


class Names(NamedTuple):
    """Name k is topic k until the topics are numbered by size."""

    seeds: Array  # (max_topics, d) unit vectors; zeros for a topic with no seed
    known: Array  # (rows,) each row's name, or −1
    has_rows: Array  # (max_topics,) whether any row is known to have the name
    is_valid: Array

    @property
    def in_use(self) -> Array:
        return self.seeds.any(1) | self.has_rows

    @property
    def n_places(self) -> Array:
        """The topics up to the last name."""
        return jnp.where(self.in_use, jnp.arange(1, len(self.seeds) + 1, dtype=jnp.int32), 0).max()


class Named(NamedTuple):
    """What became of each name."""

    has_topic: Array
    matches: Array


@compiled("max_topics")
def _as_names(seeds: Array, known: Array, point_of_row: Array, max_topics: int) -> Names:
    is_valid = jnp.isfinite(seeds).all() & ((known >= -1) & (known < max_topics)).all()
    known = jnp.where(point_of_row < 0, -1, known).astype(jnp.int32)
    seeds = jnp.pad(unit(jnp.nan_to_num(seeds)), ((0, max_topics - len(seeds)), (0, 0)))
    return Names(seeds, known, group_sizes(jnp.where(known < 0, max_topics, known), max_topics) > 0, is_valid)


def as_names(seeds: Any, known: Any, data: Data, max_topics: int) -> Names:
    """The caller's seeds and known rows, of which either may be None."""
    width, n_rows = data.points.shape[1], len(data.point_of_row)
    seeds = jnp.zeros((0, width), jnp.float32) if seeds is None else jnp.asarray(seeds, jnp.float32)
    known = jnp.full(n_rows, -1, jnp.int32) if known is None else jnp.asarray(known)
    if seeds.ndim != 2 or seeds.shape[1] != width or len(seeds) > max_topics:
        raise InputError(f"seeds must be at most {max_topics} vectors of width {width}, not {seeds.shape}.")
    if known.shape != (n_rows,) or not jnp.issubdtype(known.dtype, jnp.signedinteger):
        raise InputError(f"known must be {n_rows} whole numbers, not {known.shape} of {known.dtype}.")
    return _as_names(seeds, known, data.point_of_row, max_topics)


def keep_known(labels: Array, shares: Array, known: Array) -> tuple[Array, Array]:
    """Put each known row wholly in its topic, even where a copy of it is known to be in another."""
    is_own = known[:, None] == jnp.arange(shares.shape[1])
    return jnp.where(known < 0, labels, known), jnp.where(known[:, None] < 0, shares, is_own)


def _projected_seeds(seeds: Array, sample: Array, vectors: Array) -> Array:
    """A direction for each seed among the projected vectors, by least squares, whatever projected them.

    Seeds are alike in ways that texts are not, as short phrases are, so they are centred among themselves.
    The texts' mean counts as one more seed, so that a lone seed keeps a direction.
    """
    vectors, has_seed = vectors[: len(sample)], seeds.any(1, keepdims=True)
    is_point = vectors.any(1, keepdims=True)
    mean = jnp.where(is_point, sample, 0).sum(0) / jnp.maximum(is_point.sum(dtype=jnp.float32), 1)
    centre = (seeds.sum(0) + mean) / (has_seed.sum(dtype=jnp.float32) + 1)
    likeness, gram = cosines(seeds - centre, unit(sample - mean)), cosines(vectors.T, vectors.T)
    ridge = (1e-4 * gram.diagonal().mean() + 1e-12) * jnp.eye(len(gram), dtype=jnp.float32)
    return jnp.where(has_seed, unit(jnp.linalg.solve(gram + ridge, cosines(vectors.T, likeness)).T), 0)


def _level_of_names(anchors: Array, in_use: Array, vectors: Array, unsteered: Array) -> Array:
    """The number of topics at which a topic is about as broad as a name.

    A name's breadth is the size of the largest set of its nearest topics whose sum matches it nearly as well
    as any such set's. "Food" takes in pizza, sushi and wine, while "set an alarm" takes one topic.
    """
    sums, sizes = group_sums(vectors, unsteered, len(anchors)), group_sizes(unsteered, len(anchors))
    likeness = jnp.where(in_use[:, None] & (sizes > 0), cosines(anchors, unit(sums)), -jnp.inf)

    def breadth(anchor: Array, own: Array) -> Array:
        order = jnp.argsort(-own)
        is_its = (own >= likeness.max(0))[order].at[0].set(True)
        matches = (unit(jnp.cumsum(sums[order] * is_its[:, None], 0)) * anchor).sum(1)
        return jnp.where(matches >= _NEARLY * matches.max(), jnp.cumsum(sizes[order] * is_its), 1).max()

    breadths = jnp.where(in_use, jax.vmap(breadth)(anchors, likeness).astype(jnp.float32), jnp.nan)
    level = jnp.round(sizes.sum() / jnp.nan_to_num(jnp.nanmean(breadths), nan=1)).astype(jnp.int32)
    return jnp.maximum(level, in_use.sum(dtype=jnp.int32) + 2)


def _claims(anchors: Array, known: Array, vectors: Array, unsteered: Array) -> Array:
    """How strongly any name claims each unsteered topic. One that holds no point gets infinity."""
    n_topics = len(anchors)
    likeness = cosines(anchors, unit(group_sums(vectors, unsteered, n_topics)))
    claims = (likeness / jnp.maximum(likeness.max(1, keepdims=True), 1e-6)).max(0)
    n_known = group_sizes(jnp.where(known < 0, n_topics, unsteered), n_topics)
    return jnp.where(group_sizes(unsteered, n_topics) > 0, claims + (n_known > 1), jnp.inf)


def _start(
    anchors: Array, in_use: Array, vectors: Array, unsteered: Array, claims: Array, n_unnamed: Array
) -> Array:
    """(points, topics) shares. The unsteered topics that the names claim least go on as unnamed topics."""
    topics = jnp.arange(len(anchors))
    ranks = jnp.argsort(jnp.argsort(claims, stable=True))
    stays = (ranks < jnp.minimum(n_unnamed, (~in_use).sum()))[unsteered]
    becomes = jnp.argsort(in_use, stable=True)[ranks][unsteered]
    by_name = jax.nn.softmax(jnp.where(in_use, _SHARPNESS * cosines(vectors, anchors), -1e30))
    return jnp.where(stays[:, None], becomes[:, None] == topics, by_name)


def _matches(seeds: Array, data: Data, weights: Array) -> Array:
    """The mean of a seed's cosine with its topic's centre, and its cosine with its nearest texts.

    Some encoders give a high cosine to any two texts, so the scale starts at the seed's lowest.
    """
    found, is_point = cosines(seeds, data.points), jnp.arange(len(data.points)) < data.n_points
    n_nearest = jnp.clip(data.n_points // 100, 1, _NEAREST)
    nearest = lax.top_k(jnp.where(is_point, found, -1), _NEAREST)[0]
    with_nearest = jnp.where(jnp.arange(_NEAREST) < n_nearest, nearest, 0).sum(1) / jnp.float32(n_nearest)
    sample = sample_of(data.points, data.order)
    with_centre = (seeds * unit(cosines(weights[: len(sample)].T, sample.T))).sum(1)
    floor = jnp.clip(jnp.where(is_point, found, 1).min(1), 0, 0.999)
    return ((with_nearest + with_centre) / 2 - floor) / (1 - floor)


def _with_finer_rest(
    shares: Array, is_named: Array, in_use: Array, vectors: Array, unsteered: Array
) -> tuple[Array, Array, Array]:
    """Give the points of the unnamed topics their finer, unsteered topics back.

    Returns:
        The labels, shares in which each unnamed topic has the sum of theirs, and whether any topic remains.
    """
    n_topics, labels = len(is_named), shares.argmax(1).astype(jnp.int32)
    left = jnp.where(is_named[labels], n_topics, unsteered)
    remains = 2 * group_sizes(left, n_topics) > group_sizes(unsteered, n_topics)
    remains &= jnp.cumsum(remains) <= (~in_use).sum()
    nearest = jnp.where(remains, cosines(vectors, unit(group_sums(vectors, left, n_topics))), -2).argmax(1)
    places = jnp.argsort(in_use, stable=True)[jnp.cumsum(remains) - 1].astype(jnp.int32)
    labels = jnp.where(is_named[labels], labels, places[jnp.where(remains[unsteered], unsteered, nearest)])
    rest = jnp.where(is_named, 0, shares).sum(1, keepdims=True)
    return labels, jnp.where(is_named, shares, rest), remains.any()


@compiled("n_topics")
def spread(
    names: Names,
    data: Data,
    vectors: Array,
    smoothed: Array,
    graph: Graph,
    tree: Hierarchy,
    unsteered: Array,
    n_asked: Array,
    n_topics: int,
) -> tuple[Array, Array, Named]:
    """Grow a topic around each name, beside unnamed ones.

    In each round the shares diffuse along the links, with known points held fixed. Each topic's centre is
    then the mean of its points, weighted by their squared shares, plus its anchor. The new shares are a
    softmax of the cosines with those centres.

    A narrow topic would take a broad name's texts, as pizza would from "food". So if no number is asked for
    and the names are broad, they compete with topics as broad as they are, and the rest is divided after.

    Args:
        names: The seeds and the known rows.
        data: From `prepare`.
        vectors: From `project`.
        smoothed: From `smooth`.
        graph: From `link`.
        tree: From `ladder`.
        unsteered: (points,) labels that ignore the names, with `n_topics` for padding.
        n_asked: The number of topics, or 0 to keep every unsteered topic that no name claims.
        n_topics: The static capacity for topics.

    Returns:
        The `labels` and the `log_prior` from which to settle, and what became of the names.
    """
    seeds, has_rows, in_use = names.seeds[:n_topics], names.has_rows[:n_topics], names.in_use[:n_topics]
    known = jnp.full(len(vectors), -1, jnp.int32).at[data.point_of_row].max(names.known)
    is_point = jnp.arange(len(vectors)) < data.n_points
    is_known, of_known = known[:, None] >= 0, known[:, None] == jnp.arange(n_topics)
    of_seeds = _projected_seeds(seeds, sample_of(data.points, data.order), vectors)
    anchors = unit(of_seeds + unit(group_sums(vectors, jnp.where(known < 0, n_topics, known), n_topics)))
    level, n_unsteered = (
        _level_of_names(anchors, in_use, vectors, unsteered),
        unsteered.max(where=is_point, initial=0) + 1,
    )
    are_broad = (n_asked == 0) & (2 * level <= n_unsteered)
    rivals = jnp.where(are_broad, first_topics(tree, jnp.minimum(level, n_unsteered), n_topics), unsteered)
    claims = _claims(anchors, known, vectors, rivals)
    n_unclaimed = (claims < jnp.where(are_broad, _CLAIMED_IF_BROAD, _CLAIMED)).sum()
    n_unnamed = jnp.where(n_asked > 0, n_asked - in_use.sum(), n_unclaimed)
    start = _start(anchors, in_use, vectors, rivals, claims, n_unnamed)
    exists, may_discover = (start * is_point[:, None]).any(0) | in_use, n_asked != in_use.sum()
    links, pull = two_way(*graph), jnp.where(are_broad, 2, 1)  # a broad theme's centre drifts more easily

    def diffuse(own: Array) -> Array:
        def step(_: Array, shares: Array) -> Array:
            around = sparse_product(links, shares)
            around /= jnp.maximum(around.sum(1, keepdims=True), 1e-30)
            return jnp.where(is_known, of_known, _OWN * own + (1 - _OWN) * around)

        shares = lax.fori_loop(0, _DIFFUSIONS, step, jnp.where(is_known, of_known, own)) * is_point[:, None]
        shares /= jnp.maximum(shares.sum(0), 1) ** jnp.where(are_broad, 0, _BALANCE)
        return shares / jnp.maximum(shares.sum(1, keepdims=True), 1e-30)

    def scores(of: Array, weights: Array, is_named: Array) -> Array:
        means = unit(cosines(weights.T, of.T))
        centres = unit(means + pull * anchors * is_named[:, None])
        # An anchor pulls a centre off its points, so unnamed topics are held back by as much.
        handicap = ((centres * means).sum(1) * is_named).sum() / jnp.maximum(jnp.float32(is_named.sum()), 1)
        handicap = jnp.where(are_broad, handicap**2, handicap)  # a broad theme is looser still
        return cosines(of, centres) * jnp.where(is_named | ~is_named.any(), 1, handicap)

    def refine(number: Array, carry: tuple[Array, ...]) -> tuple[Array, ...]:
        """The last round only diffuses, so that diffusion is compiled once."""
        own, _, matches = carry
        shares = diffuse(own)
        weights = shares**2
        matches = lax.cond(number == _JUDGED_AT, lambda: _matches(seeds, data, weights), lambda: matches)
        is_named = has_rows | (in_use & (matches >= NO_MATCH))
        found = (1 - _SMOOTHED) * scores(vectors, weights, is_named)
        found += _SMOOTHED * scores(smoothed, weights, is_named)
        allowed = exists & (is_named | may_discover | ~is_named.any())
        return jax.nn.softmax(jnp.where(allowed, _SHARPNESS * found, -jnp.inf)), shares, matches

    _, shares, matches = lax.fori_loop(0, _ROUNDS + 1, refine, (start, start, jnp.ones(n_topics, "float32")))
    is_named = has_rows | (in_use & (matches >= NO_MATCH))
    finer_labels, finer_shares, has_rest = _with_finer_rest(shares, is_named, in_use, vectors, unsteered)
    labels = jnp.where(are_broad & has_rest, finer_labels, shares.argmax(1).astype(jnp.int32))
    shares = jnp.where(are_broad & has_rest, finer_shares, shares)
    weight = jnp.where(
        are_broad, 2 * _SPREAD, _SPREAD
    )  # or the narrow topics would win texts back in settling
    log_prior = jnp.where(is_known & ~of_known, -jnp.inf, weight * jnp.log(shares + _LEAST_SHARE))
    return jnp.where(is_point, labels, n_topics), log_prior, Named(is_named, matches)
