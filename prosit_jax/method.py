"""The estimator's side of refined ProSiT: it calls `refined.fit`, and keeps what a model needs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any, ClassVar, NamedTuple, Self

import jax
import numpy as np

from prosit_jax import refined
from prosit_jax.data import Data, lay_out
from prosit_jax.hierarchy import clusters_for
from prosit_jax.levels import ALPHA, LadderMethod, Level, Rungs
from prosit_jax.refined import STAGES, Result, Stages
from prosit_jax.refinement import COUNTS, MAX_LINKS, MAX_TOPICS, MAX_WIDTH, Refinement
from topic_core.errors import warn
from topic_core.messages import counted, listed
from topic_core.model.descriptions import words_and_names
from topic_core.model.documents import Documents, Reader, Source
from topic_core.model.fitted import Fitted
from topic_core.model.method import TOO_FEW_TEXTS, Candidate, Learnt
from topic_core.model.steering import Steering
from topic_core.model.subtopics import n_clusters
from topic_core.model.topics import Topics, Tree, Words, numbered_by_size
from topic_core.ops.blocks import ceil_div, coarse_bucket, padded
from topic_core.ops.mesh import device_memory, fetch, on_cpu
from topic_core.progress import bar
from topic_core.vectors import unit_rows

_WEAK_MATCH = 0.3
_ADVICE = "Example phrases, worded like the texts, help a seed."
_TITLES = {"search": "Neighbours", "smooth": "Smoothing", "settle": "Settling"}
_ON_LINKS = ("width", "overlap", "links")
# The settings on which a stage's result depends, through the earlier stages too.
_DEPENDS_ON = {"project": ("width",), "search": ("width",), "link": _ON_LINKS}
_DEPENDS_ON |= dict.fromkeys(("smooth", "ladder"), (*_ON_LINKS, "smoothing_steps"))


def data_of(documents: Documents) -> Data:
    """With empty rows added, so that corpora of like size share their programs."""
    index, corpus = documents.index, documents.neutral(documents.corpus)
    point_of_row = padded(documents.point_of_row, coarse_bucket(len(documents.point_of_row)), -1)
    return lay_out(index.points, point_of_row, corpus, index.is_approximate, index.mesh)


def _with_progress(name: str, stage: Callable[..., Any], *arguments: Any, **static: Any) -> Any:
    with bar(_TITLES.get(name)):
        return jax.block_until_ready(stage(*arguments, **static))


_SHOWN = Stages._make(partial(_with_progress, *each) for each in STAGES._asdict().items())


def _sharing(results: dict[Any, Any], options: Refinement) -> Stages:
    """Stages that do not repeat what another cell of a grid has put in `results`."""

    def once(name: str, *arguments: Any, **static: Any) -> Any:
        key = (
            name,
            static.get("k"),
            static.get("max_clusters"),
            *map(options._asdict().get, _DEPENDS_ON[name]),
        )
        if key not in results:
            results[key] = getattr(_SHOWN, name)(*arguments, **static)
        return results[key]

    return _SHOWN._replace(**{name: partial(once, name) for name in _DEPENDS_ON})


class Partition(NamedTuple):
    """A `Result` in NumPy arrays, whose rows and topics have no padding."""

    result: Any
    point_of_row: np.ndarray  # by the numbers of the result's graph and hierarchy

    @classmethod
    def of(cls, result: Result, data: Data, n_rows: int) -> "Partition":
        found = fetch(result)
        assert not found.overflow, "the estimator checks every setting"
        n_topics, shares = int(found.n_topics), np.array(found.shares[:n_rows, : found.n_topics])
        found = found._replace(labels=np.array(found.labels[:n_rows]), shares=shares, n_topics=n_topics)
        return cls(found._replace(sums=np.array(found.sums[:n_topics])), fetch(data.point_of_row)[:n_rows])

    def groups(self, n_groups: int) -> np.ndarray:
        """Each row's group where the tree has `n_groups`; −1 for an empty row."""
        tree, points = self.result.hierarchy, self.point_of_row
        groups = Tree(tree.merges, int(tree.n_clusters)).groups(n_groups)
        return np.where(points < 0, -1, groups[tree.clusters[np.maximum(points, 0)]]).astype(np.int32)

    def finer_clusters(self) -> np.ndarray:
        tree = self.result.hierarchy
        return self.groups(min(n_clusters(self.result.n_topics, int(tree.sizes.sum())), int(tree.n_clusters)))

    def rungs(self) -> tuple[list[int], list[float]]:
        """For each round of merges, the clusters that it left and the lowest cosine that it joined."""
        tree = self.result.hierarchy
        rounds = [tree.merges.cosines[tree.merges.rounds == at + 1] for at in range(tree.merges.rounds.max())]
        sizes = int(tree.n_clusters) - np.cumsum([len(cosines) for cosines in rounds], dtype=int)
        return sizes.tolist(), [float(cosines.min()) for cosines in rounds]


