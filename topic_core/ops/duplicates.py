"""Finds the unit vectors that are equal but for rounding, without comparing all pairs."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

_TABLES = 6
_PROJECTIONS = 4  # for each table
_BIN = 2e-5  # rounding moves a projection by about 1e-7
_ROWS = 64  # at once: too few to wake the threads of BLAS, which then spin while the fit needs their cores


def first_parallel(directions: np.ndarray) -> np.ndarray:
    """For each unit vector, the first that it equals but for rounding, which may be itself.

    This is locality-sensitive hashing. Two vectors are joined if, in any table, all their projections fall
    in the same bins. A pair that differs by rounding is missed once in 10⁹, and a pair 1e-4 apart is rarely
    joined.
    """
    n, width = directions.shape
    rng = np.random.default_rng(0)
    axes, offsets = rng.normal(size=(width, _TABLES * _PROJECTIONS)), rng.random(_TABLES * _PROJECTIONS)
    multipliers = rng.integers(2**62, size=_PROJECTIONS)
    keys = np.empty((n, _TABLES), np.int64)
    for start in range(0, n, _ROWS):
        bins = np.floor(directions[start : start + _ROWS] @ axes / _BIN + offsets).astype(np.int64)
        keys[start : start + _ROWS] = bins.reshape(-1, _TABLES, _PROJECTIONS) @ multipliers
    partners = np.concatenate([_first_equal(column) for column in keys.T])
    pairs = sparse.coo_array(
        (np.ones(len(partners), bool), (np.tile(np.arange(n), _TABLES), partners)), (n, n)
    )
    return _first_equal(connected_components(pairs, directed=False)[1])


def _first_equal(values: np.ndarray) -> np.ndarray:
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    return first[inverse]
