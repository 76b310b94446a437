"""The refined method's last stage: each point takes the topic for which it has the most evidence."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from prosit_jax.graph import Graph
from prosit_jax.refinement import Refinement, as_arrays
from topic_core.ops.compiling import compiled
from topic_core.ops.fixed_point import group_sizes, group_sums
from topic_core.ops.neighbours import cosines, highest, normalised
from topic_core.ops.presence import Presence
from topic_core.ops.rows import by_rows
from topic_core.ops.sparse import Sparse, from_entries, sparse_product

_TEMPERATURE = 4.0  # the four kinds of evidence overlap, so their sum overstates the odds
_LEAST_VOTE = 0.02
_LEAST_POINTS = 5  # a smaller topic has few words that two of its texts share
_WORD_PRIOR = 0.1


class _Points(NamedTuple):
    """What is known of each point, besides its words."""

    vectors: Array
    smoothed: Array
    graph: Graph
    log_prior: Array | None


class _Topics(NamedTuple):
    labels: Array  # of all the points
    exists: Array
    own_centres: Array
    smoothed_centres: Array


def _word_evidence(labels: Array, held: Sparse, holders: Array, n_topics: int, n_words: int) -> Array:
    """(points, topics) naive Bayes scores, with each point's own words left out of its topic's counts."""
    topics = labels.at[holders].get(mode="fill", fill_value=n_topics)
    counts = jnp.zeros((n_words, n_topics), jnp.int32).at[held.columns, topics].add(1, mode="drop")
    lengths = jnp.diff(held.starts).astype(jnp.float32)[:, None]

    def logs(counts: Array) -> Array:
        return jnp.log(jnp.maximum(counts, 0).astype(jnp.float32) + _WORD_PRIOR)

    in_others = sparse_product(held, logs(counts))
    without_own = held._replace(weights=logs(counts[held.columns, topics] - 1))
    in_own = sparse_product(without_own, jnp.ones((n_words, 1), jnp.float32))
    is_own = labels[:, None] == jnp.arange(n_topics)
    totals = counts.sum(0).astype(jnp.float32) + _WORD_PRIOR * counts.any(1).sum(dtype=jnp.float32)
    log_own_total = jnp.log(jnp.maximum(totals[labels, None] - lengths, _WORD_PRIOR))
    log_totals = jnp.where(is_own, log_own_total, jnp.log(jnp.maximum(totals, _WORD_PRIOR)))
    scores = jnp.where(is_own, in_own, in_others) - lengths * log_totals
    return scores / jnp.sqrt(jnp.maximum(lengths, 1))  # the words of one text are far from independent


def _votes(labels: Array, graph: Graph, n_topics: int) -> Array:
    """The share of each point's links that leads into each topic."""
    topics, votes = labels[graph.ids], jnp.zeros((len(graph.ids), n_topics), jnp.float32)
    for place in range(graph.ids.shape[1]):
        votes += jnp.where(topics[:, place, None] == jnp.arange(n_topics), graph.weights[:, place, None], 0)
    totals = graph.weights.sum(1, keepdims=True)
    return votes / jnp.where(totals > 0, totals, 1)


def _scores(points: _Points, by_words: Array, topics: _Topics, weights: Refinement) -> Array:
    """The weighted sum of the four kinds of evidence."""
    scores = (
        weights.smoothed * cosines(points.smoothed, topics.smoothed_centres)
        + weights.own * cosines(points.vectors, topics.own_centres)
        + weights.votes * jnp.log(_votes(topics.labels, points.graph, len(topics.exists)) + _LEAST_VOTE)
        + weights.words * by_words
    )
    if points.log_prior is not None:
        scores += points.log_prior.astype(jnp.float32)
    return jnp.where(topics.exists, scores, -jnp.inf)