def _warn_of_seeds(found: Result, steering: Steering) -> None:
    names, n_names = np.array(steering.names, object), len(steering.names)
    topics, matches = (np.asarray(each)[:n_names] for each in (found.topic_of_name, found.matches))
    if (topics < 0).any():
        warn(f"No topic is made for {listed(names[topics < 0])}: next to no text matches. {_ADVICE}")
    if (weak := (topics >= 0) & ~np.isin(np.arange(n_names), steering.known) & (matches < _WEAK_MATCH)).any():
        warn(f"The texts match {listed(names[weak])} only weakly, so read those topics. {_ADVICE}")


@dataclass(frozen=True)
class Refined(LadderMethod[Rungs]):
    state_type: ClassVar[type] = Rungs
    is_steerable: ClassVar[bool] = True

    @property
    def _options(self) -> Refinement:
        """In Python's numbers, so that 3 and 3.0 share a program."""
        given = self.refinement._replace(tightness=0) if self.n_topics == "broad" else self.refinement
        return Refinement._make((int if name in COUNTS else float)(x) for name, x in given._asdict().items())

    @property
    def _as_fitted(self) -> Self:
        """Equal, and equally hashed, for settings that give one partition."""
        return replace(self, alpha=ALPHA, beta=1.0, refinement=self._options)

    def _arguments(self, data: Data, steering: Steering | None) -> dict[str, Any]:
        """Those of `refined.fit`."""
        options, asked = self._options, int(self.n_asked or 0)
        n_names, n_points = 0 if steering is None else len(steering.names), int(fetch(data.n_points))
        arguments: dict[str, Any] = {
            "n_topics": min(asked, max(n_points, n_names)),
            "refinement": options,
            "min_topics": int(self.min_topics),
            "max_links": max(options.links, MAX_LINKS),
            "max_width": max(options.width, MAX_WIDTH),
        }
        room = refined.room_for(arguments["n_topics"]) if asked else max(int(self.most_topics), n_names)
        if steering is not None:
            if asked == n_names:  # then there are no other topics, even if some names cannot be used
                arguments["n_topics"] = int(steering.in_use.sum()) or asked
            known = padded(steering.known, len(data.point_of_row), -1)
            arguments |= {"seeds": padded(steering.seeds, room), "known": known}
        return arguments | {"max_topics": room}

    def partition(
        self, data: Data, n_rows: int, steering: Steering | None = None, stages: Stages = _SHOWN
    ) -> Partition:
        """Fit the first `n_rows`, after which `data` has only padding."""
        return Partition.of(refined.fit(data, **self._arguments(data, steering), stages=stages), data, n_rows)

    def warn_of(self, found: Partition, steering: Steering | None) -> None:
        """Say where the topics differ from those that were asked for."""
        if steering is not None:
            _warn_of_seeds(found.result, steering)
        cause = TOO_FEW_TEXTS if steering is None else "no texts were left for the others"
        self.warn_of_number(found.result.n_topics, cause)

    def _warn_of_unused(self) -> None:
        for name, default in {"alpha": ALPHA, "temperature": 1}.items():
            if getattr(self, name) != default:
                warn(f"Only method='paper' uses {name}.")

    def _level_sizes(self, found: Partition) -> list[int]:
        """The number of topics, and each rung's size in the topic range, from fine to coarse."""
        in_range = [size for size in found.rungs()[0] if self.min_topics <= size <= self.most_topics]
        return sorted({found.result.n_topics, *in_range}, reverse=True)

    def _learnt(self, source: Source, found: Partition) -> Learnt[Rungs]:
        result, steering = found.result, source.steering
        levels = [
            result.labels if size == result.n_topics else numbered_by_size(found.groups(size))
            for size in self._level_sizes(found)
        ]
        state = Rungs(int(result.hierarchy.n_clusters), *found.rungs(), self.beta, np.array(levels, np.int32))
        chords = source.documents.chords(result.labels, result.n_topics)
        named = None if steering is None else result.topic_of_name[: len(steering.names)]
        return Learnt(result.shares, result.labels, chords, result.sums, state, named, found.finer_clusters())

    def fit(self, source: Source) -> Learnt[Rungs]:
        self._warn_of_unused()
        found = self.partition(data_of(source.documents), len(source.documents.texts), source.steering)
        self.warn_of(found, source.steering)
        return self._learnt(source, found)

    @classmethod
    def fit_grid(cls, source: Source, settings: Sequence[Self]) -> Iterator[Candidate]:
        """A setting with no number of topics gives a row for each of its levels."""
        data, steering, n_rows = data_of(source.documents), source.steering, len(source.documents.texts)
        shared: dict[Any, Any] = {}
        cells: list[tuple[int, Self]] = []
        for position, method in enumerate(settings):
            method._warn_of_unused()
            sizes = [method.n_topics]
            if method.n_topics is None and steering is None:
                first = method.partition(data, n_rows, None, _sharing(shared, method._options))
                sizes = method._level_sizes(first)
            cells += [(position, replace(method, n_topics=size)) for size in sizes]

        distinct = list(dict.fromkeys(cell._as_fitted for _, cell in cells))
        fits = dict(zip(distinct, partitions(distinct, source, data, shared), strict=True))
        for position, cell in cells:
            found = fits[cell._as_fitted]
            cell.warn_of(found, steering)
            labels, n_topics = found.result.labels, found.result.n_topics
            words = cell.words(source.documents, source.reader, labels, n_topics)
            learn = partial(cell._learnt, source, found)
            yield Candidate(position, learn, cell.n_asked and n_topics, (labels, words))

    def ladder_line(self, state: Rungs) -> str:
        return f"Ladder: {counted(len(state.sizes), 'rung')} from {counted(state.n_initial_points, 'point')}"

    def words(self, documents: Documents, reader: Reader, labels: np.ndarray, n_topics: int) -> Words:
        """Words and names for any labelling of the rows. A label of −1 is in no topic."""
        return words_and_names(documents, reader, labels, n_topics, self.beta)

    def describe(self, documents: Documents, reader: Reader, topics: Topics, state: Rungs) -> Words:
        return self.words(documents, reader, topics.labels, len(topics))

    def divide(self, documents: Documents, n_topics: int | None) -> np.ndarray:
        method = replace(self, n_topics=n_topics or "broad", min_topics=2, max_topics=MAX_TOPICS)
        return method.partition(data_of(documents), len(documents.texts)).result.labels

    def revise(self, before: Fitted[Rungs], documents: Documents, topics: Topics, kept: np.ndarray) -> Rungs:
        """On each level, a new row joins the group with the nearest centre."""
        levels, points = before.state.level_labels, documents.point_of_row[len(before.topics.labels) :]
        vectors, added = documents.index.points[points], np.empty((len(levels), len(points)), np.int32)
        for level, labels in enumerate(levels if len(points) else ()):
            centres = unit_rows(before.documents.sums(labels, labels.max() + 1))
            added[level] = np.where(points < 0, -1, (vectors @ centres.T).argmax(1))
        return replace(before.state, level_labels=np.hstack([levels, added]))

    def levels(self, fitted: Fitted[Rungs]) -> list[Level]:
        words = partial(self.words, fitted.documents, fitted.reader)
        sizes = (fitted.state.level_labels.max(1) + 1).tolist()
        return [
            Level(size, labels, partial(words, labels, size))
            for labels, size in zip(fitted.state.level_labels, sizes, strict=True)
        ]

    def centroids(self, fitted: Fitted[Rungs]) -> tuple[np.ndarray, np.ndarray]:
        return fitted.documents.sums(fitted.topics.labels, fitted.n_topics), np.arange(fitted.n_topics)


