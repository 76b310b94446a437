"""A third model, in one file. test_third_model.py shows what it gets from topic_core."""

from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import normalize

from topic_core.estimator.base import TopicModel
from topic_core.model.method import Diagnostics, Learnt, Method, Panel


@dataclass(frozen=True, eq=False)
class History:
    mean_cosines: np.ndarray


@dataclass(frozen=True)
class Lloyd(Method):
    n_topics: int = 8

    state_type = History

    def fit(self, source):
        documents, history = source.documents, []
        points = documents.index.points
        centres = points[:1]
        while len(centres) < self.n_topics:
            centres = np.vstack([centres, points[(points @ centres.T).max(1).argmin()]])
        for _ in range(10):
            cosines = points @ centres.T
            labels = documents.of_rows(cosines.argmax(1))
            sums = documents.sums(labels, self.n_topics)
            centres = normalize(sums)
            history.append(cosines.max(1).mean())
        shares = normalize(np.exp(10 * cosines), "l1")[documents.point_of_row]
        return Learnt(shares, labels, documents.chords(labels, len(sums)), sums, History(np.array(history)))

    def diagnose(self, fitted):
        history = fitted.state.mean_cosines
        return Diagnostics([f"Mean cosine: {history[-1]:.2f}"], panels=[Panel("Mean cosine", [history])])


@dataclass(eq=False, repr=False)
class SphericalKMeans(TopicModel):
    n_topics: int = 8
    method: str = "lloyd"

    _kind = "k-means"
    _methods = {"lloyd": Lloyd}  # noqa: RUF012
    _axes = ("n_topics",)
