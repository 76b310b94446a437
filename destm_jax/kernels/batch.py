"""The texts that draw at once, and loops over their tokens."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from destm_jax.kernels.data import stride
from destm_jax.kernels.restaurants import Queue
from topic_core.kernels.blocks import ceil_div


class Batch(NamedTuple):
    """One device's part of a block of texts, as it was at the block's start. Each text has a lane.

    An unused lane has a length of 0, and what is drawn for it is ignored.
    """

    texts: Array  # (lanes,) which text each lane holds
    lengths: Array  # (lanes,)
    words: Array  # (width, lanes); a text's equal words are adjacent
    topics: Array  # (width, lanes)
    repeats: Array  # (width, lanes) earlier tokens of the text that have the same topic
    own: Array  # (lanes, K) the text's topic counts
    new_tables: Array  # (lanes,) an empty table that only this text can open
    neighbours: Array | None = None  # (links, lanes) the texts that it is linked to, if the data has links
    closeness: Array | None = None  # their weights
    vectors: Array | None = None  # (texts, d) of the whole corpus, if the data has vectors
    queue: Queue | None = None  # and who then sits in each restaurant


def positions(turn: Array, width: int) -> Array:
    return (turn * stride(width) + jnp.arange(stride(width), dtype=jnp.int32))[:, None]


def at_turn(tokens: Array, turn: Array) -> Array:
    return lax.dynamic_slice_in_dim(tokens, turn * stride(len(tokens)), stride(len(tokens)))


def n_turns(lengths: Array, width: int) -> Array:
    return ceil_div(lengths.max(), stride(width))


def count_topics(topics: Array, lengths: Array, max_topics: int) -> tuple[Array, Array]:
    """`Batch.repeats` and `Batch.own`."""
    width, lanes = len(topics), jnp.arange(len(lengths))
    earlier = jnp.tri(stride(width), k=-1, dtype=bool)[:, :, None]

    def count(turn: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        (repeats, own), drawn = carry, at_turn(topics, turn)
        found = own[lanes, drawn] + (earlier & (drawn[:, None] == drawn)).sum(1, dtype=jnp.int32)
        own = own.at[lanes, drawn].add((positions(turn, width) < lengths).astype(jnp.int32))
        return lax.dynamic_update_slice_in_dim(repeats, found, turn * len(drawn), 0), own

    start = jnp.zeros_like(topics), jnp.zeros((len(lengths), max_topics), jnp.int32)
    return lax.fori_loop(0, n_turns(lengths, width), count, start)
