"""How far the topics of one set differ from each other. These need no reference texts.

An empty topic scores 0 and takes no part in the others' scores; so does a topic with no other to differ
from. A word that a topic repeats counts once, at its best rank.
"""

from collections.abc import Callable
from typing import Literal, overload

import numpy as np

from topic_core.errors import check_number
from topic_core.metrics._topics import Topics, mean, read_topics
from topic_core.metrics._windows import ranges
from topic_core.text.corpus import Corpus

ZERO = 1e-7  # stands in for the probability of a word outside the topic


def _score(topics: Topics, formula: Callable[[Corpus], np.ndarray]) -> np.ndarray:
    lists = read_topics(topics)
    filled = [index for index, topic in enumerate(lists) if topic]
    scores = np.zeros(len(lists))
    if len(filled) >= 2:
        scores[filled] = formula(Corpus.from_tokens(list(dict.fromkeys(lists[index])) for index in filled))
    return scores


def _inverted_overlap(topics: Corpus, p: float) -> np.ndarray:
    """RBO is a sum over the words that two lists share, so pairs of topics that share none cost nothing."""
    order = np.argsort(topics.tokens, kind="stable")
    word, owner, lengths = topics.tokens[order], topics.owners[order], topics.lengths
    rank = order - topics.offsets[owner] + 1
    entries = np.arange(len(word))
    n_later = np.searchsorted(word, word, side="right") - entries - 1
    one, other = np.repeat(entries, n_later), ranges(entries + 1, n_later)

    depth = np.maximum(rank[one], rank[other])  # from here on, both prefixes hold the word
    short = np.minimum(lengths[owner[one]], lengths[owner[other]])
    long = np.maximum(lengths[owner[one]], lengths[owner[other]])
    depths = np.arange(1, lengths.max() + 1)
    seen = np.append(0, np.cumsum((1 - p) * p ** (depths - 1) / depths))
    # Past the end of the shorter list, its rate of agreement is taken to go on for ever.
    overlap = np.where(
        depth <= short,
        seen[short] - seen[depth - 1] + p**short / short,
        seen[long] - seen[depth - 1] + p**long / long,
    )
    total = np.bincount(owner[one], overlap, len(topics)) + np.bincount(owner[other], overlap, len(topics))
    return np.maximum(1 - total / (len(topics) - 1), 0)


def _divergence(topics: Corpus) -> np.ndarray:
    pooled = np.bincount(topics.tokens) / len(topics.tokens)
    own = 1 / topics.lengths[topics.owners]
    inside = own * np.log(own / pooled[topics.tokens])
    outside = ZERO * np.log(ZERO / pooled)
    return outside.sum() + np.bincount(topics.owners, inside - outside[topics.tokens])


def _distance(topics: Corpus) -> np.ndarray:
    # A topic minus the mean of the others is (K · topic − the sum of all) / (K − 1). Shifting every
    # probability by ZERO leaves that unchanged and makes the topics sparse.
    own = 1 / topics.lengths[topics.owners] - ZERO
    total = np.bincount(topics.tokens, own)
    inside = (len(topics) * own - total[topics.tokens]) ** 2 - total[topics.tokens] ** 2
    squares = (total**2).sum() + np.bincount(topics.owners, inside)
    return np.sqrt(np.maximum(squares, 0)) / (len(topics) - 1)


@overload
def irbo(topics: Topics, *, p: float = ..., per_topic: Literal[False] = ...) -> float: ...
@overload
def irbo(topics: Topics, *, p: float = ..., per_topic: Literal[True]) -> np.ndarray: ...
def irbo(topics: Topics, *, p: float = 0.9, per_topic: bool = False) -> float | np.ndarray:
    """1 − the mean extrapolated rank-biased overlap between topics (Webber, Moffat and Zobel, 2010).

    RBO = (1 − p) Σ_d p^(d − 1) A_d, where A_d is the share of their first d words that two lists have in
    common. Past the lists' ends, A_d keeps its last value.

    Args:
        topics: Word lists of any lengths, best word first.
        p: Each rank weighs `p` times the one before.
        per_topic: Give each topic's mean against the others.

    Returns:
        0 if all the lists are equal and 1 if they are disjoint; an array with `per_topic`.

    Example:
        >>> round(metrics.irbo([["late", "parcel"], ["late", "fee"]]), 3)
        0.45
    """
    check_number("p", p, 0, 1, above=True)
    scores = _score(topics, lambda distinct: _inverted_overlap(distinct, float(p)))
    return scores if per_topic else mean(scores)


@overload
def specificity(topics: Topics, *, per_topic: Literal[False] = ...) -> float: ...
@overload
def specificity(topics: Topics, *, per_topic: Literal[True]) -> np.ndarray: ...
def specificity(topics: Topics, *, per_topic: bool = False) -> float | np.ndarray:
    """ProSiT's TS: the mean over topics of Σ_w P(w) log(P(w) / Q(w)).

    P is uniform over a topic's words and 1e-7 elsewhere. Q is that of all the lists pooled.

    Args:
        topics: Word lists of any lengths, best word first.
        per_topic: Give each topic's score instead of the mean.

    Returns:
        The mean over the topics, or an array with `per_topic`.

    Example:
        >>> round(metrics.specificity([["late", "parcel"], ["card", "fee"]]), 3)  # log 2
        0.693
    """
    scores = _score(topics, _divergence)
    return scores if per_topic else mean(scores)


@overload
def dissimilarity(topics: Topics, *, per_topic: Literal[False] = ...) -> float: ...
@overload
def dissimilarity(topics: Topics, *, per_topic: Literal[True]) -> np.ndarray: ...
def dissimilarity(topics: Topics, *, per_topic: bool = False) -> float | np.ndarray:
    """ProSiT's TD: max_k ‖P_k − the mean of the other topics' P‖, where P_k is uniform over topic k's words.

    Args:
        topics: Word lists of any lengths, best word first.
        per_topic: Give each topic's distance instead of the largest.

    Returns:
        The largest Euclidean distance, or an array with `per_topic`.

    Example:
        >>> round(metrics.dissimilarity([["late", "parcel"], ["card", "fee"]]), 3)
        1.0
    """
    scores = _score(topics, _distance)
    return scores if per_topic else float(scores.max(initial=0))


def diversity(topics: Topics) -> float:
    """Distinct words / all words listed, repeats included.

    Args:
        topics: Word lists of any lengths, best word first.

    Returns:
        A number up to 1; 0 if there are no words.

    Example:
        >>> metrics.diversity([["late", "parcel"], ["late", "fee"]])
        0.75
    """
    words = [word for topic in read_topics(topics) for word in topic]
    return len(set(words)) / max(len(words), 1)
