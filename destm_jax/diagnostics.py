"""Whether a run can be trusted, from its traces."""

from typing import Any

import numpy as np

from topic_core.errors import InputError

WINDOW = 10
GAIN = 0.005  # nats per token


def rhat(draws: Any) -> float:
    """Split R-hat of (chains, draws): near 1 if all the half-chains agree, above 1.1 if they plainly do not.

    One chain is compared with itself. A quantity that never varies gets 1.
    """
    draws = np.atleast_2d(np.asarray(draws, np.float64))
    half = draws.shape[1] // 2
    if draws.ndim != 2 or half < 2:
        raise InputError(f"R-hat needs (chains, draws) with at least 4 draws, not the shape {draws.shape}.")
    halves = np.vstack([draws[:, :half], draws[:, -half:]])
    within, between = halves.var(1, ddof=1).mean(), halves.mean(1).var(ddof=1)
    if within == 0:
        return 1.0 if between == 0 else np.inf
    return float(np.sqrt((half - 1) / half + between / within))


def has_levelled(log_likelihoods: np.ndarray) -> bool:
    """Whether the last `WINDOW` sweeps gained less than `GAIN` on the `WINDOW` before them."""
    if len(log_likelihoods) < 2 * WINDOW:
        return False
    earlier, later = log_likelihoods[-2 * WINDOW :].reshape(2, WINDOW).mean(1)
    return bool(later - earlier < GAIN)
