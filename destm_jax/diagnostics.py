"""Whether a run can be trusted, from its traces."""

from typing import Any

import numpy as np

from topic_core.errors import InputError


def rhat(draws: Any, least_spread: float = 0.0) -> float:
    """Split R-hat of (chains, draws): near 1 if all the half-chains agree, above 1.1 if they plainly do not.

    With half-chains of n draws, R-hat = √((n − 1) / n + B / W). W is the mean of their variances, and B the
    variance of their means (Gelman et al., Bayesian Data Analysis, section 11.4). This runs on the host.

    Args:
        draws: (chains, draws), or one chain, which is compared with itself.
        least_spread: W counts as at least its square. R-hat has no scale of its own, so without this it
            flags chains that differ by any amount, however small, if each of them wanders slowly.

    Returns:
        R-hat. A quantity that never varies gets 1.

    Example:
        >>> round(destm_jax.rhat([[1, 2, 1, 2], [5, 6, 5, 6]]), 2)
        3.34
    """
    draws = np.atleast_2d(np.asarray(draws, np.float64))
    half = draws.shape[1] // 2
    if draws.ndim != 2 or half < 2:
        raise InputError(f"R-hat needs (chains, draws) with at least 4 draws, not the shape {draws.shape}.")
    halves = np.vstack([draws[:, :half], draws[:, -half:]])
    within, between = max(halves.var(1, ddof=1).mean(), least_spread**2), halves.mean(1).var(ddof=1)
    if within == 0:
        return 1.0 if between == 0 else np.inf
    return float(np.sqrt((half - 1) / half + between / within))
