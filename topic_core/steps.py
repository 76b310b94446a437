"""An estimator's first steps by themselves, for those who call the pure functions."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from topic_core.errors import check_choice, check_number
from topic_core.ops.mesh import device_mesh
from topic_core.ops.neighbours import Neighbours, tile_for
from topic_core.search import Index
from topic_core.text import tokens
from topic_core.text.cleaning import Cleaner
from topic_core.text.texts import as_texts
from topic_core.text.vocabulary import WordOptions
from topic_core.vectors import as_vectors, directions_of


def tokenize(
    texts: Any,
    *,
    language: str | None = "auto",
    stop_words: Collection[str] | None = None,
    phrases: bool = False,
    min_count: int = 1,
    max_share: float = 1.0,
    max_words: int | None = None,
) -> list[list[str]]:
    """The words of each text that an estimator with the same options would count.

    Args:
        texts: Strings, or token lists that are used as given.
        language: Whose stop words to leave out. None keeps every word of the strings, whatever else is asked.
        stop_words: More words to leave out.
        phrases: Join frequent phrases into one word.
        min_count: Leave out rarer words.
        max_share: Leave out words that more than this share of the texts hold.
        max_words: Keep only this many of the most frequent words.

    Returns:
        A list of words for each text.

    Example:
        >>> topic_core.tokenize(["The parcel was late!", "Refund it"])
        [['parcel', 'late'], ['refund']]
    """
    if language is None:
        return list(tokens.tokenize(as_texts(texts)))
    options = WordOptions(language, stop_words, None, phrases, min_count, max_share, max_words)
    return list(options.learn(as_texts(texts))[1])


def clean_texts(texts: Any) -> list[str]:
    """The texts as a default method's encoder reads them: without boilerplate, links, @names and markup.

    Encode these if your own vectors are to match those of a fit, and pass `fit` the original texts.

    Args:
        texts: All the texts of the fit, since boilerplate is what many of them share.

    Returns:
        A string for each text. It is empty if nothing else is left.

    Example:
        >>> topic_core.clean_texts(["RT @jo: The <b>van</b> is late https://t.co/x1"])
        ['The van is late']
    """
    texts = as_texts(texts)
    return list(Cleaner.learn(texts).clean(texts))


def find_neighbours(
    vectors: Any, k: int, *, neighbours: str = "exact", devices: Sequence[Any] | None = None
) -> Neighbours:
    """Each row's k nearest rows by cosine, itself among them, as the estimators search them.

    Args:
        vectors: (rows, d), of any length.
        k: How many to find.
        neighbours: "exact" or "approximate". The latter needs the rows in no particular order.
        devices: The JAX devices that share the search; all by default.

    Returns:
        (rows, k) `ids`, `chords` and `cosines`, nearest first.

    Example:
        >>> found = topic_core.find_neighbours(vectors, 5)
        >>> own_graph = prosit_jax.Graph(found.ids, found.cosines.clip(0))
        >>> labels = refined.fit(refined.prepare(vectors, tokens), 2, graph=own_graph).labels
        >>> labels.tolist() == themes.tolist()
        True
    """
    vectors, mesh = as_vectors(vectors), device_mesh(devices)
    check_number("k", k, 1, len(vectors), whole=True)
    check_choice("neighbours", neighbours, ("exact", "approximate"))
    directions = directions_of(vectors, np.arange(len(vectors)))
    return Index(directions, mesh, tile_for(mesh), neighbours == "approximate").query(directions, k)
