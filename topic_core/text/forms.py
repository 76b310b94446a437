"""Which words are forms of one word."""

from collections.abc import Sequence

import numpy as np
import Stemmer


def stem_ids(words: Sequence[str], language: str) -> np.ndarray:
    """For each word, the position of the first with the same Snowball stem, ignoring case and hyphens."""
    stems = [word.lower().replace("-", "") or word for word in words]
    try:
        stems = Stemmer.Stemmer(language, 0).stemWords(stems)
    except KeyError:  # Snowball lacks the language, but English words turn up in every one
        stems = Stemmer.Stemmer("en", 0).stemWords(stems)
    first: dict[str, int] = {}
    return np.array([first.setdefault(stem, position) for position, stem in enumerate(stems)], np.int32)
