"""Products with a sparse matrix, such as a graph's links, that come out the same on every run."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import sequential_vmap
from jax.experimental.sparse import BCSR

from topic_core.ops.blocks import ceil_div, lists_by
from topic_core.ops.fixed_point import in_steps, step_for
from topic_core.ops.rows import by_columns

_TERMS = 1 << 24  # in one scatter


class Sparse(NamedTuple):
    """Compressed rows: row i has the entries from `starts[i]` to `starts[i + 1]`. Later ones are padding."""

    weights: Array
    columns: Array
    starts: Array

    @property
    def rows(self) -> Array:
        """Each entry's row, which for padding is past the last."""
        return jnp.cumsum(jnp.zeros(len(self.columns), jnp.int32).at[self.starts[1:]].add(1, mode="drop"))


def from_entries(rows: Array, columns: Array, weights: Array, n_rows: int) -> Sparse:
    """An entry in row `n_rows` is padding."""
    members, starts, sizes = lists_by(rows, n_rows)
    starts = jnp.append(starts, sizes.sum()).astype(jnp.int32)
    return Sparse(weights[members].astype(jnp.float32), columns[members].astype(jnp.int32), starts)


@sequential_vmap  # JAX has no batched kernel, and its stand-in holds every term at once
def _row_by_row(values: Array, matrix: Sparse) -> Array:
    columns = jnp.clip(matrix.columns, 0, len(values) - 1)  # the kernel checks none
    return BCSR(matrix._replace(columns=columns), shape=(len(matrix.starts) - 1, len(values))) @ values


def _by_scatter(values: Array, matrix: Sparse) -> Array:
    """In whole steps, since colliding updates have no fixed order."""
    (weights, columns, starts), rows, n_rows = matrix, matrix.rows, len(matrix.starts) - 1
    heaviest = jnp.zeros(n_rows, jnp.float32).at[rows].max(jnp.abs(weights), mode="drop")
    steps = step_for(jnp.diff(starts) * heaviest)[:, None]
    largest = jnp.maximum(jnp.abs(values).max(0), 1e-30)  # by column, since devices split the columns
    run = min(ceil_div(_TERMS, values.shape[1]), len(weights))

    def add_run(number: Array, sums: Array) -> Array:
        at = number * run + jnp.arange(run)
        own = rows.at[at].get(mode="fill", fill_value=n_rows)
        terms = weights[at, None] * values[columns[at]] / largest
        return sums.at[own].add(in_steps(terms, steps[own]), mode="drop")

    empty = jnp.zeros((n_rows, values.shape[1]), jnp.int32)
    return lax.fori_loop(0, ceil_div(len(weights), run), add_run, empty) * steps * largest


def sparse_product(matrix: Sparse, values: Array) -> Array:
    """`matrix @ values`. An accelerator gets a few large operations; a CPU is slow to scatter."""
    return by_columns(
        lambda *given: lax.platform_dependent(*given, cpu=_row_by_row, default=_by_scatter), values, matrix
    )


def two_way(ids: Array, weights: Array) -> Sparse:
    """(W + Wᵀ) / 2, where row i of W has these weights at `ids[i]`."""
    sources, targets = jnp.arange(ids.size, dtype=jnp.int32) // ids.shape[1], ids.ravel()
    halves = jnp.tile(weights.ravel() / 2, 2)
    rows = jnp.where(halves > 0, jnp.concatenate([sources, targets]), len(ids))
    return from_entries(rows, jnp.concatenate([targets, sources]), halves, len(ids))
