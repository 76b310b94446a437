"""The one neighbour search: tiled, exact, and the same for any tile size and number of devices.

A float32 product errs by about 1e-6, and its rounding changes with the shape of the tile. So it only draws
up a shortlist. Whatever is close is decided by the chord ‖u − v‖, which has no cancellation, and chords
within `TIE` of each other go to the lower index.
"""

from functools import partial, reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import sequential_vmap
from jax.sharding import Mesh

from topic_core.ops.blocks import BLOCK, ceil_div, map_rows, power_of_two, true_first
from topic_core.ops.mesh import SPLIT, WHOLE, device_count, device_memory, on_any_mesh, on_cpu, sharded

TIE = 1e-6
MARGIN = 1e-5  # how far a product's cosine is distrusted
SPARE = 7  # places on a shortlist beyond the neighbours asked for
NONE = -4.0  # the cosine of an unfilled place
FAR = 4.0  # and its chord
_BUCKET = 8  # cosines that one maximum stands for
_RANKED = 1024  # rows, whose numbers share an int32 with a cosine
_LOWEST = -(2**31)


class Tile(NamedTuple):
    queries: int = 512
    keys: int = 4096


class Shortlist(NamedTuple):
    ids: Array  # (queries, places), by falling cosine
    cosines: Array


class Neighbours(NamedTuple):
    """(queries, k), nearest first. With fewer than k keys, the last places have a cosine below −1."""

    ids: Array
    chords: Array

    @property
    def cosines(self) -> Array:
        return 1 - self.chords**2 / 2