def relabel(labels: Array, best: Array, n_topics: int, least: int) -> Array:
    """Each row's `best` topic. No row leaves a topic that would shrink to under `least` rows.

    A label past the last topic is padding, and stays.
    """
    proposed = jnp.where(labels < n_topics, best.astype(labels.dtype), labels)
    moves = jnp.zeros((n_topics + 1, n_topics + 1), jnp.int32).at[labels, proposed].add(1)
    before = moves.sum(1)

    def hold_back(_: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        """One topic at a time, since the rows that stay in it are then missed in others."""
        is_held, sizes = carry
        is_short = ~is_held & (sizes < jnp.minimum(before, least))
        topic, is_any = is_short.argmax(), is_short.any()
        return is_held.at[topic].max(is_any), sizes - is_any * moves[topic]

    is_held = lax.fori_loop(0, n_topics, hold_back, (jnp.zeros(n_topics + 1, bool), moves.sum(0)))[0]
    return jnp.where(is_held[labels], labels, proposed)


@compiled("n_topics", "n_words")
def settle(
    labels: Array,
    vectors: Array,
    smoothed: Array,
    graph: Graph,
    presence: Presence,
    n_topics: int,
    n_words: int,
    options: Refinement = Refinement(),
    log_prior: Array | None = None,
) -> tuple[Array, Array]:
    """Improve a partition. No topic shrinks to fewer than five points.

    In each of `settling_steps`, all points at once take the topic k with the highest

        smoothed · cos(s_i, S_k) + own · cos(v_i, V_k) + votes · log(f_ik + 0.02) + words · b_ik

    S_k and V_k are the sums of the topic's smoothed and own vectors, f_ik is the share of the point's links
    that lead into it, and b_ik is the naive Bayes log-probability of its words over the root of their number.

    Args:
        labels: (points,) the topics to start from. A label of `n_topics` is padding.
        vectors: (points, d) unit vectors, as from `project`.
        smoothed: The same, from `smooth`.
        graph: From `link`.
        presence: The points' words.
        n_topics: The static capacity for topics. One that holds no point stays empty.
        n_words: The static size of the vocabulary.
        options: The steps and the weights, traced.
        log_prior: (points, n_topics) to add to the scores. −inf rules a topic out.

    Returns:
        The labels, and (points, n_topics) shares: the softmax of a quarter of the scores that follow from
        those labels. Labels are discrete, so only that last scoring has a gradient.

    Example:
        >>> start, smoothed = np.where(np.arange(40) == 0, 1, themes), prosit_jax.smooth(points, graph)
        >>> labels, shares = prosit_jax.settle(start, points, smoothed, graph, presence, 2, 6)
        >>> labels.tolist() == themes.tolist()
        True
    """
    graph, options = Graph(graph.ids, graph.weights.astype(jnp.float32)), as_arrays(options)
    points = _Points(vectors.astype(jnp.float32), smoothed.astype(jnp.float32), graph, log_prior)
    labels, exists = labels.astype(jnp.int32), group_sizes(labels, n_topics) > 0
    held = from_entries(*presence, jnp.ones(len(presence.words)), len(labels))
    holders = held.rows

    def score(finish: Callable[[Array], Array], labels: Array, by_words: Array, given: Any) -> Array:
        """Each block's scores are finished at once, so that a step never holds them all."""
        points, weights = given
        centres = (normalised(group_sums(each, labels, n_topics)) for each in points[:2])
        whole = _Topics(labels, exists, *centres), weights
        return by_rows(lambda *block: finish(_scores(*block)), points, by_words, whole=whole)

    def step(number: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        """Step 0 only counts the words, so that counting is compiled once."""

        def moved(labels: Array, by_words: Array) -> Array:
            best = score(highest, labels, by_words, lax.stop_gradient((points, options)))
            return relabel(labels, best, n_topics, _LEAST_POINTS)

        labels = lax.cond(number > 0, moved, lambda labels, _: labels, *carry)
        return labels, _word_evidence(labels, held, holders, n_topics, n_words)

    start = labels, jnp.zeros((len(labels), n_topics), jnp.float32)
    labels, by_words = lax.fori_loop(0, options.settling_steps + 1, step, start)
    return labels, score(
        lambda found: jax.nn.softmax(found / _TEMPERATURE), labels, by_words, (points, options)
    )
