"""Checks on document vectors, and their canonical order."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from topic_core.errors import InputError
from topic_core.limits import MAX_DENSE_CELLS
from topic_core.messages import shown
from topic_core.ops.aligned import shared_zeros
from topic_core.ops.duplicates import first_parallel

_ROWS = 256  # at once, which stay in a CPU's cache


def as_vectors(vectors: Any, n_texts: int | None = None, width: int | None = None) -> np.ndarray:
    """A finite (n, d) float32 array. One that already is, memory-mapped or not, is not copied."""
    array = as_table(vectors, n_texts, width)
    for start in range(0, len(array), _ROWS):
        finite = np.isfinite(array[start : start + _ROWS]).all(axis=1)
        if not finite.all():
            raise InputError(f"The vector in row {start + finite.argmin()} holds NaN or infinity.")
    return array


def _stacked(column: np.ndarray) -> np.ndarray:
    """A table from a vector in each cell, which is how pandas and Arrow hand over a column of lists."""
    for row, vector in enumerate(column):
        if np.ndim(vector) == 0:
            raise ValueError(f"row {row} holds {shown(vector)} in place of a vector")
        if len(vector) != len(column[0]):
            raise ValueError(f"row {row} has {len(vector)} numbers, and row 0 has {len(column[0])}")
    return np.array(column.tolist())


def _as_numbers(vectors: Any) -> np.ndarray:
    """An array of real numbers, in their own precision."""
    try:
        array = np.asarray(vectors)
        is_column = array.dtype == object and array.shape[1:] in ((), (1,)) and array.ndim > 0
        if is_column and any(np.ndim(cell) for cell in array.flat):
            array = _stacked(array.ravel())
        if array.dtype.kind == "c":
            raise TypeError("these are complex")
        return array if array.dtype.kind in "fiub" else array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"The vectors must be a table of numbers, one row per text: {error}") from None


def _check_fit_float32(vectors: Any) -> None:
    """Refuse a row, dense or sparse, that float32 would turn into infinities or zeros."""
    if vectors.dtype.kind != "f" or vectors.dtype.itemsize <= 4:
        return
    limits = np.finfo(np.float32)
    for start in range(0, vectors.shape[0], _ROWS):
        largest = abs(vectors[start : start + _ROWS]).max(axis=1)
        largest = largest.toarray().ravel() if sparse.issparse(largest) else largest
        too_large = np.isfinite(largest) & (largest > limits.max)
        too_small = (largest > 0) & (largest < limits.tiny)
        for row in np.flatnonzero(too_large | too_small)[:1]:
            raise InputError(
                f"The vector in row {start + row} is too {'large' if too_large[row] else 'small'} for "
                f"float32: its largest number is {largest[row]:.3g}. Only a vector's direction counts, "
                "so divide each by its largest number."
            )


def as_table(vectors: Any, n_texts: int | None = None, width: int | None = None) -> np.ndarray:
    """`as_vectors` without the check for NaN and infinity."""
    if sparse.issparse(vectors) and np.prod(vectors.shape) > MAX_DENSE_CELLS:
        raise InputError(
            f"Sparse vectors of shape {vectors.shape} exceed the limit of {MAX_DENSE_CELLS:,} cells. "
            "Use fewer words (min_count, max_words) or the 'lsa' encoder."
        )
    array = sparse.csr_array(vectors) if sparse.issparse(vectors) else _as_numbers(vectors)
    if array.ndim != 2 or array.shape[1] == 0:
        raise InputError(f"The vectors must have the shape (texts, dimensions), not {array.shape}.")
    expected = (array.shape[0] if n_texts is None else n_texts, width or array.shape[1])
    if array.shape != expected:
        raise InputError(
            f"The vectors have the shape {array.shape}, but {expected} is needed: one row per text"
            + (", as wide as the fitted vectors." if width else ".")
        )
    _check_fit_float32(array)
    with np.errstate(over="ignore"):  # only beside NaN or infinity, which `as_vectors` reports
        array = array.astype(np.float32, copy=False)
    return array if isinstance(array, np.ndarray) else array.toarray()


def distinct_items(items: Iterable[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each distinct item, and each row's place among those.

    The order is that of a hash. It does not depend on the order of the rows, and any prefix of it is a fair
    sample.
    """
    digests = np.fromiter((hashlib.sha256(item).digest() for item in items), "S16")
    _, first, places = np.unique(digests, return_index=True, return_inverse=True)
    return first, places


def distinct_rows(vectors: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`distinct_items` of some rows. Adding zero makes −0.0 equal to 0.0."""
    chunks = (vectors[rows[start : start + _ROWS]] + np.float32(0) for start in range(0, len(rows), _ROWS))
    first, places = distinct_items(row.tobytes() for chunk in chunks for row in chunk)
    return rows[first], places


def distinct_points(vectors: Any) -> np.ndarray:
    """The distinct vectors, in an order that does not depend on the input's. The ladder starts from them.

    Args:
        vectors: (rows, d). Rows of zeros are left out.

    Returns:
        (points, d) float32.

    Example:
        >>> topic_core.distinct_points([[1, 2], [0, 0], [1, 2]]).tolist()
        [[1.0, 2.0]]
    """
    vectors = as_vectors(vectors)
    return vectors[distinct_rows(vectors, np.flatnonzero(vectors.any(axis=1)))[0]]


def read_only(array: np.ndarray) -> np.ndarray:
    """A view that refuses to be written to, since a change to one fitted array would not reach the others."""
    view = array.view()
    view.flags.writeable = False
    return view


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """A zero row stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def projected(vectors: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The vectors without their parts along some orthonormal directions."""
    if not len(directions):
        return vectors
    rest, axes = np.empty(vectors.shape, np.float32), directions.astype(np.float64)
    for start in range(0, len(vectors), _ROWS):
        chunk = vectors[start : start + _ROWS].astype(np.float64)
        # A matrix product would round a row by its place in the chunk.
        rest[start : start + _ROWS] = chunk - np.einsum(
            "nk,kd->nd", np.einsum("nd,kd->nk", chunk, axes), axes
        )
    return rest


def directions_of(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Some rows as unit vectors, in chunks so that a memory-mapped array is not read whole."""
    directions = shared_zeros((len(rows), vectors.shape[1]), np.float32)
    for start in range(0, len(rows), _ROWS):
        chunk = vectors[rows[start : start + _ROWS]].astype(np.float64)
        lengths = np.sqrt(np.einsum("nd,nd->n", chunk, chunk))
        directions[start : start + _ROWS] = np.divide(chunk, np.maximum(lengths, 1e-300)[:, None], out=chunk)
    return directions


def distinct_directions(
    vectors: np.ndarray, filled: np.ndarray, join_parallel: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's point, and the points as unit vectors. Only the `filled` rows have one; the others get −1.

    With `join_parallel`, vectors that differ only in length or by rounding make one point.
    """
    if not len(filled):
        raise InputError("There is nothing to fit: at least one text needs a vector that is not all zeros.")
    rows, points = distinct_rows(vectors, filled)
    directions = directions_of(vectors, rows)
    if join_parallel:
        kept, joined = np.unique(first_parallel(directions), return_inverse=True)
        if len(kept) < len(directions):
            del directions  # a large corpus has no room for both
            directions, points = directions_of(vectors, rows[kept]), joined[points]
    point_of_row = np.full(len(vectors), -1, np.int32)
    point_of_row[filled] = points
    return point_of_row, directions
