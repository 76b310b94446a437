"""A fit's labels, words and names. This runs under the first release too, so it imports little."""

from typing import NamedTuple

import numpy as np

from prosit_jax import ProSiT


class Described(NamedTuple):
    labels: np.ndarray
    words: list[list[str]]
    names: list[str]

    @classmethod
    def of(cls, model: ProSiT) -> "Described":
        return cls(model.labels_, model.top_words(), model.topic_names_)


def fit_and_describe(texts: list[str], vectors: np.ndarray, n_topics: int, folder: str) -> Described:
    """The model is saved in `folder`."""
    model = ProSiT(n_topics).fit(texts, embeddings=vectors)
    model.save(folder)
    return Described.of(model)
