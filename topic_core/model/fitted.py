"""Everything that a fit leaves behind. Tables, plots, edits and the saved form are functions of it."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Generic, NamedTuple

import numpy as np

from topic_core import __version__
from topic_core.errors import check_number, warn
from topic_core.kernels.mesh import describe
from topic_core.model.documents import Documents, Reader, Source
from topic_core.model.method import Learnt, Method, State
from topic_core.model.topics import Topics, Words, confident


class Provenance(NamedTuple):
    versions: dict[str, str]  # of the packages that ran the fit
    devices: str


@dataclass(frozen=True, eq=False)
class Fitted(Generic[State]):
    model_name: str
    options: dict[str, Any]  # the estimator's, as they were at the fit, in JSON's types
    method: Method[State]
    state: State
    reader: Reader
    documents: Documents
    topics: Topics
    words: Words
    provenance: Provenance

    @property
    def n_topics(self) -> int:
        return len(self.topics)

    @property
    def min_confidence(self) -> float | None:
        return self.options["min_confidence"]

    @property
    def labels(self) -> np.ndarray:
        """Each row's topic; −1 for an empty row, or one under `min_confidence`."""
        return confident(self.topics.shares, self.topics.labels, self.min_confidence)

    @property
    def confidence(self) -> np.ndarray:
        """Each row's top share; 0 for an empty row."""
        return np.where(self.topics.labels < 0, np.float32(0), self.topics.shares.max(1))

    @property
    def names(self) -> list[str]:
        """The name that the user set, or else the method's phrase, or else the topic's first three words."""
        found = self.words.names or [", ".join(words) or "(no words)" for words in self.words.top(3)]
        return [self.topics.names.get(topic, name) for topic, name in enumerate(found)]

    def captions(self, n_words: int) -> list[str]:
        """Each topic's name and words, without a name that is merely its first words."""
        return [
            f"{name}: {', '.join(words)}"
            if words and (self.words.names or topic in self.topics.names)
            else ", ".join(words) or name
            for topic, (name, words) in enumerate(zip(self.names, self.words.top(n_words), strict=True))
        ]

    def check_topic(self, topic: Any) -> None:
        check_number("A topic", topic, 0, self.n_topics - 1, whole=True)


def assemble(
    model_name: str, options: dict[str, Any], method: Method[State], source: Source, learnt: Learnt[State]
) -> Fitted[State]:
    """Number what a method learnt by size, and describe it."""
    documents, least = source.documents, options["min_confidence"]
    as_learnt = Topics(learnt.shares, learnt.labels, learnt.centroid_distance, learnt.sums)
    topics = as_learnt.merged(np.arange(len(as_learnt)), least)
    if least is not None and (best := topics.shares.max(1)[topics.labels >= 0].max()) < least:
        warn(f"Every text is under min_confidence={least:g}: the top share is {best:.2g}.")
    words = method.describe(documents, source.reader, topics, learnt.state)
    versions = {"prosit-destm": __version__, "jax": version("jax"), "numpy": np.__version__}
    provenance = Provenance(versions, describe(documents.index.mesh))
    return Fitted(
        model_name, options, method, learnt.state, source.reader, documents, topics, words, provenance
    )
