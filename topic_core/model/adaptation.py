"""Training the encoder on a corpus: during a fit, or afterwards from the user's corrections."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import jax
import numpy as np
from jax.sharding import Mesh
from scipy.special import bdtrc

from topic_core import progress
from topic_core.encoders.encoder import Encoder
from topic_core.encoders.pretrained import BuiltIn
from topic_core.encoders.tuning import Recipe, Tuner
from topic_core.errors import InputError, TopicWarning
from topic_core.forking import check_not_forked
from topic_core.messages import counted
from topic_core.model import audit, lessons
from topic_core.model.documents import Documents, Reader, Source
from topic_core.model.edits import revised
from topic_core.model.fitted import Fitted
from topic_core.model.method import Method
from topic_core.model.passages import over_documents
from topic_core.model.steering import GivenNames, Steering, seed_phrases
from topic_core.model.topics import Marks, force_argmax
from topic_core.search import Index
from topic_core.text.texts import Texts, as_texts
from topic_core.vectors import directions_of, distinct_items

LEAST_KNOWN = 100  # distinct texts; with fewer, those that are held out could not tell whether training helps
_HELD_OUT = 5  # one known text in so many
_MOST_TEXTS, _MOST_TOKENS = 16_384, 200_000  # of the sample
_ROUNDS, _LAST_RATE = 3, 0.1  # the learning rate falls to this share
RECIPE = Recipe()

Phrases = dict[str, list[str]]


def transformer_of(encoder: Encoder | None, mesh: Mesh | None) -> BuiltIn:
    model = None if encoder is None else encoder.transformer(mesh)
    if model is None:
        raise InputError(
            "Adapting trains a transformer that runs in JAX, such as the default encoder. Supplied vectors, "
            "encoder objects, static embeddings and the encoders that count words cannot be trained."
        )
    return model


class Course:
    """A bounded sample of the points, in an order that their texts decide, and the layers in training."""

    def __init__(self, reader: Reader, documents: Documents, known: np.ndarray, model: BuiltIn) -> None:
        """`known` is each row's topic, or −1."""
        self.reader, self.documents = reader, documents
        texts = reader.cleaned(documents.texts.take(documents.rows))
        known = lessons.known_of_points(documents.point_of_row, known, len(texts))
        self.points = _sample(model, texts, known >= 0)
        self.texts, self.known = texts.take(self.points), known[self.points]
        self.vectors = documents.index.points[self.points]
        with progress.bar("Preparing", len(self.points)) as advance:
            self.tuner = Tuner(model, model.inputs(self.texts)[0], advance, RECIPE)

    def train(self, number: int, shares: np.ndarray, known: np.ndarray, may_learn: np.ndarray) -> np.ndarray:
        """Round `number`, from 0. It returns what it aimed at: the shares as known texts correct them."""
        shares = lessons.corrected(self.vectors, shares, known)
        texts = lessons.one_round(known >= 0, may_learn, self.tuner.rng)
        first, last = np.interp([number, number + 1], (0, _ROUNDS), (1, _LAST_RATE))
        with progress.bar(f"Training {number + 1} of {_ROUNDS}", len(texts)) as advance:
            self.tuner.train(texts, lessons.targets_of(self.vectors, shares), (first, last), advance)
            if number == _ROUNDS - 1:
                self.tuner.step_back()
            vectors = self.reader.projected(self.tuner.vectors())
        self.vectors = directions_of(vectors, np.arange(len(vectors)))
        return shares

    def trained_reader(self) -> Reader:
        assert isinstance(self.reader.encoder, Encoder)
        return replace(self.reader, encoder=replace(self.reader.encoder, arrays=self.tuner.arrays()))

    def sample(self) -> Documents:
        """A row for each point of the sample, with its present vector."""
        documents, index = self.documents.take(self.documents.rows[self.points]), self.documents.index
        points = np.arange(len(self.points), dtype=np.int32)
        return replace(documents, point_of_row=points, index=Index(self.vectors, index.mesh, index.tile))

    def finished(self) -> tuple[Reader, Documents]:
        """The trained encoder, and all the documents with its vectors. Every row keeps its point."""
        reader, documents, index = self.trained_reader(), self.documents, self.documents.index
        points = np.empty_like(index.points)
        points[self.points] = self.vectors
        if len(rest := np.setdiff1d(np.arange(len(points)), self.points)):
            with _without_warnings():  # which were given when these texts were first encoded
                vectors = reader.vectors(documents.texts.take(documents.rows[rest]), index.mesh, None)
            points[rest] = directions_of(vectors, np.arange(len(rest)))
        return reader, replace(documents, index=Index(points, index.mesh, index.tile, index.is_approximate))


