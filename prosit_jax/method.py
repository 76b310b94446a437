"""What both of ProSiT's methods share: the settings, and a record of the ladder."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, TypeVar

import numpy as np
import pandas as pd

from prosit_jax.kernels.features import ALPHA, MAX_TOPICS, MIN_TOPICS
from prosit_jax.kernels.refined import Refinement
from prosit_jax.levels import Level
from topic_core.errors import warn
from topic_core.model.fitted import Fitted
from topic_core.model.method import Diagnostics, Method, Panel, warn_if_not_asked
from topic_core.model.placing import NewTexts

_EXPLANATION = (
    "ProSiT climbs a ladder: each iteration groups the points whose cosine passes the threshold, and their "
    "centroids are the next rung's points."
)


@dataclass(frozen=True, eq=False)
class Climbed:
    n_initial_points: int = field(metadata={"saved_as": "foot"})
    sizes: Sequence[int]  # of the rungs
    thresholds: Sequence[float]
    beta: float
    level_labels: np.ndarray  # (levels, rows)

    def ladder_table(self) -> pd.DataFrame:
        iterations = np.arange(len(self.sizes)) + 1
        return pd.DataFrame({"iteration": iterations, "threshold": self.thresholds, "n_points": self.sizes})


State = TypeVar("State", bound=Climbed)


@dataclass(frozen=True)
class Climber(Method[State]):
    """A method that climbs the ladder. The fields are `ProSiT`'s options."""

    n_topics: int | None = None
    alpha: float = ALPHA
    beta: float = 0.5
    min_topics: int = MIN_TOPICS
    max_topics: int | None = None
    temperature: float = 1.0
    refinement: Refinement = Refinement()

    grid_columns: ClassVar[tuple[str, ...]] = ("alpha", "beta")
    usual_max_topics: ClassVar[int] = MAX_TOPICS

    def levels(self, fitted: Fitted[State]) -> list[Level]:
        """A partition for each row of `level_labels`."""
        raise NotImplementedError

    def centroids(self, fitted: Fitted[State]) -> tuple[np.ndarray, np.ndarray]:
        """The vectors that stand for the topics, and the topic of each."""
        raise NotImplementedError

    @property
    def most_topics(self) -> int:
        return self.max_topics or max(self.usual_max_topics, self.min_topics)

    def warn_of_number(self, n_topics: int, cause: str) -> None:
        warn_if_not_asked(n_topics, self.n_topics, cause)
        was_asked = self.n_topics is None and self.min_topics != MIN_TOPICS
        if was_asked and n_topics < self.min_topics:
            warn(f"The model has {n_topics} topics, fewer than min_topics={self.min_topics}.")

    def diagnose(self, fitted: Fitted[State]) -> Diagnostics:
        state = fitted.state
        sizes = " → ".join(f"{size:,}" for size in [state.n_initial_points, *state.sizes])
        findings = [f"Ladder at α = {self.alpha:g}: {sizes}", f"Words from β = {state.beta:g} of each topic"]
        panels = [
            Panel("Points left on the rung", [np.array(state.sizes)], logarithmic=True),
            Panel("Cosine threshold", [np.array(state.thresholds)]),
        ]
        return Diagnostics(findings, _EXPLANATION, panels)

    def similarities(self, fitted: Fitted[State], new: NewTexts) -> np.ndarray:
        centroids, topics = self.centroids(fitted)
        order = np.argsort(topics)
        keys = fitted.documents.index.over(centroids[order]).points
        starts = np.searchsorted(topics[order], np.arange(fitted.n_topics))
        cosines = np.zeros((len(new.texts), fitted.n_topics), np.float32)
        for part in new.chunks(fitted.documents.index):
            cosines[part.rows] = np.maximum.reduceat(part.directions @ keys.T, starts, axis=1)
        return new.of_rows(cosines)
