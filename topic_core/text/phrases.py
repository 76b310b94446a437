"""Runs of words that count as one word."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from topic_core.text.corpus import Corpus

Phrases = frozenset[tuple[str, ...]]
_PHRASE_COUNT = 5
_PHRASE_NPMI = 0.5


def find_phrases(corpus: Corpus, stopped: frozenset[str]) -> Phrases:
    """Pairs of adjacent content words that occur together far more often than by chance."""
    size, tokens, owners = len(corpus.words), corpus.tokens.astype(np.int64), corpus.owners
    content = np.array([word not in stopped for word in corpus.words], bool)[tokens]
    adjacent = content[:-1] & content[1:] & (owners[:-1] == owners[1:])
    pairs, together = np.unique((tokens[:-1] * size + tokens[1:])[adjacent], return_counts=True)
    first, second = np.divmod(pairs, size)
    alone, joint = np.bincount(tokens, minlength=size) / max(len(tokens), 1), together / max(len(tokens), 1)
    npmi = np.log(joint / (alone[first] * alone[second])) / -np.log(joint)
    keep = (together >= _PHRASE_COUNT) & (npmi >= _PHRASE_NPMI)
    return frozenset(
        (corpus.words[a], corpus.words[b]) for a, b in zip(first[keep], second[keep], strict=True)
    )


def join_phrases(texts: Iterable[Sequence[str]], phrases: Phrases) -> Iterator[list[str]]:
    """Each text with its phrases joined by underscores, from the left and the longest first."""
    lengths = sorted(set(map(len, phrases)), reverse=True)
    firsts = {phrase[0] for phrase in phrases}
    for words in texts:
        joined, at = [], 0
        while at < len(words):
            run: Sequence[str] = (words[at],)
            if words[at] in firsts:
                run = next(filter(phrases.__contains__, (tuple(words[at : at + n]) for n in lengths)), run)
            joined.append("_".join(run))
            at += len(run)
        yield joined


def join_corpus(corpus: Corpus, phrases: Phrases) -> Corpus:
    return Corpus.from_tokens(join_phrases(corpus, phrases)) if phrases else corpus