def _sample(model: BuiltIn, texts: Texts, is_known: np.ndarray) -> np.ndarray:
    """Known texts come first, but leave a third of the room to any others."""
    by_hash = distinct_items(text.encode() for text in texts)[0]
    parts, rooms = [by_hash[is_known[by_hash] == wanted][:_MOST_TEXTS] for wanted in (True, False)], []
    for part in parts:
        lengths = np.array(list(map(len, model.inputs(texts.take(part))[0])), float)
        rooms.append(np.cumsum(np.maximum(lengths / _MOST_TOKENS, 1 / _MOST_TEXTS)))
    is_known_taken = rooms[0] <= 1 - min(rooms[1].max(initial=0), 1 / 3)
    is_other_taken = rooms[1] <= 1 - rooms[0][is_known_taken].max(initial=0)
    return np.concatenate([parts[0][is_known_taken], parts[1][is_other_taken]])


def _without_warnings() -> warnings.catch_warnings:
    return warnings.catch_warnings(action="ignore", category=TopicWarning)


@contextmanager
def _on_one_device(documents: Documents) -> Iterator[None]:
    mesh = documents.index.mesh
    with jax.default_device(None if mesh is None else mesh.local_devices[0]):
        yield


def _reseeded(steering: Steering, phrases: Phrases, reader: Reader, documents: Documents) -> Steering:
    """With the seeds as the trained encoder reads them."""

    def encode(texts: list[str]) -> np.ndarray:
        with _without_warnings():
            return reader.vectors(as_texts(texts), documents.index.mesh, None)

    named = GivenNames({name: phrases.get(name, []) for name in steering.names}, steering.known)
    return named.encoded(encode, documents.index.points.shape[1], documents.point_of_row >= 0)


def _teacher(source: Source, method: Method, phrases: Phrases, course: Course) -> Callable[..., np.ndarray]:
    def shares(known: np.ndarray) -> np.ndarray:
        """Of a fit of the sample with these known texts. Name k has column k."""
        sample, steering = course.sample(), source.steering
        if steering is not None:
            steering = steering._replace(known=known.astype(np.int32))
            steering = _reseeded(steering, phrases, course.trained_reader(), sample)
        with progress.silence(), _without_warnings():
            learnt = method.teacher().fit(Source(source.reader, sample, course.vectors, steering))
        if learnt.topic_of_name is None:
            return learnt.shares
        unnamed = np.setdiff1d(np.arange(learnt.shares.shape[1]), learnt.topic_of_name)
        # A name that has no topic reads the added column of zeros.
        return np.pad(learnt.shares, ((0, 0), (0, 1)))[:, np.concatenate([learnt.topic_of_name, unnamed])]

    return shares


def _held_out(known: np.ndarray) -> np.ndarray:
    """Every fifth known text, counted through the topics in turn, but never a topic's first."""
    rows = np.flatnonzero(known >= 0)
    if len(rows) < LEAST_KNOWN:
        return np.zeros(len(known), bool)
    rows = rows[np.argsort(known[rows], kind="stable")]
    later = rows[1:][np.diff(known[rows]) == 0]
    return np.isin(np.arange(len(known)), later[_HELD_OUT - 1 :: _HELD_OUT])


def _judged(truth: np.ndarray, frozen: np.ndarray, trained: np.ndarray) -> tuple[bool, str]:
    """Whether to keep the training, given the held-out texts' labels before and after, and the reason."""
    if not len(truth):
        return True, ""
    before, after = int((frozen == truth).sum()), int((trained == truth).sum())
    verdict = (
        f": of {len(truth):,} held-out known texts, {before:,} were right without training and {after:,} with"
    )
    # Names that the texts do not explain would otherwise win or lose by a toss.
    chance = (truth[:, None] == trained).mean()
    if bdtrc(after - 1, len(truth), chance) > 0.01:
        return False, f"{verdict}, which is no better than chance"
    return after >= before, verdict


def is_worth_training(source: Source) -> bool:
    """What `adapt="auto"` asks."""
    documents, steering, encoder = source.documents, source.steering, source.reader.encoder
    if steering is None or encoder is None:
        return False
    n_known = len(np.unique(documents.point_of_row[steering.known >= 0]))
    return n_known >= LEAST_KNOWN and encoder.transformer(documents.index.mesh) is not None


def adapted(source: Source, method: Method, phrases: Phrases) -> Source:
    """The source as a trained encoder reads it; or as it is, if training did not help on held-out rows."""
    documents, steering = source.documents, source.steering
    model = transformer_of(source.reader.encoder, documents.index.mesh)
    known = np.full(len(documents.texts), -1) if steering is None else steering.known
    with _on_one_device(documents):
        course = Course(source.reader, documents, known, model)
        teacher, is_held = _teacher(source, method, phrases, course), _held_out(course.known)
        shown = np.where(is_held, -1, course.known)
        shares = frozen = teacher(shown)
        for number in range(_ROUNDS - 1):
            course.train(number, shares, shown, ~is_held)
            shares = teacher(shown)
        helps, verdict = _judged(course.known[is_held], frozen[is_held].argmax(1), shares[is_held].argmax(1))
        if not helps:
            return _noted(source, f"Kept the encoder as it was{verdict}")
        course.train(_ROUNDS - 1, shares, course.known, np.ones(len(shares), bool))
    reader, documents = course.finished()
    trained = replace(
        source,
        reader=reader,
        documents=documents,
        vectors=documents.index.points[documents.point_of_row] * (documents.point_of_row >= 0)[:, None],
        steering=steering and _reseeded(steering, phrases, reader, documents),
    )
    return _noted(trained, f"Trained the encoder on {counted(len(course.points), 'text')}{verdict}")


