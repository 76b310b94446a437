"""Which words count: learnt from the fitted texts, and applied alike to new ones."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from unicodedata import normalize

import numpy as np

from topic_core.errors import InputError, check_number, check_switch
from topic_core.text.corpus import Corpus
from topic_core.text.languages import detect_language, language_code, stop_words_of
from topic_core.text.texts import Texts
from topic_core.text.tokens import fold, tokenize

Tokenizer = Callable[[str], Iterable[str]]
_PHRASE_COUNT = 5
_PHRASE_NPMI = 0.5


@dataclass(frozen=True)
class Vocabulary:
    words: tuple[str, ...]
    phrases: frozenset[tuple[str, str]]
    language: str
    rules: int = 2  # as in `WordOptions`

    def read(self, texts: Texts, tokenizer: Tokenizer | None) -> Corpus:
        return _join(_all_tokens(texts, tokenizer), self.phrases).restrict(self.words)


@dataclass(frozen=True)
class WordOptions:
    """The estimators' options of the same names. `rules` is 1 to read texts as format-1 models did."""

    language: str = "auto"
    stop_words: Collection[str] | None = None
    tokenizer: Tokenizer | None = None
    phrases: bool = False
    min_count: int = 1
    max_share: float = 1.0
    max_words: int | None = None
    rules: int = 2

    def __post_init__(self) -> None:
        if self.language != "auto":
            language_code(self.language)
        if self.stop_words is not None and not _are_words(self.stop_words):
            raise InputError("stop_words must be a list of words. Choose a language's list with language=...")
        if self.tokenizer is not None and not callable(self.tokenizer):
            raise InputError("tokenizer must be a function from a text to its tokens.")
        check_switch("phrases", self.phrases)
        check_number("min_count", self.min_count, 1, whole=True)
        check_number("max_share", self.max_share, 0, 1, above=True)
        if self.max_words is not None:
            check_number("max_words", self.max_words, 1, whole=True)

    def learn(self, texts: Texts) -> tuple[Vocabulary, Corpus]:
        corpus = _all_tokens(texts, self.tokenizer)
        language = self.language_of(corpus)
        stopped = self.stopped(language, own_tokens=texts.given is not None or self.tokenizer is not None)
        phrases = _find_phrases(corpus, stopped) if self.phrases else frozenset()
        corpus = _join(corpus, phrases)
        counts = np.bincount(corpus.tokens, minlength=len(corpus.words))
        keep = (counts >= self.min_count) & np.array([word not in stopped for word in corpus.words], bool)
        if self.max_share < 1:
            keep &= corpus.presence().sum(axis=0) <= self.max_share * len(corpus)
        if self.max_words is not None:
            keep[np.argsort(-counts * keep, kind="stable")[self.max_words :]] = False
        words = tuple(compress(corpus.words, keep))
        return Vocabulary(words, phrases, language, self.rules), corpus.restrict(words)

    def language_of(self, corpus: Corpus) -> str:
        return detect_language(corpus) if self.language == "auto" else language_code(self.language)

    def stopped(self, language: str, own_tokens: bool) -> frozenset[str]:
        extra = frozenset(() if self.stop_words is None else self.stop_words)
        if own_tokens:  # used as given, unless the user asks otherwise
            return extra if self.language == "auto" else extra | stop_words_of(language)
        english = stop_words_of("en") if self.language == "auto" else frozenset()
        return stop_words_of(language) | english | {normalize("NFKC", fold(word)) for word in extra}


def _all_tokens(texts: Texts, tokenizer: Tokenizer | None) -> Corpus:
    if texts.given is not None:
        return texts.given
    if tokenizer is None:
        return Corpus.from_tokens(tokenize(texts))
    return Corpus.from_tokens(_own_tokens(text, tokenizer) if text.strip() else [] for text in texts)


def _are_words(value: object) -> bool:
    is_list = isinstance(value, Collection) and not isinstance(value, str)
    return is_list and all(isinstance(word, str) for word in value)  # type: ignore[attr-defined]


def _own_tokens(text: str, tokenizer: Tokenizer) -> list[str]:
    tokens = tokenizer(text)
    if not _are_words(tokens := list(tokens) if isinstance(tokens, Iterator) else tokens):
        raise InputError(f"The tokenizer must return a list of strings, not {tokens!r:.60}.")
    return list(tokens)


def _find_phrases(corpus: Corpus, stopped: frozenset[str]) -> frozenset[tuple[str, str]]:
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


def join_phrases(words: Sequence[str], phrases: frozenset[tuple[str, str]]) -> Iterator[str]:
    at = 0
    while at < len(words):
        length = 2 if tuple(words[at : at + 2]) in phrases else 1
        yield "_".join(words[at : at + length])
        at += length


def _join(corpus: Corpus, phrases: frozenset[tuple[str, str]]) -> Corpus:
    return Corpus.from_tokens(list(join_phrases(words, phrases)) for words in corpus) if phrases else corpus
