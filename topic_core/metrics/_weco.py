"""Coherence from word vectors."""

from typing import Literal, overload

import numpy as np

from topic_core.errors import warn
from topic_core.metrics._topics import Topics, caveat, keep_words, mean, read_topics
from topic_core.metrics._word_vectors import WordVectors, unit_vectors
from topic_core.text.corpus import Corpus


def score_cosines(topics: Corpus, word_vectors: WordVectors) -> tuple[np.ndarray, str]:
    """Each topic's mean pairwise cosine, and what to warn of."""
    vectors = unit_vectors(word_vectors, topics.words)
    known = np.linalg.norm(vectors, axis=1) > 0
    kept = keep_words(topics, known)
    n = kept.lengths
    # The squared length of a sum of n unit vectors is n plus the cosines of all ordered pairs.
    cosines = ((kept.counts() @ vectors) ** 2).sum(axis=1) - n
    scores = np.divide(cosines, n * (n - 1), out=np.zeros(len(topics)), where=n >= 2)
    return scores, caveat(topics, known, "word vectors")


@overload
def weco(topics: Topics, word_vectors: WordVectors, *, per_topic: Literal[False] = ...) -> float: ...
@overload
def weco(topics: Topics, word_vectors: WordVectors, *, per_topic: Literal[True]) -> np.ndarray: ...
def weco(topics: Topics, word_vectors: WordVectors, *, per_topic: bool = False) -> float | np.ndarray:
    """Word-embedding coherence: the mean of cos(v_i, v_j) over the pairs of a topic's words.

    A word with no vector, or a zero one, is left out of its topic, and a topic left with no pair of words
    scores 0. One warning reports both.

    Args:
        topics: Word lists of any lengths, best word first.
        word_vectors: A gensim `KeyedVectors`, a mapping from word to vector, or the path of a word2vec
            (text or binary) or GloVe file.
        per_topic: Give each topic's score instead of the mean.

    Returns:
        The mean over the topics, or an array with `per_topic`.

    Example:
        >>> round(metrics.weco([["late", "slow"]], {"late": [1, 0], "slow": [3, 4]}), 3)
        0.6
    """
    scores, message = score_cosines(Corpus.from_tokens(read_topics(topics)), word_vectors)
    if message:
        warn(message)
    return scores if per_topic else mean(scores)
