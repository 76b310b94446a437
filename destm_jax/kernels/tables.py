"""The table draw (the paper's l, equations 8 to 12), as a draw among other texts whose table to join."""

import jax.numpy as jnp
from jax import Array, lax

from destm_jax.kernels.batch import Batch, n_turns
from destm_jax.kernels.categorical import choose
from destm_jax.kernels.data import stride
from destm_jax.kernels.state import Design, Priors, State
from topic_core.errors import InputError
from topic_core.kernels.blocks import ceil_div

_ROUND = 64  # candidates scored at a time


def log_predictive(state: State, batch: Batch, tables: Array, gamma: Array) -> Array:
    """log DM(t) for (candidates, lanes) tables, without the text's own counts.

    Equation 10 has one factor above and one below for each token, so its cost does not grow with K.
    """
    width, lanes = len(batch.topics), jnp.arange(len(batch.texts))
    is_own = tables == state.tables[batch.texts]
    sizes = state.counts.table_tokens[tables] - is_own * batch.lengths + state.n_topics * gamma

    counts, starts = state.counts.table_topics.ravel(), tables.astype(jnp.uint32) * batch.own.shape[1]
    own, quarter = batch.own[lanes, batch.topics], stride(width) // 4

    def ratios(first: Array) -> Array:
        drawn, repeats, mine = (
            lax.dynamic_slice_in_dim(part, first, quarter)[:, None]
            for part in (batch.topics, batch.repeats, own)
        )
        held = (
            counts.at[starts + drawn.astype(jnp.uint32)].get(mode="promise_in_bounds")
            + repeats
            - is_own * mine
        )
        at = first + jnp.arange(quarter)[:, None, None]
        return jnp.where(at < batch.lengths, (held + gamma) / (sizes + at), 1)

    def add(turn: Array, logs: Array) -> Array:
        a, b, c, d = (ratios((4 * turn + part) * quarter) for part in range(4))
        return logs + (jnp.log(a * b) + jnp.log(c * d)).sum(0)

    return lax.fori_loop(0, n_turns(batch.lengths, width), add, jnp.zeros(tables.shape, jnp.float32))


def _scaled(logs: Array) -> Array:
    return jnp.exp(logs - logs.max(0))


def among_neighbours(state: State, batch: Batch, priors: Priors) -> tuple[Array, Array]:
    """(1 + neighbours, lanes) tables and weights: β · DM(empty), then closeness · DM(their table)."""
    if batch.neighbours is None or batch.closeness is None:
        raise InputError("The guided table draw needs links: pass neighbours= to prepare.")
    tables = jnp.vstack([batch.new_tables, state.tables[batch.neighbours]])
    pulls = jnp.vstack([jnp.full(len(batch.texts), priors.beta), batch.closeness])
    return tables, _scaled(jnp.log(pulls) + log_predictive(state, batch, tables, priors.gamma))


def among_members(
    state: State,
    batch: Batch,
    offset: Array,
    priors: Priors,
    most: int | None,
) -> tuple[Array, Array]:
    """(candidates, lanes) tables and weights: β · DM(empty), then (1 + s·[s ≥ η]) · DM(the member's table).

    Of a restaurant with over `most` members, an evenly spaced sample stands for all. `offset` shifts it.
    """
    queue, vectors, new_tables = batch.queue, batch.vectors, batch.new_tables
    if queue is None or vectors is None:
        raise InputError("The paper's table draw needs vectors: pass them to prepare.")
    seats, most = state.restaurants[batch.texts], min(most or len(vectors), len(vectors))
    heads, sizes = queue.heads[seats], queue.tails[seats] - queue.heads[seats]
    spacing, own = jnp.maximum(sizes / most, 1), vectors[batch.texts]

    def score(numbers: Array) -> tuple[Array, Array]:
        """Number −1 is the new table."""
        at = jnp.where(
            sizes > most, jnp.minimum((numbers + offset) * spacing, sizes - 1).astype(int), numbers
        )
        members = queue.members[heads + jnp.maximum(at, 0)]
        similarities = jnp.clip(
            jnp.einsum("lmd,ld->lm", vectors[members.T], own, precision="highest").T, -1, 1
        )
        pulls = spacing * (1 + jnp.where(similarities >= priors.eta, similarities, 0))
        pulls = jnp.where((numbers < jnp.minimum(sizes, most)) & (members != batch.texts), pulls, 0)
        tables = jnp.where(numbers < 0, new_tables, state.tables[members])
        logs = log_predictive(state, batch, tables, priors.gamma)
        return tables, jnp.log(jnp.where(numbers < 0, priors.beta, pulls)) + logs

    if most < _ROUND:
        tables, logs = score(jnp.arange(-1, most)[:, None])
        return tables, _scaled(logs)

    def add_round(number: Array, found: tuple[Array, Array]) -> tuple[Array, Array]:
        tables, logs = score(number * _ROUND + jnp.arange(-1, _ROUND - 1)[:, None])
        return found[0].at[number].set(tables), found[1].at[number].set(logs)

    shape = ceil_div(most + 1, _ROUND), _ROUND, len(new_tables)
    empty = jnp.zeros(shape, jnp.int32), jnp.full(shape, -jnp.inf, jnp.float32)
    tables, logs = lax.fori_loop(0, ceil_div(jnp.minimum(sizes.max(), most) + 1, _ROUND), add_round, empty)
    return tables.reshape(-1, len(new_tables)), _scaled(logs.reshape(-1, len(new_tables)))


def _pick(tables: Array, weights: Array, uniform: Array) -> Array:
    return jnp.take_along_axis(tables, choose(weights, uniform)[0][None], 0)[0]


def join_member(uniforms: Array, state: State, batch: Batch, priors: Priors, design: Design) -> Array:
    """The paper's draw: a new table, or that of another member of the text's restaurant."""
    return _pick(*among_members(state, batch, uniforms[1], priors, design.members), uniforms[0])


def join_neighbour(uniforms: Array, state: State, batch: Batch, priors: Priors, design: Design) -> Array:
    """The guided draw: a new table, or that of a linked text."""
    return _pick(*among_neighbours(state, batch, priors), uniforms[0])
