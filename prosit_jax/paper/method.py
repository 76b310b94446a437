"""ProSiT as published (Fornaciari, Hovy and Bianchi, 2022): each rung in range is a candidate model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, NamedTuple, Self

import jax
import numpy as np

from prosit_jax.levels import LadderMethod, Level, Rungs
from prosit_jax.paper.descriptors import assign, topic_shares
from prosit_jax.paper.ladder import Capacity
from prosit_jax.paper.rungs import Rung, climb_all, climb_approximately
from prosit_jax.paper.words import describe
from prosit_jax.refinement import Refinement
from topic_core import metrics, progress
from topic_core.errors import InputError, warn
from topic_core.model.documents import Documents, Preprocessing, Reader, Source
from topic_core.model.fitted import Fitted
from topic_core.model.method import Candidate, Learnt, Queries
from topic_core.model.topics import Topics, Words, by_size, force_argmax
from topic_core.ops.blocks import bucket, padded, power_of_two
from topic_core.text.texts import Texts

_NEAREST_RUNG = "that is the nearest rung"


@dataclass(frozen=True, eq=False)
class Centroids(Rungs):
    level_chords: np.ndarray  # (levels, rows) from each row to its centroid
    centroids: np.ndarray  # in the ladder's order, which settles ties
    numbers: np.ndarray  # the topic of each of them


class _Partition(NamedTuple):
    """The documents by their most similar centroid, with the topics numbered by size."""

    labels: np.ndarray
    chords: np.ndarray
    centroids: np.ndarray
    numbers: np.ndarray

    @property
    def n_topics(self) -> int:
        return len(self.centroids)


class _Options(NamedTuple):
    """What one setting chooses from."""

    rungs: list[Rung]
    levels: list[_Partition]
    candidates: list[_Partition]


def _placed(directions: np.ndarray) -> jax.Array:
    return jax.device_put(padded(directions, bucket(len(directions))))


def _padded(centroids: np.ndarray) -> tuple[np.ndarray, int]:
    return padded(centroids, power_of_two(len(centroids), 64)), len(centroids)


def _nearest_centroids(
    placed: jax.Array, n_rows: int, centroids: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    ids, chords = assign(placed, *_padded(centroids))
    return np.asarray(ids)[:n_rows], np.asarray(chords)[:n_rows]


def _partition(documents: Documents, placed: jax.Array, centroids: np.ndarray) -> _Partition:
    """A centroid that gets no document is no topic."""
    ids, chords = _nearest_centroids(placed, len(documents.rows), centroids)
    used, nearest = np.unique(ids, return_inverse=True)
    numbers = by_size(documents.of_rows(nearest), len(used))
    return _Partition(
        documents.of_rows(numbers[nearest]), chords[documents.point_of_row], centroids[used], numbers
    )


def _ladders(source: Source, alphas: Sequence[float], least: int, most: int) -> dict[float, list[Rung]]:
    index, points = source.documents.index, source.vectors[source.documents.rows]
    width = min(index.tile.keys, power_of_two(len(points) // 4, 4096))  # later rungs are far smaller
    capacity = Capacity(topics=power_of_two(min(most, len(points)), 64), tile=index.tile._replace(keys=width))
    if not index.is_approximate:
        return climb_all(points, alphas, least, capacity, index.mesh)
    return {alpha: climb_approximately(points, alpha, least, capacity, index.mesh) for alpha in alphas}


def _words(documents: Documents, labels: np.ndarray, chords: np.ndarray, beta: float) -> Words:
    return describe(documents, labels, chords, [beta])[0]


@dataclass(frozen=True)
class Paper(LadderMethod[Centroids]):
    beta: float = 0.1

    state_type: ClassVar[type] = Centroids
    usual_max_topics: ClassVar[int] = 50

    def preprocessing(self, texts: Texts) -> Preprocessing:
        return Preprocessing(as_published=True)

    @property
    def _floor(self) -> int:
        """Where the climb stops: under the number asked for, so that a rung of that size is reached."""
        if self.n_topics is None or self.n_topics >= self.min_topics:
            return self.min_topics
        return max(self.n_topics - 1, 1)

    def _among(self, documents: Documents, rungs: list[Rung]) -> _Options:
        """The candidate is the rung nearest to the number asked for, or else every rung in range is one."""
        asked, kept = (
            self.n_topics,
            [rung for rung in rungs if rung.centroids is not None and rung.size >= self._floor],
        )
        nearest = None if asked is None else min(kept, key=lambda rung: abs(rung.size - asked), default=None)
        shown = [rung for rung in kept if rung is nearest or self.min_topics <= rung.size <= self.most_topics]
        placed = _placed(documents.index.points)
        levels = [_partition(documents, placed, rung.centroids) for rung in shown]
        if asked is None or not levels:
            return _Options(rungs, levels, levels)
        return _Options(rungs, levels, [min(levels, key=lambda level: abs(level.n_topics - asked))])

    @classmethod
    def _climb(cls, source: Source, settings: Sequence[Self]) -> dict[Self, _Options]:
        """The values of α climb together, so that they share the first and dearest search."""
        if any(each.refinement != Refinement() for each in settings):
            warn("Only method='refined' uses refinement.")
        most = max(max(each.most_topics, 3 * (each.n_topics or 0)) for each in settings)
        options: dict[Self, _Options] = {}
        with progress.bar("Climbing"):
            for floor in {each._floor for each in settings}:
                sharing = [each for each in settings if each._floor == floor]
                ladders = _ladders(source, list(dict.fromkeys(each.alpha for each in sharing)), floor, most)
                options |= {each: each._among(source.documents, ladders[each.alpha]) for each in sharing}
        return options

    def _no_rung(self, documents: Documents) -> str:
        return (
            f"No rung has {self.min_topics} to {self.most_topics} topics at alpha={self.alpha:g}. The paper "
            f"method needs at least {2 * self.min_topics} distinct texts for that, and there are "
            f"{len(documents.rows):,}. "
            "Widen min_topics and max_topics, lower alpha, or use the refined method."
        )

    def _shares(
        self, directions: np.ndarray, centroids: np.ndarray, numbers: np.ndarray, nearest: np.ndarray
    ) -> np.ndarray:
        """The softmax of the cosines, by topic number. `nearest` is each row's topic, which settles a tie."""
        every = topic_shares(_placed(directions), *_padded(centroids), self.temperature)
        return force_argmax(np.asarray(every)[: len(directions), np.argsort(numbers)], nearest)

    def _learnt(self, documents: Documents, options: _Options, chosen: _Partition) -> Learnt[Centroids]:
        labels, chords, centroids, numbers = chosen
        shares = self._shares(documents.index.points, centroids, numbers, labels[documents.rows])
        state = Centroids(
            n_initial_points=len(documents.rows),
            sizes=[rung.size for rung in options.rungs],
            thresholds=[rung.threshold for rung in options.rungs],
            beta=self.beta,
            level_labels=np.array([level.labels for level in options.levels], np.int32),
            level_chords=np.array([level.chords for level in options.levels]),
            centroids=centroids,
            numbers=numbers,
        )
        sums = documents.centred_sums(labels, chosen.n_topics)
        return Learnt(shares[documents.point_of_row], labels, chords, sums, state)

    def fit(self, source: Source) -> Learnt[Centroids]:
        """Of several candidates, the model is the one with the best C_V."""
        documents, options = source.documents, self._climb(source, [self])[self]
        if not options.candidates:
            raise InputError(self._no_rung(documents))
        chosen = options.candidates[0]
        if len(options.candidates) > 1:
            words = [
                _words(documents, each.labels, each.chords, self.beta).top(10) for each in options.candidates
            ]
            scores = metrics.score_many(words, documents.corpus, ["c_v"])
            chosen = options.candidates[int(np.argmax([score["c_v"] for score in scores]))]
        self.warn_of_number(chosen.n_topics, _NEAREST_RUNG)
        return self._learnt(documents, options, chosen)

    @classmethod
    def fit_grid(cls, source: Source, settings: Sequence[Self]) -> Iterator[Candidate]:
        """Settings that differ in β alone share their partitions, and count their words together."""
        documents, sharing = source.documents, defaultdict(list)
        for position, method in enumerate(settings):
            sharing[replace(method, beta=1.0)].append(position)
        climbed = cls._climb(source, list(sharing))
        for method, positions in sharing.items():
            options, betas = climbed[method], [settings[position].beta for position in positions]
            if not options.candidates:
                yield from (Candidate(at, None, note=method._no_rung(documents)) for at in positions)
            for found in options.candidates:
                method.warn_of_number(found.n_topics, _NEAREST_RUNG)
                every = describe(documents, found.labels, found.chords, betas)
                for position, words in zip(positions, every, strict=True):
                    learn = partial(settings[position]._learnt, documents, options, found)
                    yield Candidate(position, learn, found.n_topics, (found.labels, words))

    def ladder_line(self, state: Centroids) -> str:
        sizes = " → ".join(f"{size:,}" for size in [state.n_initial_points, *state.sizes])
        return f"Ladder at α = {self.alpha:g}: {sizes}"

    def describe(self, documents: Documents, reader: Reader, topics: Topics, state: Centroids) -> Words:
        return _words(documents, topics.labels, topics.centroid_distance, state.beta)

    def place(self, fitted: Fitted[Centroids], new: Queries) -> np.ndarray:
        directions, centroids, numbers = new.directions, fitted.state.centroids, fitted.state.numbers
        nearest = numbers[_nearest_centroids(_placed(directions), len(directions), centroids)[0]]
        return fitted.topics.replay(self._shares(directions, centroids, numbers, nearest))

    def levels(self, fitted: Fitted[Centroids]) -> list[Level]:
        state = fitted.state
        return [
            Level(
                int(labels.max()) + 1, labels, partial(_words, fitted.documents, labels, chords, state.beta)
            )
            for labels, chords in zip(state.level_labels, state.level_chords, strict=True)
        ]

    def centroids(self, fitted: Fitted[Centroids]) -> tuple[np.ndarray, np.ndarray]:
        return fitted.state.centroids, fitted.topics.topic_map[fitted.state.numbers]
