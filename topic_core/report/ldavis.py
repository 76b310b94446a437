"""A model in the form that pyLDAvis takes."""

from typing import Any

import numpy as np

from topic_core.errors import InputError
from topic_core.model.fitted import Fitted

_FLOOR = 1e-12  # pyLDAvis takes the logarithm of every probability


def _normalised(rows: np.ndarray) -> np.ndarray:
    rows = rows.astype(np.float64) + _FLOOR
    return rows / rows.sum(1, keepdims=True)


def pyldavis_arguments(fitted: Fitted) -> dict[str, Any]:
    documents, labels, n_topics = fitted.documents, fitted.labels, fitted.n_topics
    if n_topics < 2:
        raise InputError("pyLDAvis needs at least two topics, and this model has one.")
    rows = np.flatnonzero((labels >= 0) & (documents.corpus.lengths > 0))
    if not len(rows):
        raise InputError("pyLDAvis shows word counts, and no document with a topic has a word.")
    counts = documents.corpus.counts()
    frequencies = counts[rows].sum(0)
    used = np.flatnonzero(frequencies)
    if np.allclose(fitted.words.components.sum(1), 1, atol=1e-3):
        topic_words, shares = fitted.words.components[:, used], fitted.topics.shares[rows]
    else:
        # Scores are no distribution. Counting each document wholly to its topic makes every bar a true count.
        topic_words = (documents.members(labels, n_topics) @ counts[:, used]).toarray()
        shares = labels[rows, None] == np.arange(n_topics)
    return {
        "topic_term_dists": _normalised(topic_words),
        "doc_topic_dists": _normalised(shares),
        "doc_lengths": documents.corpus.lengths[rows],
        "vocab": [documents.corpus.words[word] for word in used],
        "term_frequency": frequencies[used],
        "sort_topics": False,
        "start_index": 0,
    }
