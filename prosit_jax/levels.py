"""A partition of the fitted documents at one rung of the ladder."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from prosit_jax.words import describe
from topic_core.model.documents import Documents
from topic_core.model.topics import Words


@dataclass(frozen=True, eq=False)
class Level:
    """An entry of `ProSiT.levels_`.

    Attributes:
        n_topics: How many topics hold a document.
        labels: Each row's topic, with 0 the largest and −1 for an empty row.
    """

    n_topics: int
    labels: np.ndarray = field(repr=False)
    _documents: Documents = field(repr=False)
    _chords: np.ndarray | None = field(repr=False)  # to the rung's centroids; None for the topics' own means
    _beta: float = field(repr=False)
    _method: str = field(repr=False)

    @cached_property
    def _words(self) -> Words:
        chords = self._documents.chords(self.labels, self.n_topics) if self._chords is None else self._chords
        return describe(self._documents, self.labels, chords, [self._beta], self._method)[0]

    def top_words(self, n: int = 10) -> list[list[str]]:
        return self._words.top(n)
