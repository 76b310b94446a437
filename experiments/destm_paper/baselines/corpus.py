"""Texts as one row of tokens, and the counts and estimates that every baseline makes of them."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

MAX_LENGTH = 60  # products over a longer text could leave the range of a float


class Corpus(NamedTuple):
    words: Array  # (tokens,)
    texts: Array  # (tokens,) the text that each token is in
    starts: Array  # (texts + 1,) where each text begins, and where the last ends
    frequencies: Array  # (V,) of each word

    @classmethod
    def of(cls, documents: list[list[str]]) -> tuple["Corpus", np.ndarray]:
        """The corpus and its vocabulary."""
        vocabulary, words = np.unique(np.concatenate(documents), return_inverse=True)
        lengths = [len(document) for document in documents]
        if max(lengths) > MAX_LENGTH:
            raise ValueError(f"A text has {max(lengths)} words, and the baselines take at most {MAX_LENGTH}.")
        parts = words, np.repeat(range(len(lengths)), lengths), np.cumsum([0, *lengths]), np.bincount(words)
        return cls(*map(jnp.asarray, parts)), vocabulary

    @property
    def n_texts(self) -> int:
        return len(self.starts) - 1

    @property
    def n_words(self) -> int:
        return len(self.frequencies)


class Estimates(NamedTuple):
    topic_words: Array  # (K, V)
    shares: Array  # (texts, K) as the model gives them
    own: Array  # (texts, K) of the text's own tokens


def count(rows: Array, columns: Array, shape: tuple[int, ...], dtype: type = float) -> Array:
    return jnp.zeros(shape, dtype).at[rows, columns].add(1)


def normalise(weights: Array) -> Array:
    return weights / weights.sum(-1, keepdims=True)
