"""A partition of the fitted documents at one rung of the ladder."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from topic_core.forking import check_not_forked
from topic_core.model.topics import Words
from topic_core.vectors import read_only


@dataclass(frozen=True, eq=False)
class Level:
    """An entry of `ProSiT.levels_`.

    Attributes:
        n_topics: How many topics hold a document.
        labels: Each row's topic, with 0 the largest and −1 for an empty row.
    """

    n_topics: int
    labels: np.ndarray = field(repr=False)
    _describe: Callable[[], Words] = field(repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", read_only(self.labels))

    @cached_property
    def _words(self) -> Words:
        check_not_forked()
        return self._describe()

    def top_words(self, n: int = 10) -> list[list[str]]:
        return self._words.top(n)
