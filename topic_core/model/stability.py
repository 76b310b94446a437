"""How well each topic recurs when part of the texts is fitted again."""

import warnings

import numpy as np
import pandas as pd
from scipy import sparse

from topic_core import progress
from topic_core.errors import TopicWarning, check_number
from topic_core.forking import check_not_forked
from topic_core.model.documents import Source
from topic_core.model.fitted import Fitted


def _best_jaccard(labels: np.ndarray, others: np.ndarray, n_topics: int) -> np.ndarray:
    """For each topic A, the largest |A ∩ B| / |A ∪ B| over the other topics B; NaN if A is empty."""
    both = sparse.coo_array((np.ones(len(labels)), (labels, others)), (n_topics, others.max() + 1)).toarray()
    sizes = both.sum(1, keepdims=True)
    return np.where(sizes[:, 0] > 0, (both / np.maximum(sizes + both.sum(0) - both, 1)).max(1), np.nan)


def stability(fitted: Fitted, n_refits: int, share: float, random_state: int) -> pd.Series:
    check_number("n_refits", n_refits, 1, whole=True)
    check_number("share", share, 0, 1, above=True)
    check_number("random_state", random_state, 0, 2**32 - 1, whole=True)
    check_not_forked()
    fitted = fitted.units
    documents, steering, rng = fitted.documents, fitted.steering, np.random.default_rng(random_state)
    n_points, scores = len(documents.index.points), []
    method = fitted.method.for_refit(max(fitted.n_topics, len(steering.names) if steering else 0))
    with warnings.catch_warnings(action="ignore", category=TopicWarning):
        for refit in range(n_refits):
            progress.note(f"Refit {refit + 1} of {n_refits}.")
            points = rng.permutation(n_points)[: max(round(share * n_points), 1)]
            rows = np.flatnonzero(np.isin(documents.point_of_row, points))
            sample, known = documents.take(rows), steering and steering._replace(known=steering.known[rows])
            found = method.fit(Source(fitted.reader, sample, sample.index.points[sample.point_of_row], known))
            scores.append(_best_jaccard(fitted.topics.labels[rows], found.labels, fitted.n_topics))
    return pd.DataFrame(scores).mean().fillna(0).rename("Stability").rename_axis("Topic")