def _noted(source: Source, change: str) -> Source:
    progress.note(f"{change}.")
    return replace(source, history=(change,))


def _taught_rows(fitted: Fitted) -> tuple[np.ndarray, np.ndarray]:
    """For each passage, the topic that the user gave it or −1, and whether it is of an audited row."""
    units, (rows, answers) = fitted.units, audit.coded(fitted)
    is_known = False if units.steering is None else units.steering.known >= 0
    known = np.where(units.is_moved | is_known, units.topics.labels, -1)
    answers_of_row = np.zeros((fitted.memberships.n_rows, fitted.n_topics), bool)
    answers_of_row[rows] = answers
    allowed = answers_of_row[fitted.memberships.rows]
    is_audited = allowed.any(1) & (known < 0) & units.is_counted
    # Of several topics that the coder gave a text, each passage takes the likeliest.
    known[is_audited] = np.where(allowed, units.topics.shares, -1)[is_audited].argmax(1)
    return known, is_audited


def _with_deleted(units: Fitted, rows: np.ndarray) -> np.ndarray:
    """Some rows' shares, with a column for each deleted topic, which the encoder must still tell apart."""
    deleted = np.unique(units.marks.parts[units.is_deleted])
    of_deleted = (units.marks.parts[rows, None] == deleted) & units.is_deleted[rows, None]
    shares = units.topics.shares[rows] * (units.topics.labels[rows, None] >= 0)
    return np.hstack([shares, of_deleted]).astype(np.float32)


def _relabelled(units: Fitted, shares: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows' labels and shares, given new shares for all. No topic is emptied, and no row at −1 leaves."""
    before = units.topics.labels
    labels = np.where(known >= 0, known, np.where(before < 0, -1, shares.argmax(1)))
    while len(emptied := np.setdiff1d(before[(before >= 0) & (known < 0)], labels)):
        is_restored = np.isin(before, emptied) & (known < 0)
        labels[is_restored] = before[is_restored]
    shares[known >= 0] = known[known >= 0, None] == np.arange(units.n_topics)
    return labels, force_argmax(shares, labels)


def _marks_after(units: Fitted, labels: np.ndarray, is_audited: np.ndarray) -> Marks:
    """A row that changes its topic joins that topic's largest part. An audited one counts as moved."""
    marks, before = units.marks.copy(), units.topics.labels
    for topic in np.unique(labels[labels != before]):
        parts = marks.parts[(before == topic) & (labels == topic)]
        arrived = (labels == topic) & (before != topic)
        marks.parts[arrived] = np.bincount(parts).argmax() if len(parts) else marks.parts.max() + 1
        marks.formed[arrived] = marks.waiting[arrived] = False
    marks.moved[is_audited], marks.joined[labels >= 0] = True, False
    return marks


def adapt(fitted: Fitted) -> Fitted:
    """Train on the user's rows and the present topics, and label the other rows again."""
    fitted.method.check_steerable("adapt")
    check_not_forked()
    units, (known, is_audited) = fitted.units, _taught_rows(fitted)
    model = transformer_of(units.reader.encoder, units.documents.index.mesh)
    if (known < 0).all():
        raise InputError(
            "There is nothing to learn from: no row is moved, known or audited. "
            "To train without labels, fit with adapt=True (--adapt)."
        )
    with _on_one_device(units.documents):
        course = Course(units.reader, units.documents, known, model)
        shares = _with_deleted(units, units.documents.rows[course.points])
        may_learn = np.asarray(shares.any(1))
        for number in range(_ROUNDS):
            shares = course.train(number, shares, course.known, may_learn)
    reader, documents = course.finished()

    points, targets = documents.index.points, lessons.targets_of(course.vectors, shares)
    of_points = lessons.known_of_points(documents.point_of_row, known, len(points))
    found = lessons.corrected(points, lessons.shares_by_centres(points, targets), of_points)
    labels, shares = _relabelled(units, found[documents.point_of_row, : units.n_topics], known)
    phrases = seed_phrases(units.options["seeds"])
    after = replace(
        units,
        reader=reader,
        documents=documents,
        steering=units.steering and _reseeded(units.steering, phrases, reader, documents),
        marks=_marks_after(units, labels, is_audited),
        audit=None,
    )
    unit = "row" if fitted.cut is None else "passage"
    n_changed = int((labels != units.topics.labels)[known < 0].sum())
    taught = counted(int((known >= 0).sum()), unit)
    change = f"Trained the encoder on your {taught}, and {n_changed:,} of the others changed topic"
    progress.note(f"{change}.", always=True)
    return over_documents(revised(units, after, labels, shares, (), change), fitted.cut)
