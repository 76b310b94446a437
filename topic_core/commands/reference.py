"""The measures and the outside corpus that `grid` and `evaluate` score with."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, islice

from topic_core import metrics
from topic_core.commands.flags import Reading, Scoring
from topic_core.commands.inputs import noted_table
from topic_core.errors import InputError
from topic_core.files.streaming import stream_lines
from topic_core.metrics._many import read_measures
from topic_core.text.corpus import Corpus
from topic_core.text.tokens import tokenize
from topic_core.text.vocabulary import WordOptions, join_phrases

_SAMPLE = 2000  # texts from which the language is detected


def chosen_measures(scoring: Scoring) -> list[str]:
    if scoring.tokenized and scoring.reference is None:
        raise InputError("--tokenized describes the --reference corpus, and there is none.")
    if scoring.word_vectors is not None and not scoring.word_vectors.is_file():
        raise InputError(f"--word-vectors {scoring.word_vectors} is no file.")
    listed = metrics.MEASURES if scoring.measures is None else map(str.strip, scoring.measures.split(","))
    return read_measures(list(listed), scoring.word_vectors is not None)


def _texts(file: str, reading: Reading) -> Iterator[str]:
    is_plain = file == "-" or file.lower().removesuffix(".gz").endswith(".txt")
    if is_plain and replace(reading, encoding=None) == Reading():
        return stream_lines(file, reading.encoding)
    return iter(noted_table(file, reading).texts)


def reference_tokens(
    scoring: Scoring,
    reading: Reading,
    words: WordOptions,
    phrases: frozenset[tuple[str, str]],
    scored: Collection[str] = (),
) -> Iterator[list[str]]:
    """The corpus as a fit would tokenise it, except that no `scored` word counts as a stop word.

    The first texts are read at once, so that a wrong file is refused before any work.
    """
    assert scoring.reference is not None
    texts = _texts(scoring.reference, reading)
    tokens = (text.split() for text in texts) if scoring.tokenized else tokenize(texts)
    sample = list(islice(tokens, _SAMPLE))
    if not sample:
        raise InputError(f"The reference {scoring.reference} is empty.")
    if scoring.tokenized:
        return chain(sample, tokens)
    language = words.language_of(Corpus.from_tokens(sample))
    stopped = words.stopped(language, own_tokens=False).difference(scored)
    joined = (join_phrases(text, phrases) if phrases else text for text in chain(sample, tokens))
    return ([word for word in text if word not in stopped] for text in joined)
