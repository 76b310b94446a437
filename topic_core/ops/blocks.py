"""Loops over the live part of padded arrays. Their bounds are traced, so one program serves every size."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh

from topic_core.ops.fixed_point import group_sizes
from topic_core.ops.mesh import device_count, device_index, gather, on_cpu

BLOCK = 256
SUMMED = 16 * BLOCK  # rows in one product of `label_sums`


def ceil_div(count: Any, size: int) -> Any:
    return (count + size - 1) // size


def bucket(count: int, least: int = 512) -> int:
    """A padded size at most an eighth above `count`, so that corpora of like size share a program.

    Past a million, memory matters more than compiling, so the steps grow no further.
    """
    step = max(least, 1 << min(max(int(count).bit_length() - 4, 0), 16))
    return step * ceil_div(max(int(count), 1), step)


def coarse_bucket(count: int) -> int:
    """For a program that takes far longer to compile than to run on a few thousand rows of padding."""
    return 512 if count <= 512 else bucket(count, 4096)


def if_known(count: Any, capacity: int) -> int:
    """An array's size for `count`: itself if it is known now, and `capacity` if it is traced."""
    return capacity if isinstance(count, jax.core.Tracer) or not np.isfinite(count) else int(count)


def rows_at_once(mesh: Mesh | None) -> int:
    """As many as a CPU's cache holds. An accelerator does better with few, large operations."""
    return 2 * BLOCK if on_cpu(mesh) else 64 * BLOCK


def map_rows(
    function: Callable[[Array], Any], n_rows: Any, capacity: int, block: int = BLOCK, mesh: Mesh | None = None
) -> Any:
    """Stack `function(row numbers)` over the blocks that cover the first `n_rows`. Later rows are zero.

    With a mesh, and inside `sharded`, the devices take the blocks in turn and all receive the result.
    """
    block, n_devices = min(block, capacity), device_count(mesh)

    def rows(turn: Any) -> Array:
        first = (turn * n_devices + device_index(mesh)) * block
        return jnp.minimum(first + jnp.arange(block), capacity - 1).astype(jnp.int32)

    def fill(turn: Array, stacked: Any) -> Any:
        return jax.tree.map(lambda whole, part: whole.at[turn].set(part), stacked, function(rows(turn)))

    function = jax.jit(function, inline=True)  # traced once for its shapes and its body
    turns = ceil_div(capacity, block * n_devices)
    empty = jax.tree.map(lambda x: jnp.zeros((turns, *x.shape), x.dtype), jax.eval_shape(function, rows(0)))
    stacked = gather(lax.fori_loop(0, ceil_div(n_rows, block * n_devices), fill, empty), mesh, axis=1)
    return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:])[:capacity], stacked)


def true_first(mask: Array) -> tuple[Array, Array]:
    """The positions that are true, in order and followed by zeros, and how many they are."""
    places = jnp.where(mask, jnp.cumsum(mask) - 1, mask.size)
    every = jnp.arange(mask.size, dtype=jnp.int32)
    return jnp.zeros_like(every).at[places].set(every, mode="drop"), mask.sum(dtype=jnp.int32)


class Lists(NamedTuple):
    """List i is `members[starts[i] : starts[i] + sizes[i]]`."""

    members: Array
    starts: Array
    sizes: Array


def stable_order(numbers: Array, most: int) -> Array:
    """`argsort` of whole numbers from 0 to `most`, as a radix sort.

    A CPU sorts one array five times as fast as two, so each digit shares a word with its position.
    """
    positions = jnp.arange(len(numbers), dtype=jnp.uint32)
    order, n_bits = positions, max(len(numbers) - 1, 1).bit_length()
    for shift in range(0, int(most).bit_length(), 32 - n_bits):
        words = numbers[order].astype(jnp.uint32) >> shift << n_bits | positions
        order = order[lax.sort(words, is_stable=False) % (1 << n_bits)]
    return order.astype(jnp.int32)


def lists_by(owners: Array, n_lists: int) -> Lists:
    """For each owner the positions that name it, in order. An owner of `n_lists` or more means none."""
    sizes = group_sizes(owners, n_lists)
    return Lists(stable_order(jnp.minimum(owners, n_lists), n_lists), jnp.cumsum(sizes) - sizes, sizes)


def add_lists(totals: Array, values: Array, lists: Lists) -> Array:
    """Add each list's rows of `values` to its row of `totals`, one after another.

    A scatter-add would do the same, but a GPU gives colliding updates no fixed order.
    """
    # A block takes as long as its longest list, which matters less the more blocks there are.
    block = min(max(BLOCK // 4, len(totals) // 256), 2 * BLOCK, len(totals))
    longest_first = jnp.argsort(-lists.sizes, stable=True)
    longest_first = jnp.pad(longest_first, (0, block), constant_values=len(totals))

    def add_block(number: Array, totals: Array) -> Array:
        rows = lax.dynamic_slice_in_dim(longest_first, number * block, block)
        starts, sizes = lists.starts[rows], lists.sizes.at[rows].get(mode="fill", fill_value=0)

        def add_member(position: Array, sums: Array) -> Array:
            return sums + jnp.where((position < sizes)[:, None], values[lists.members[starts + position]], 0)

        return totals.at[rows].set(lax.fori_loop(0, sizes[0], add_member, totals[rows]), mode="drop")

    return lax.fori_loop(0, ceil_div((lists.sizes > 0).sum(), block), add_block, totals)


def label_sums(values: Array, labels: Array, n_labels: int) -> Array:
    """The sum of the rows with each label, as products in a fixed order. Other labels are left out."""
    block = min(SUMMED, len(values))
    n_blocks, empty = ceil_div(len(values), block), jnp.zeros((n_labels, values.shape[1]), values.dtype)

    def of_block(number: Array) -> Array:
        rows = number * block + jnp.arange(block)
        chosen = (labels[rows] == jnp.arange(n_labels)[:, None]) & (rows < len(values))
        return jnp.matmul(chosen.astype(values.dtype), values[rows], precision="highest")

    return lax.fori_loop(0, n_blocks, lambda number, sums: sums + of_block(number), empty)


def numbers_by_size(labels: Array, n_labels: int) -> Array:
    """A new number for each label, with 0 the most frequent. Equally frequent ones keep their order."""
    sizes = group_sizes(labels, n_labels)
    return jnp.argsort(jnp.argsort(-sizes, stable=True)).astype(jnp.int32)


def padded(array: Any, size: int, fill: Any = 0) -> Any:
    """On the host: `array` with rows of `fill` up to `size`."""
    if len(array) == size:
        return array
    return np.pad(array, [(0, size - len(array))] + [(0, 0)] * (array.ndim - 1), constant_values=fill)


def power_of_two(count: int, least: int = 16) -> int:
    return max(least, 1 << (int(count) - 1).bit_length())