def tile_for(mesh: Mesh | None) -> Tile:
    """A tile that fits a CPU's cache, or takes about a hundredth of an accelerator's memory.

    Args:
        mesh: The devices, or None for the default one.

    Returns:
        The queries and keys that a search multiplies at once.

    Example:
        >>> prosit_jax.nearest(points, points, 3, tile=prosit_jax.tile_for(None)).ids.shape
        (40, 3)
    """
    if on_cpu(mesh):
        return Tile(128, 32_768)  # choosing among all the keys at once is a third of the work
    keys = 16_384
    return Tile(min(max(1 << (device_memory(mesh) // (100 * 4 * keys)).bit_length() - 1, 512), 4096), keys)


def decided_at_once(width: int) -> int:
    """Rows whose chords are measured together. On a CPU, so few that their keys stay in its cache."""
    return min(max(6400 // width, 16), 64) if on_cpu(None) else 2048


def unit(vectors: Array) -> Array:
    """Scale rows to length 1, without overflow. A zero row stays zero, and its gradient is finite."""
    largest = lax.stop_gradient(jnp.abs(vectors).max(-1, keepdims=True))
    scaled = vectors / jnp.where(largest > 0, largest, 1)
    lengths = jnp.linalg.norm(jnp.where(largest > 0, scaled, 1), axis=-1, keepdims=True)
    return scaled / jnp.where(largest > 0, lengths, 1)


def normalised(vectors: Array) -> Array:
    """`unit` in fewer passes, for sums of unit vectors, whose squares cannot overflow."""
    squares = (vectors * vectors).sum(-1, keepdims=True)
    return vectors / jnp.sqrt(jnp.where(squares > 0, squares, 1))


def cosines(queries: Array, keys: Array) -> Array:
    """All pairs of two sets of unit vectors. Accelerators default to a precision that errs by 1e-3."""
    return jnp.einsum("qd,kd->qk", queries, keys, precision="highest")


def highest(scores: Array, axis: int = 1) -> Array:
    """`argmax` by one plain maximum, which is several times quicker on a CPU.

    A score's place replaces its last bits. So of 1,000 scores, those within 1e-4 of their size are tied.
    """
    last_bits = power_of_two(scores.shape[axis], 1) - 1
    bits = lax.bitcast_convert_type(scores, jnp.int32)
    in_order = jnp.where(bits < 0, bits ^ ~_LOWEST, bits)
    places = lax.broadcasted_iota(jnp.int32, scores.shape, axis)
    return ~((in_order | last_bits) - places).max(axis) & last_bits


def most_alike(queries: Array, keys: Array) -> Array:
    """The key with each query's highest cosine, where a near tie needs none of `nearest`'s care."""
    return highest(cosines(keys, queries) - 1, 0)  # near 0, floats lie closest together


def empty_shortlist(n_queries: int, places: int) -> Shortlist:
    return Shortlist(
        jnp.zeros((n_queries, places), jnp.int32), jnp.full((n_queries, places), NONE, "float32")
    )


def _tile(keys: Array, start: Any, width: int, order: Array | None) -> tuple[Array, Array]:
    """Where a tile begins, which is before `start` at the end of unpermuted keys, and its keys."""
    if order is not None:
        return start, keys[order[start + jnp.arange(width)]]
    first = jnp.minimum(start, len(keys) - width).astype(jnp.int32)
    return first, lax.dynamic_slice_in_dim(keys, first, width)


def tile_cosines(
    queries: Array, keys: Array, start: Any, stop: Any, width: int, order: Array | None = None
) -> tuple[Array, Array]:
    """Where a tile begins, and its cosines, with `NONE` outside [start, stop). `order` permutes the keys."""
    first, tile = _tile(keys, start, width, order)
    ids = first + jnp.arange(width)
    return first, jnp.where((ids >= start) & (ids < stop), cosines(queries, tile), NONE)


def _best_rows(found: Array, places: int) -> Array:
    """(places, columns): the rows of each column's highest cosines, from the best down, to within 1e-6.

    A CPU's `top_k` takes one query at a time, on one core. Taking the next maximum of all queries at once is
    several times quicker. A row's number makes its cosine unique.
    """
    if not on_cpu(None) or len(found) > _RANKED:
        return lax.top_k(found.T, places)[1].T
    steps = (jnp.maximum(found, -1.5) * 2**20).astype(jnp.int32)
    unique = steps * _RANKED - jnp.arange(len(found), dtype=jnp.int32)[:, None]

    def next_best(last: Array, _: None) -> tuple[Array, Array]:
        best = jnp.where(unique < last, unique, _LOWEST).max(0)
        return best, best

    ranked = lax.scan(next_best, jnp.full(found.shape[1], ~_LOWEST, jnp.int32), length=places)[1]
    return -ranked % _RANKED


def _pick(values: Array, rows: Array) -> Array:
    return jnp.take_along_axis(values, rows, 0, mode="promise_in_bounds")


def _leading(found: Array, places: int) -> Array:
    """Few rows that include each column's best: those of the buckets with the best maxima."""
    n_buckets = len(found) // _BUCKET
    if len(found) % _BUCKET or n_buckets < max(1.5 * places, 64):
        return jnp.broadcast_to(jnp.arange(len(found), dtype=jnp.int32)[:, None], found.shape)
    maxima = reduce(jnp.maximum, jnp.split(found, _BUCKET))
    buckets = _leading(maxima, places)
    buckets = _pick(buckets, _best_rows(_pick(maxima, buckets), places))
    offsets = n_buckets * jnp.arange(_BUCKET, dtype=jnp.int32)
    return (buckets + offsets[:, None, None]).reshape(-1, found.shape[1])


def improve(
    best: Shortlist,
    queries: Array,
    keys: Array,
    start: Any,
    stop: Any,
    width: int,
    order: Array | None = None,
) -> Shortlist:
    """Update a block's shortlists with `keys[start:stop]`, a tile at a time. Each query has a column."""
    width, places = min(width, len(keys)), best.ids.shape[1]

    def visit(number: Array, best: Shortlist) -> Shortlist:
        begin = start + number * width
        first, tile = _tile(keys, begin, width, order)

        def masked(found: Array, rows: Array) -> Array:
            return jnp.where((first + rows >= begin) & (first + rows < stop), found, NONE)

        products = cosines(tile, queries)
        rows = _leading(masked(products, jnp.arange(width)[:, None]), places)
        found = masked(_pick(products, rows), rows)  # so that no masked copy of the tile is made
        ids, found = jnp.vstack([best.ids, first + rows]), jnp.vstack([best.cosines, found])
        at = _best_rows(found, places)
        return Shortlist(_pick(ids, at), _pick(found, at))

    best = lax.fori_loop(0, ceil_div(stop - start, width), visit, jax.tree.map(jnp.transpose, best))
    return jax.tree.map(jnp.transpose, best)


def shortlist(
    queries: Array,
    keys: Array,
    n_queries: Any,
    n_keys: Any,
    places: int,
    tile: Tile,
    mesh: Mesh | None = None,
    rows: Array | None = None,
) -> Shortlist:
    """The keys with the highest products among the first `n_keys`, for the first `n_queries` of `rows`."""

    def search(at: Array) -> Shortlist:
        block = queries[at if rows is None else rows[at]]
        return improve(empty_shortlist(len(at), places), block, keys, 0, n_keys, tile.keys)

    return map_rows(search, n_queries, len(queries), tile.queries, mesh)


def most_above(
    points: Array, n_points: Any, asking: Array, floor: Array, tile: Tile, mesh: Mesh | None
) -> Array:
    """The most live points that have a product above `floor` with any one of the points that are `asking`."""
    width, (rows, n_rows) = min(tile.keys, len(points)), true_first(asking)

    def count(at: Array) -> Array:
        def visit(number: Array, total: Array) -> Array:
            found = tile_cosines(points[rows[at]], points, number * width, n_points, width)[1]
            return total + (found > floor).sum(1, dtype=jnp.int32)

        total = lax.fori_loop(0, ceil_div(n_points, width), visit, jnp.zeros(len(at), jnp.int32))
        return jnp.where(at < n_rows, total, 0)

    return map_rows(count, n_rows, len(points), tile.queries, mesh).max()


def chord(u: Array, v: Array) -> Array:
    return jnp.sqrt(((u - v) ** 2).sum(-1))


def _up_to_last(mask: Array) -> Array:
    """The number of rows up to the last that is true."""
    return jnp.where(mask, jnp.arange(len(mask)) + 1, 0).max()


def chords(queries: Array, keys: Array, ids: Array, wanted: Array) -> Array:
    """The chord from each query to each of its `ids` where `wanted`. A row should want few."""

    def of_rows(rows: Array) -> Array:
        def measure_next(carry: tuple[Array, Array]) -> tuple[Array, Array]:
            waiting, lengths = carry
            at = waiting.argmax(1)
            chosen = waiting & (jnp.arange(ids.shape[1]) == at[:, None])
            measured = chord(queries[rows], keys[ids[rows, at]])
            return waiting & ~chosen, jnp.where(chosen, measured[:, None], lengths)

        start = wanted[rows], jnp.zeros((len(rows), ids.shape[1]), jnp.float32)
        return lax.while_loop(lambda carry: carry[0].any(), measure_next, start)[1]

    return jnp.where(wanted, map_rows(of_rows, _up_to_last(wanted.any(1)), len(ids), BLOCK // 2), FAR)


def _ranks(*keys: Array) -> Array:
    """Each entry's place in its short row, by the first key, then the next, then its position."""
    earlier = jnp.tri(keys[0].shape[1], k=-1, dtype=bool)
    for key in reversed(keys):
        earlier = (key[:, None] < key[..., None]) | ((key[:, None] == key[..., None]) & earlier)
    return earlier.sum(2, dtype=jnp.int32)


def _at_ranks(values: Array, ranks: Array, wanted: Array) -> Array:
    return jnp.where(ranks[:, None] == wanted[:, None], values[:, None], 0).sum(2, dtype=values.dtype)


def level_ties(lengths: Array, kth: Array) -> Array:
    """Make the chords that tie with the k-th exactly equal to it."""
    return jnp.where(jnp.abs(lengths - kth) <= TIE, kth, lengths)


def decide(queries: Array, keys: Array, listed: Shortlist, k: int) -> tuple[Neighbours, Array]:
    """The k nearest on each shortlist, and the cosine under which no key could have been among them.

    Above k = 1 the shortlists must be by falling cosine.
    """
    floor = (listed.cosines.max(1) if k == 1 else listed.cosines[:, k - 1]) - MARGIN
    wanted = (listed.cosines >= floor[:, None]) & (listed.cosines > NONE)
    if k == 1:  # the ladder's case, in which few chords are wanted
        lengths = chords(queries, keys, listed.ids, wanted)
        tied = lengths - lengths.min(1, keepdims=True) <= TIE
        ids = jnp.where(tied, listed.ids, len(keys)).min(1, keepdims=True)
        return Neighbours(ids, jnp.where(listed.ids == ids, lengths, FAR).min(1, keepdims=True)), floor

    def of_rows(rows: Array) -> Neighbours:
        """Counting the smaller entries is several times quicker than XLA's sort."""
        ids = listed.ids[rows]
        lengths = jnp.where(wanted[rows], chord(queries[rows, None], keys[ids]), FAR)
        kth = _at_ranks(lengths, _ranks(lengths), jnp.array([k - 1]))
        ranks = _ranks(level_ties(lengths, kth), ids)
        return Neighbours(*(_at_ranks(each, ranks, jnp.arange(k)) for each in (ids, lengths)))

    found = map_rows(of_rows, _up_to_last(wanted[:, 0]), len(queries), decided_at_once(keys.shape[1]))
    return found._replace(chords=jnp.where(wanted[:, :1], found.chords, FAR)), floor


def rescan(found: Neighbours, queries: Array, keys: Array, unsure: Array, allowed: Any) -> Neighbours:
    """Measure every chord for the rows whose ties run past their shortlist. `allowed(row)` masks the keys."""
    rows, n_rows = true_first(unsure)
    k = found.ids.shape[1]

    def scan(number: Array, found: Neighbours) -> Neighbours:
        row = rows[number]
        lengths = jnp.where(allowed(row), chord(queries[row], keys), FAR)
        lengths = jnp.pad(lengths, (0, k), constant_values=FAR)
        kth = -lax.top_k(-lengths, k)[0].min()
        ids = lax.top_k(-level_ties(lengths, kth), k)[1]  # of equal values, top_k takes the first
        return Neighbours(found.ids.at[row].set(ids % len(keys)), found.chords.at[row].set(lengths[ids]))

    return lax.fori_loop(0, n_rows, scan, found)


def confirm(listed: Shortlist, queries: Array, keys: Array, live: Array, n_keys: Any, k: int) -> Neighbours:
    """The exact k nearest of the `live` queries, from their shortlists."""
    listed = listed._replace(cosines=jnp.where(live[:, None], listed.cosines, NONE))
    found, floor = decide(queries, keys, listed, k)
    unsure = (listed.cosines[:, -1] >= floor) & (listed.cosines[:, -1] > NONE)
    return rescan(found, queries, keys, unsure, lambda row: jnp.arange(len(keys)) < n_keys)


@on_any_mesh
@partial(jax.jit, static_argnames=("k", "tile", "mesh"))
def nearest(
    queries: Array, keys: Array, k: int, n_keys: Any = None, *, tile: Tile = Tile(), mesh: Mesh | None = None
) -> Neighbours:
    """For each query u, the k keys v with the least chord ‖u − v‖ = √(2 − 2 cos(u, v)).

    Args:
        queries: (n, d) unit vectors. A row of zeros is padding, and gets no neighbours.
        keys: (m, d) unit vectors.
        k: Static.
        n_keys: The keys that are not padding, traced; all by default.
        tile: The static size of one product. It changes speed and memory, never the result.
        mesh: Devices that share the queries and the result. Each holds all the keys.

    Returns:
        `Neighbours`, nearest first.

    Example:
        >>> prosit_jax.nearest(points, points, 3).ids[:4, 0].tolist()
        [0, 1, 2, 3]
    """

    @sequential_vmap  # in lockstep, every loop would copy its whole carry at each step
    def search(queries: Array, keys: Array, n_keys: Array) -> Neighbours:
        live = queries.any(1)
        listed = shortlist(queries, keys, _up_to_last(live), n_keys, k + SPARE, tile)
        return confirm(listed, queries, keys, live, n_keys, k)

    queries, keys = queries.astype(jnp.float32), keys.astype(jnp.float32)
    n_keys = jnp.asarray(len(keys) if n_keys is None else n_keys, jnp.int32)
    n_queries = len(queries)
    queries = jnp.pad(queries, ((0, -n_queries % device_count(mesh)), (0, 0)))
    found = sharded(search, mesh, (SPLIT, WHOLE, WHOLE), SPLIT)(queries, keys, n_keys)
    return jax.tree.map(lambda each: each[:n_queries], found)
