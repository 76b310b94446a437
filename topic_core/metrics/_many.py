"""Score all the topic sets of a grid from one count."""

from collections.abc import Callable, Iterable

import numpy as np

from topic_core.errors import InputError, check_choice, warn
from topic_core.metrics._coherence import COUNTED, choose_windows, score_counted
from topic_core.metrics._distinctness import dissimilarity, diversity, irbo, specificity
from topic_core.metrics._stream import Texts
from topic_core.metrics._topics import Topics, is_ordered, mean, pool, read_topics
from topic_core.metrics._weco import score_cosines
from topic_core.metrics._word_vectors import WordVectors

MEASURES = ("c_v", "c_npmi", "c_uci", "u_mass", "irbo", "specificity", "dissimilarity", "diversity")

WITHIN_SET: dict[str, Callable[[Topics], float]] = {
    "irbo": irbo,
    "specificity": specificity,
    "dissimilarity": dissimilarity,
    "diversity": diversity,
}


def score_many(
    topic_sets: Iterable[Topics],
    texts: Texts | None,
    measures: Iterable[str] = MEASURES,
    *,
    window: int | None = None,
    only_matching_texts: bool = False,
    word_vectors: WordVectors | None = None,
) -> list[dict[str, float]]:
    """One dict of scores for each set of topics, equal to scoring the sets one at a time.

    Args:
        topic_sets: For each model, its word lists.
        texts: As in `coherence`; read once for all sets and measures. May be None if no measure counts.
        measures: Any of `MEASURES`, "pmi" and "weco". The dicts keep their order.
        window: Replaces the default size of every sliding window.
        only_matching_texts: For each set, leave out the texts that hold none of its words.
        word_vectors: As in `weco`. Giving them adds "weco" to the measures.

    Returns:
        For each set, a dict from measure to score.

    Example:
        >>> metrics.score_many([[["late"], ["fee"]], [["late"], ["late"]]], None, ["diversity"])
        [{'diversity': 1.0}, {'diversity': 0.5}]
    """
    names = read_measures(measures, word_vectors is not None)
    windows = choose_windows([name for name in names if name in COUNTED], window)
    if not is_ordered(topic_sets):
        raise InputError(f"topic_sets must be a list of topic sets, not {type(topic_sets).__name__}.")
    lists = [read_topics(topics, f"topic_sets[{index}]") for index, topics in enumerate(topic_sets)]
    topics, sets = pool(lists)

    per_topic: dict[str, np.ndarray] = {}
    vector_caveat = text_caveat = ""
    # The vectors come first, so that a wrong path is reported before a long stream is read.
    if word_vectors is not None:
        per_topic["weco"], vector_caveat = score_cosines(topics, word_vectors)
    if windows:
        if texts is None:
            raise InputError(f"Reference texts are needed for {', '.join(windows)}.")
        counted, text_caveat = score_counted(topics, sets, texts, windows, only_matching_texts)
        per_topic |= counted
    for message in filter(None, [text_caveat, vector_caveat]):
        warn(message)

    bounds = np.searchsorted(sets, np.arange(len(lists) + 1))

    def score(name: str, index: int) -> float:
        if name in WITHIN_SET:
            return WITHIN_SET[name](lists[index])
        fallback = COUNTED[name].fallback if name in COUNTED else 0.0
        return mean(per_topic[name][bounds[index] : bounds[index + 1]], fallback)

    return [{name: score(name, index) for name in names} for index in range(len(lists))]


def read_measures(measures: Iterable[str], has_vectors: bool) -> list[str]:
    if not is_ordered(measures):
        raise InputError(f"measures must be a list of names, not {measures!r}.")
    names = list(measures)
    for name in names:
        check_choice("Each measure", name, [*COUNTED, *WITHIN_SET, "weco"])
    if has_vectors:
        names.append("weco")
    elif "weco" in names:
        raise InputError("The measure weco needs word_vectors.")
    return list(dict.fromkeys(names))
