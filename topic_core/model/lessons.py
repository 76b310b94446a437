"""What the encoder is trained on: the shares to aim at, and the texts of each round."""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from topic_core.training import Targets
from topic_core.vectors import unit_rows

_TEMPERATURE = 0.1
_RIDGE, _MOST_CORRECTING, _AT_ONCE = 0.5, 2048, 8192
_PER_ROUND = 0.5  # of the texts that are not known; seeing all in every round would teach the mistakes too
_REPEATS = 2  # of a known text in a round


def known_of_points(point_of_row: np.ndarray, known: np.ndarray, n_points: int) -> np.ndarray:
    """The commonest known topic among each point's rows, or −1."""
    rows = np.flatnonzero((known >= 0) & (point_of_row >= 0))
    shape = n_points, known.max(initial=0) + 1
    votes = sparse.csr_array((np.ones(len(rows)), (point_of_row[rows], known[rows])), shape)
    return np.where(votes.sum(1) > 0, votes.argmax(1), -1)


def targets_of(points: np.ndarray, shares: np.ndarray) -> Targets:
    """The squared and normalised shares, and the topics' centres under those weights."""
    weights = shares**2 / np.maximum((shares**2).sum(1, keepdims=True), 1e-30)
    mean = points.mean(0)
    return Targets(weights, unit_rows(weights.T @ unit_rows(points - mean)), mean, _TEMPERATURE)


def shares_by_centres(points: np.ndarray, targets: Targets) -> np.ndarray:
    """The shares that training fits to the targets."""
    cosines = unit_rows(points - targets.mean) @ targets.centres.T
    return softmax(np.where(targets.centres.any(1), cosines / targets.temperature, -np.inf), axis=1)


def _kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """It is positive definite, so the regression is stable. The square favours the nearest texts."""
    cosines = first @ second.T
    return cosines + cosines**2


def corrected(points: np.ndarray, shares: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Shares in which a known text that the centres get wrong pulls the texts like it to its own topic.

    The centres' errors on the known texts are spread by kernel ridge regression on the centred cosines.
    """
    targets, rows = targets_of(points, shares), np.flatnonzero(known >= 0)
    by_centres, truth = shares_by_centres(points, targets), known[:, None] == np.arange(shares.shape[1])
    blended = (shares + by_centres) / 2
    if len(some := rows[:_MOST_CORRECTING]):
        centred = unit_rows(points - targets.mean)
        among = _kernel(centred[some], centred[some]) + _RIDGE * np.eye(len(some))
        weights = np.linalg.solve(among, truth[some] - by_centres[some]).astype(np.float32)
        for start in range(0, len(points), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            blended[part] += _kernel(centred[part], centred[some]) @ weights
    blended = np.maximum(blended, 0)
    blended[rows] = truth[rows]
    return (blended / np.maximum(blended.sum(1, keepdims=True), 1e-30)).astype(np.float32)


def one_round(is_known: np.ndarray, may_learn: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The texts of a round: the known ones, and a draw from the others.

    Doubtful texts are among them, with their soft shares. Left out, they drift, and loose corpora lose.
    """
    known, others = (rng.permutation(np.flatnonzero(rows)) for rows in (is_known, may_learn & ~is_known))
    n_of_known = np.clip(len(is_known) // 2, len(known), _REPEATS * len(known))  # which bounds the time
    return np.concatenate([np.resize(known, n_of_known), others[: int(np.ceil(_PER_ROUND * len(others)))]])
