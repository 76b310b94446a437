"""The sampler's hyper-parameters, its state, and the state that a chain starts from."""

from functools import partial
from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.sharding import Mesh

from destm_jax.kernels.categorical import choose, own_lanes, uniforms
from destm_jax.kernels.data import LANES, Data, Group
from topic_core.errors import InputError
from topic_core.kernels.mesh import AXIS, WHOLE, sharded

MAX_COUNTS = 1 << 30


class Priors(NamedTuple):
    """Traced, so they can be vmapped and a new value never recompiles. The defaults are the paper's."""

    alpha: Any = 15.0  # α, the weight of a new restaurant
    beta: Any = 15.0  # β, the weight of a new table
    gamma: Any = 0.1  # γ, on a table's topics
    delta: Any = 0.01  # δ, on a topic's words
    eta: Any = 0.0  # η, the least similarity that counts at a table


class Design(NamedTuple):
    """The static sizes of a run."""

    topics: int  # the most topics; `State.n_topics` of them are in use
    members: int | None = 31  # of a restaurant, that a table draw looks at; None for all
    restaurants: int = 256  # slots; `State.overflow` tells when they ran out


class Counts(NamedTuple):
    """There are two table slots for each text, so that all can open a table in one sweep."""

    table_topics: Array  # (tables, K) n_tk
    table_tokens: Array  # (tables,) n_t
    word_topics: Array  # (V, K) n_wk
    topic_tokens: Array  # (K,) n_k


class State(NamedTuple):
    topics: tuple[Array, ...]  # of the tokens, in the layout of each `Group.words`
    tables: Array  # (texts,) l
    restaurants: Array  # (texts,) l*
    counts: Counts
    guide: Array  # (texts, K) or (1, K): multiplies a token's topic weights
    n_topics: Array  # K; the topics past it stay empty
    overflow: Array  # if set, the run is void: repeat it with more `Design.restaurants`


STATE_SPECS: Any = State(LANES, *[WHOLE] * 6)  # type: ignore[arg-type]


def _token_mask(group: Group, mesh: Mesh | None) -> Array:
    return jnp.arange(group.words.shape[1])[:, None] < own_lanes(group.lengths, mesh)[:, None]


def _tally(data: Data, topics: tuple[Array, ...], rows: list[Array], shape: tuple[int, int]) -> Array:
    counts = jnp.zeros(shape, jnp.int32)
    for group, drawn, row in zip(data.groups, topics, rows, strict=True):
        counts = counts.at[row, drawn].add(_token_mask(group, data.mesh).astype(jnp.int32), mode="drop")
    return counts if data.mesh is None else lax.psum(counts, AXIS)


def text_topics(data: Data, topics: tuple[Array, ...], max_topics: int) -> Array:
    """Inside `sharded`: (texts, K) counts of each text's own tokens."""
    texts = [own_lanes(group.texts, data.mesh)[:, None] for group in data.groups]
    return _tally(data, topics, texts, (data.n_texts, max_topics))


def _seat_by_prior(key: Array, n_texts: int, alpha: Array) -> Array:
    """A Chinese restaurant process: text i opens a restaurant, or follows one of the i before it."""
    rows, (opening, following) = jnp.arange(n_texts), jax.random.uniform(key, (2, n_texts), jnp.float32)
    opens = (rows == 0) | (opening * (alpha + rows) < alpha)
    leaders = jnp.where(opens, rows, jnp.minimum(following * rows, rows - 1).astype(jnp.int32))
    leaders = lax.fori_loop(0, n_texts.bit_length(), lambda _, now: now[now], leaders)
    return (jnp.cumsum(opens, dtype=jnp.int32) - 1)[leaders]


@partial(jax.jit, static_argnames="design")
def init(
    key: Array,
    data: Data,
    priors: Priors,
    design: Design,
    *,
    n_topics: Any = None,
    labels: Array | None = None,
    guide: Array | None = None,
) -> State:
    """Random topics (by the guide, if any), a table for each text, and restaurants from the prior.

    The prior is a Chinese restaurant process: text i opens a restaurant with probability α / (α + i).

    Args:
        key: For the topics and the restaurants.
        data: From `prepare`.
        priors: Traced. Only α matters here.
        design: The static sizes.
        n_topics: K, traced, up to `design.topics`.
        labels: (texts,) a topic for all the tokens of each text, in place of random ones.
        guide: (texts, design.topics) positive factors on each text's topic weights, at every draw.

    Returns:
        The state before the first sweep.

    Example:
        >>> state = destm_jax.init(key, data, Priors(), Design(2), labels=themes)
        >>> state.counts.topic_tokens.tolist()
        [72, 48]
    """
    n_texts, max_topics, mesh = data.n_texts, design.topics, data.mesh
    if n_texts * max_topics >= MAX_COUNTS:  # the tables' counts are indexed in 32 bits
        raise InputError(
            f"{n_texts:,} texts × {max_topics:,} topics is past DESTM's limit of {MAX_COUNTS:,}."
        )
    if labels is not None:
        chex.assert_shape(labels, (n_texts,))
    if guide is not None:
        chex.assert_shape(guide, (n_texts, max_topics))

    def start(key: Array, data: Data, alpha: Array, n_topics: Array, labels: Any, guide: Any) -> State:
        seat_key, topic_key = jax.random.split(key)
        factors = jnp.where(
            jnp.arange(max_topics) < n_topics, jnp.ones((1, 1)) if guide is None else guide, 0
        )

        def first_topics(group: Group) -> Array:
            texts = own_lanes(group.texts, mesh)
            if labels is not None:
                return jnp.broadcast_to(labels[texts][:, None], group.words.shape).astype(jnp.int32)

            def of_block(block: tuple[Array, Array]) -> Array:
                weights = factors[jnp.minimum(block[0], len(factors) - 1)].T
                return lax.map(lambda uniform: choose(weights, uniform)[0], block[1])

            return lax.map(of_block, (texts, uniforms(topic_key, texts, group.words.shape[1])))

        topics = tuple(map(first_topics, data.groups))
        at_tables = jnp.pad(text_topics(data, topics, max_topics), ((0, n_texts), (0, 0)))
        of_words = _tally(data, topics, [group.words for group in data.groups], (data.n_words, max_topics))
        counts = Counts(
            at_tables, at_tables.sum(1, dtype=jnp.int32), of_words, of_words.sum(0, dtype=jnp.int32)
        )
        seats = _seat_by_prior(seat_key, n_texts, 0 * alpha if data.vectors is None else alpha)
        overflow = seats.max() >= design.restaurants
        seats = jnp.minimum(seats, design.restaurants - 1)
        return State(
            topics,
            jnp.arange(n_texts, dtype=jnp.int32),
            seats,
            counts,
            factors.astype("float32"),
            n_topics,
            overflow,
        )

    size = jnp.asarray(max_topics if n_topics is None else n_topics, jnp.int32)
    run = sharded(start, mesh, (WHOLE, data.specs, WHOLE, WHOLE, WHOLE, WHOLE), STATE_SPECS)
    return run(key, data, jnp.float32(priors.alpha), size, labels, guide)