def partitions(
    cells: Sequence[Refined], source: Source, data: Data, shared: dict[Any, Any] | None = None
) -> list[Partition]:
    """Fit several settings. On a CPU they take turns, since side by side they would only crowd its cache."""
    n_rows, shared = len(source.documents.texts), {} if shared is None else shared
    if len(cells) == 1:
        return [cells[0].partition(data, n_rows, source.steering)]
    if on_cpu(source.documents.index.mesh):
        return [
            cell.partition(data, n_rows, source.steering, _sharing(shared, cell._options)) for cell in cells
        ]
    return list(_side_by_side(cells, source, data))


def _side_by_side(cells: Sequence[Refined], source: Source, data: Data) -> Iterator[Partition]:
    """Cells under `jax.vmap`, in chunks that fit in an accelerator's memory."""

    def shape(cell: dict[str, Any]) -> tuple[int, ...]:
        """Cells fit together if no capacity that differs between them changes a result."""
        topics = clusters_for(cell["max_topics"]) if cell["n_topics"] else -cell["max_topics"]
        return topics, cell["max_links"], cell["max_width"]

    for _, alike in groupby((cell._arguments(data, source.steering) for cell in cells), shape):
        traced = [(cell["n_topics"], cell["refinement"], cell) for cell in alike]
        static = max((cell for *_, cell in traced), key=lambda cell: cell["max_topics"])
        static = {name: value for name, value in static.items() if name not in ("n_topics", "refinement")}
        n_bytes = 24 * len(data.row_of_point) * (static["max_topics"] + static["max_width"])  # for each cell
        size = ceil_div(
            len(traced), ceil_div(len(traced) * n_bytes, device_memory(source.documents.index.mesh))
        )
        for start in range(0, len(traced), size):
            chunk = [cell[:2] for cell in traced[start : start + size]]
            # A setting that all share stays one number, so that a stage which reads no other runs once.
            values = jax.tree.map(lambda *each: np.array(each) if len(set(each)) > 1 else each[0], *chunk)
            axes = jax.tree.map(lambda value: 0 if np.ndim(value) else None, values)
            results = jax.vmap(partial(refined.fit, data, **static), axes, axis_size=len(chunk))(*values)
            leaves, structure = jax.tree.flatten(fetch(results))
            for cell in zip(*leaves, strict=True):
                yield Partition.of(jax.tree.unflatten(structure, cell), data, len(source.documents.texts))
