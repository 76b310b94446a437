"""Coherence from co-occurrence in reference texts. Each formula maps P(i, j) to one score per topic."""

import math
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, overload

import numpy as np

from topic_core.errors import InputError, check_choice, check_number, warn
from topic_core.metrics._counts import count
from topic_core.metrics._stream import Texts
from topic_core.metrics._topics import (
    Topics,
    caveat,
    equal_length_blocks,
    keep_words,
    mean,
    pool,
    read_topics,
)
from topic_core.metrics._windows import Window
from topic_core.text.corpus import Corpus

EPSILON = 1e-12


def _pmi(joint: np.ndarray) -> np.ndarray:
    single = np.diagonal(joint, axis1=1, axis2=2)
    return np.log((joint + EPSILON) / (single[:, :, None] * single[:, None, :]))


def _npmi(joint: np.ndarray) -> np.ndarray:
    return _pmi(joint) / -np.log(joint + EPSILON)


def _pair_mean(scores: np.ndarray) -> np.ndarray:
    later, earlier = np.tril_indices(scores.shape[1], -1)
    return scores[:, later, earlier].mean(axis=1)


def _c_uci(joint: np.ndarray, ids: np.ndarray) -> np.ndarray:
    return _pair_mean(_pmi(joint))


def _c_npmi(joint: np.ndarray, ids: np.ndarray) -> np.ndarray:
    return _pair_mean(_npmi(joint))


def _u_mass(joint: np.ndarray, ids: np.ndarray) -> np.ndarray:
    earlier = np.diagonal(joint, axis1=1, axis2=2)[:, None, :]
    return _pair_mean(np.log((joint + EPSILON) / earlier))


def _c_v(joint: np.ndarray, ids: np.ndarray) -> np.ndarray:
    # gensim gives a word listed m times one coordinate, m times as large: the same angles as m of √m.
    copies = (ids[:, :, None] == ids[:, None, :]).sum(axis=1, keepdims=True)
    words = _npmi(joint) * np.sqrt(copies)
    topic = words.sum(axis=1, keepdims=True)
    norms = np.linalg.norm(words, axis=2) * np.linalg.norm(topic, axis=2)
    return np.divide((words * topic).sum(axis=2), norms, out=np.zeros_like(norms), where=norms > 0).mean(1)


class Measure(NamedTuple):
    formula: Callable[[np.ndarray, np.ndarray], np.ndarray]
    window: Window
    fallback: float  # for a topic with no pair of words; low, so that a search never prefers one


GENSIM_MEASURES = {
    "c_v": Measure(_c_v, Window(110, forgetful=True), 0.0),
    "c_npmi": Measure(_c_npmi, Window(10, forgetful=True), -1.0),
    "c_uci": Measure(_c_uci, Window(10, forgetful=True), math.log(EPSILON)),
    "u_mass": Measure(_u_mass, Window(None), math.log(EPSILON)),
}
COUNTED = GENSIM_MEASURES | {"pmi": Measure(_c_uci, Window(10), math.log(EPSILON))}


def choose_windows(names: Sequence[str], size: int | None) -> dict[str, Window]:
    windows = {name: COUNTED[name].window for name in names}
    if size is None:
        return windows
    check_number("window", size, 1, whole=True)
    sliding = {name: kind._replace(size=int(size)) for name, kind in windows.items() if kind.size}
    if not sliding:
        raise InputError("window applies only to c_v, c_npmi, c_uci and pmi; u_mass counts whole texts.")
    return windows | sliding


def score_counted(
    topics: Corpus, sets: np.ndarray, texts: Texts, windows: dict[str, Window], only_matching_texts: bool
) -> tuple[dict[str, np.ndarray], str]:
    """Each measure's score for each topic, and what to warn of."""
    counts = count(topics, sets, texts, windows.values(), only_matching_texts)
    known = next(iter(counts.values())).together.diagonal() > 0
    scores = {name: np.full(len(topics), COUNTED[name].fallback) for name in windows}
    for rows, ids in equal_length_blocks(keep_words(topics, known)):
        joint = {kind: counted.probabilities(ids, sets[rows]) for kind, counted in counts.items()}
        for name, kind in windows.items():
            scores[name][rows] = COUNTED[name].formula(joint[kind], ids)
    return scores, caveat(topics, known, "reference texts")


