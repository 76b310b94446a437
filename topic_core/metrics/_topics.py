"""Word lists as checked arrays of ids, and the rule for words that a reference lacks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np

from topic_core.errors import InputError
from topic_core.text.corpus import Corpus

Topics = Iterable[Iterable[str]]

NAMED_WORDS = 30
BLOCK_PAIRS = 2**20


def is_ordered(value: Any) -> bool:
    """Whether iterating gives items in a meaningful order, rather than letters, keys or an error."""
    return not isinstance(value, str | bytes | Mapping | Set) and np.iterable(value)


def read_topics(topics: Topics, name: str = "topics") -> list[list[str]]:
    if not is_ordered(topics):
        raise InputError(f"{name} must be a list of word lists, not {type(topics).__name__}.")
    lists = []
    for index, topic in enumerate(topics):
        if not is_ordered(topic):
            raise InputError(f"{name}[{index}] must be a list of words, not {topic!r:.60}.")
        lists.append(list(topic))
        for word in lists[-1]:
            if not isinstance(word, str):
                raise InputError(f"{name}[{index}] must hold only strings, not {word!r:.60}.")
    return lists


def pool(topic_sets: Sequence[list[list[str]]]) -> tuple[Corpus, np.ndarray]:
    """Every topic as one text of a corpus, and the set that it came from."""
    topics = Corpus.from_tokens(topic for topics in topic_sets for topic in topics)
    return topics, np.repeat(np.arange(len(topic_sets)), [len(topics) for topics in topic_sets])


def keep_words(topics: Corpus, known: np.ndarray) -> Corpus:
    """Leave the unknown words out of each topic. Unlike `Corpus.restrict`, this keeps the ids."""
    kept = known[topics.tokens]
    return Corpus(topics.words, topics.tokens[kept], np.append(0, np.cumsum(kept))[topics.offsets])


def equal_length_blocks(topics: Corpus) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The topics that have a pair of words, as row numbers and a (rows, length) array of word ids."""
    lengths = topics.lengths
    for length in np.unique(lengths[lengths >= 2]).tolist():
        rows = np.flatnonzero(lengths == length)
        size = max(1, BLOCK_PAIRS // length**2)
        for block in np.split(rows, range(size, len(rows), size)):
            yield block, topics.tokens[topics.offsets[block, None] + np.arange(length)]


def caveat(topics: Corpus, known: np.ndarray, reference: str) -> str:
    """What the user should hear about words and topics that could not be scored; empty if all could."""
    sentences = []
    lacking = [str(topics.words[word]) for word in np.flatnonzero(~known)]
    if lacking:
        named = ", ".join(map(repr, lacking[:NAMED_WORDS]))
        rest = f" and {len(lacking) - NAMED_WORDS} more" if len(lacking) > NAMED_WORDS else ""
        sentences.append(f"The {reference} lack {named}{rest}; topics are scored on their other words.")
    if pairless := np.count_nonzero(keep_words(topics, known).lengths < 2):
        sentences.append(
            f"Topics with fewer than two words in the {reference} get the measure's fallback score: "
            f"{pairless} of {len(topics)} here."
        )
    return " ".join(sentences)


def mean(scores: np.ndarray, fallback: float = 0.0) -> float:
    return float(scores.mean()) if len(scores) else fallback
