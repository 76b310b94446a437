"""A short phrase from each topic's own texts, as its name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, product
from typing import Any

import numpy as np

from topic_core.model.describing.evidence import Members
from topic_core.model.describing.phrases import Phrase, Phrases
from topic_core.model.describing.words import Descriptors

NO_WORDS = "(no words)"
# The share of a topic's texts that must hold a word of its name, or else a second phrase joins the first.
_ENOUGH_FOR_A_WORD, _ENOUGH_FOR_A_PHRASE = 0.7, 0.5
_MOST_WORDS = 4  # content words in two joined phrases
_USUAL = 0.3  # of the texts with "station" must say "radio station", for that to replace "radio & station"
_KIN = 4  # letters of a word that count as its root when another word holds them


@dataclass(frozen=True, eq=False)
class Names(Sequence[str]):
    """The topics' names, chosen on first use, so that a grid that scores only words pays for none."""

    members: Members
    descriptors: Descriptors
    language: str

    @cached_property
    def _chosen(self) -> list[str]:
        return choose_names(self.members, self.descriptors, self.language)

    def __len__(self) -> int:
        return self.members.n_topics

    def __iter__(self) -> Iterator[str]:
        return iter(self._chosen)

    def __getitem__(self, topic: Any) -> Any:
        return self._chosen[topic]


def choose_names(members: Members, descriptors: Descriptors, language: str) -> list[str]:
    """Name each topic with the phrase that best sums up its words, or with two where one is too narrow.

    Args:
        members: The topics' distinct texts.
        descriptors: Their words.
        language: The code of the texts' language.

    Returns:
        A name for each topic. No two are made of the same words; the topic with more texts chooses first.
    """
    phrases, names = Phrases(members, descriptors, language), [""] * members.n_topics
    runs, sizes = phrases.runs(), members.sizes
    used: set[str | frozenset[int]] = set()
    for topic in np.argsort(-sizes, kind="stable").tolist():
        for stems, name in _proposals(phrases, runs[topic], sizes[topic]):
            if name.casefold() not in used and not (stems and stems in used):
                used |= {stems, name.casefold()}
                names[topic] = name
                break
    return names


def _proposals(phrases: Phrases, runs: list[Phrase], n_texts: int) -> Iterator[tuple[frozenset[int], str]]:
    """Names without end, best first, each with its stems."""
    first = next(_best_first(phrases, runs), None)
    if first is not None:
        covered = set().union(*(phrases.holders(run) for run in runs if run.stems <= first.stems))
        if len(covered) >= n_texts * (_ENOUGH_FOR_A_WORD if len(first.stems) == 1 else _ENOUGH_FOR_A_PHRASE):
            yield first.stems, first.text
        for second in _seconds(phrases, runs, first, covered):
            stems, least = first.stems | second.stems, _USUAL * len(second.starts)
            wholes = [run for run in runs if run.stems == stems and len(run.starts) >= least]
            yield from ((stems, whole.text) for whole in _best_first(phrases, wholes))
            yield stems, f"{first.text} & {second.text}"
        yield first.stems, first.text
    plain = NO_WORDS if first is None else first.text
    yield frozenset(), plain
    yield from ((frozenset(), f"{plain} ({number})") for number in count(2))


def _seconds(phrases: Phrases, runs: list[Phrase], first: Phrase, covered: set[int]) -> Iterator[Phrase]:
    """What could join `first`, best first: short phrases, above all from texts that it does not cover."""
    others = []
    for run in runs:
        if not run.stems & first.stems and len(run.stems | first.stems) <= _MOST_WORDS:
            uncovered = 1.05 - len(covered.intersection(phrases.holders(run))) / len(run.starts)
            others.append(run._replace(score=run.score * (uncovered / len(run.stems)) ** 0.25))
    for other in _best_first(phrases, sorted(others, key=lambda run: -run.score)):
        if not _are_akin(first.text, other.text):
            yield other


def _best_first(phrases: Phrases, runs: list[Phrase]) -> Iterator[Phrase]:
    """Looking a run up can only lower its score, so most need never be looked up."""
    waiting: list[Phrase] = []
    for run in [*runs, None]:
        waiting.sort(key=lambda phrase: -phrase.score)
        while waiting and (run is None or waiting[0].score >= run.score):
            yield waiting.pop(0)
        if run is not None and (phrase := phrases.quoted(run)):
            waiting.append(phrase)


def _are_akin(first: str, second: str) -> bool:
    """Whether a word of one lies inside a word of the other, as in "Libya" and "Libyan rebels"."""
    pairs = product(first.casefold().split(), second.casefold().split())
    return any(
        (a in b or b in a) and (min(len(a), len(b)) >= _KIN or not (a + b).isascii()) for a, b in pairs
    )