@overload
def coherence(
    topics: Topics,
    texts: Texts,
    measure: str = ...,
    *,
    window: int | None = ...,
    per_topic: Literal[False] = ...,
    only_matching_texts: bool = ...,
) -> float: ...
@overload
def coherence(
    topics: Topics,
    texts: Texts,
    measure: str = ...,
    *,
    window: int | None = ...,
    per_topic: Literal[True],
    only_matching_texts: bool = ...,
) -> np.ndarray: ...
def coherence(
    topics: Topics,
    texts: Texts,
    measure: str = "c_v",
    *,
    window: int | None = None,
    per_topic: bool = False,
    only_matching_texts: bool = False,
) -> float | np.ndarray:
    """Mean coherence of word lists, equal to that of gensim's `CoherenceModel` on all the words given.

    With P the share of windows that hold the words, PMI(i, j) = log((P(i, j) + 1e-12) / (P(i) P(j))) and
    NPMI(i, j) = PMI(i, j) / −log(P(i, j) + 1e-12). UCI and NPMI are their means over a topic's pairs. UMass
    is the mean of log((P(i, j) + 1e-12) / P(j)), where j ranks above i. C_V is the mean cosine between each
    word's vector of NPMIs and the sum of those vectors.

    As in gensim, a sliding window loses a word as soon as one copy of it leaves. A word that the texts
    lack is left out of its topic, and a topic left with no pair of words gets the measure's fallback
    (0 for C_V, −1 for NPMI, log 1e-12 for UCI and UMass). One warning reports both.

    Args:
        topics: Word lists of any lengths, best word first.
        texts: Token lists, read once and in chunks.
        measure: "c_v", "c_npmi", "c_uci" or "u_mass".
        window: Tokens in a window; by default 110 for C_V and 10 for NPMI and UCI. UMass takes none.
        per_topic: Give each topic's score instead of the mean.
        only_matching_texts: Leave out texts that hold no word of any topic, as ProSiT's tables do.

    Returns:
        The mean over the topics, or an array with `per_topic`.

    Example:
        >>> texts = [["late", "parcel"], ["card", "fee"]]
        >>> round(metrics.coherence([["late", "parcel"]], texts, "c_npmi"), 3)
        1.0
    """
    check_choice("measure", measure, GENSIM_MEASURES)
    windows = choose_windows([measure], window)
    scores, message = score_counted(*pool([read_topics(topics)]), texts, windows, only_matching_texts)
    if message:
        warn(message)
    return scores[measure] if per_topic else mean(scores[measure], COUNTED[measure].fallback)


@overload
def pmi(topics: Topics, texts: Texts, *, window: int = ..., per_topic: Literal[False] = ...) -> float: ...
@overload
def pmi(topics: Topics, texts: Texts, *, window: int = ..., per_topic: Literal[True]) -> np.ndarray: ...
def pmi(topics: Topics, texts: Texts, *, window: int = 10, per_topic: bool = False) -> float | np.ndarray:
    """DESTM's PMI score (its equation 17): the mean of log P(i, j) / (P(i) P(j)) over a topic's pairs.

    1e-12 is added to P(i, j), since the paper leaves pairs that never meet undefined. This is UCI
    coherence, except that a word stays in a window until its last copy leaves.

    Args:
        topics: Word lists of any lengths, best word first.
        texts: Token lists of an outside corpus. Words that it lacks are treated as in `coherence`.
        window: Tokens in a window.
        per_topic: Give each topic's score instead of the mean.

    Returns:
        The mean over the topics, or an array with `per_topic`.

    Example:
        >>> round(metrics.pmi([["late", "parcel"]], [["late", "parcel"], ["card", "fee"]]), 3)  # log 2
        0.693
    """
    windows = choose_windows(["pmi"], window)
    scores, message = score_counted(*pool([read_topics(topics)]), texts, windows, False)
    if message:
        warn(message)
    return scores["pmi"] if per_topic else mean(scores["pmi"], COUNTED["pmi"].fallback)
