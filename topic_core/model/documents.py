"""From the user's texts to what a method sees: tokens, and distinct vectors in canonical order."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from jax.sharding import Mesh
from scipy import sparse

from topic_core.encoders.encoder import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, Encoder
from topic_core.encoders.pins import is_on_disk
from topic_core.errors import InputError, TopicWarning, warn
from topic_core.messages import counted, shown
from topic_core.model.steering import Steering
from topic_core.model.topics import counts_of
from topic_core.ops.inverted_lists import exact_limit
from topic_core.ops.neighbours import Tile
from topic_core.progress import note, silence
from topic_core.search import Index
from topic_core.text.cleaning import Cleaner
from topic_core.text.corpus import Corpus
from topic_core.text.passages import SENTENCES, Cut, Cutter
from topic_core.text.texts import Texts, as_texts
from topic_core.text.tokens import RULES
from topic_core.text.vocabulary import Tokenizer, Vocabulary
from topic_core.vectors import (
    as_vectors,
    distinct_directions,
    projected,
    unit_rows,
)

_CHECKED, _SAME_VECTOR = 9, 0.98  # texts, and their median cosine, which allows for rounded weights


class Preprocessing(NamedTuple):
    """How a method has its texts read. The user's options come first."""

    encoder: str = DEFAULT_ENCODER
    min_count: int = 1
    as_published: bool = False  # whole texts as they are, the encoder above, and an exact search
    rules: int = RULES  # lower for a run that resumes from an earlier format

    def follows(self, rules: int) -> bool:
        """Rules 2 brought passages, the multilingual encoder and one point for parallel vectors.

        Rules 3 brought cleaning, mixed languages and passages of a length that suits the corpus.
        """
        return not self.as_published and self.rules >= rules


@dataclass(frozen=True, eq=False)
class Documents:
    """The fitted documents. Those with equal vectors share a *point*; an empty one has none."""

    texts: Texts
    corpus: Corpus
    point_of_row: np.ndarray  # −1 for an empty row
    index: Index  # the points as unit vectors
    ignored_words: frozenset[str] = frozenset()  # they describe topics, but decide none

    def neutral(self, corpus: Corpus) -> Corpus:
        """The tokens that may decide a topic: not those that give away an ignored column or the language."""
        return corpus.without(self.ignored_words)

    @cached_property
    def order(self) -> np.ndarray:
        """The rows that are not empty, in an order that does not depend on the input's."""
        points, ranks = self.point_of_row, np.zeros((2, len(self.point_of_row)), np.int64)
        copies = np.flatnonzero((points >= 0) & (np.bincount(points + 1)[points + 1] > 1))
        ranks[:, copies] = self.texts.take(copies).distinct()[1], self.corpus.take(copies).distinct()[1]
        order = np.lexsort((*ranks, points))
        return order[points[order] >= 0]

    @cached_property
    def rows(self) -> np.ndarray:
        """A row for each point."""
        return self.order[np.searchsorted(self.point_of_row[self.order], np.arange(len(self.index.points)))]

    def of_rows(self, of_points: np.ndarray, fill: int = -1) -> np.ndarray:
        """Each row's value, from its point's."""
        return np.where(self.point_of_row < 0, fill, of_points[self.point_of_row])

    def take(self, rows: np.ndarray) -> "Documents":
        """Some rows, none of them empty, with only their own points."""
        points, point_of_row = np.unique(self.point_of_row[rows], return_inverse=True)
        texts, corpus = self.texts.take(rows), self.corpus.take(rows)
        return Documents(
            texts, corpus, point_of_row.astype(np.int32), self.index.take(points), self.ignored_words
        )

    @cached_property
    def presence(self) -> sparse.csr_array:
        return self.corpus.presence()

    def members(self, labels: np.ndarray, n_topics: int) -> sparse.csr_array:
        """(topics, rows): 1 where the row has that label."""
        rows = np.flatnonzero(labels >= 0)
        return sparse.csr_array((np.ones(len(rows), np.int32), (labels[rows], rows)), (n_topics, len(labels)))

    def sums(self, labels: np.ndarray, n_topics: int) -> np.ndarray:
        """The sum of each topic's unit vectors, added in canonical order."""
        rows = np.flatnonzero(labels >= 0)
        entries, shape = (labels[rows], self.point_of_row[rows]), (n_topics, len(self.index.points))
        copies = sparse.csr_array((np.ones(len(rows), np.float32), entries), shape)
        return copies @ self.index.points

    def centred_sums(self, labels: np.ndarray, n_topics: int) -> np.ndarray:
        """The same, about the corpus's mean, which says nothing about any one topic."""
        sums, sizes = self.sums(labels, n_topics), counts_of(labels, n_topics)
        return (sums - np.outer(sizes / sizes.sum(), sums.sum(0))).astype(np.float32)

    def chords(self, labels: np.ndarray, n_topics: int) -> np.ndarray:
        """How far each row is from the mean direction of its topic."""
        return self.chords_to(unit_rows(self.sums(labels, n_topics)), labels)

    def chords_to(self, centres: np.ndarray, labels: np.ndarray) -> np.ndarray:
        chords = np.zeros(len(labels), np.float32)
        filled = np.flatnonzero(self.point_of_row >= 0)
        for start in range(0, len(filled), 512):  # which fit in a CPU's cache
            rows = filled[start : start + 512]
            chords[rows] = np.linalg.norm(
                self.index.points[self.point_of_row[rows]] - centres[labels[rows]], axis=1
            )
        return chords


@dataclass(frozen=True, eq=False)
class Reader:
    """Turns new texts into tokens and vectors as the fitted ones were."""

    vocabulary: Vocabulary
    encoder: Encoder | None  # None if the vectors were supplied, or a saved model's own encoder is absent
    tokenizer: Tokenizer | None
    lacks_tokenizer: bool = False
    cleaner: Cleaner | None = None
    cutter: Cutter | None = None
    ignored_directions: np.ndarray | None = None  # see `Confounds`
    cache: Any = None  # the option, for `phrase_vectors`. It is not saved

    def cleaned(self, texts: Texts) -> Texts:
        """What the encoder reads."""
        return texts if self.cleaner is None else self.cleaner.clean(texts)

    def projected(self, vectors: np.ndarray) -> np.ndarray:
        """Vectors without what gives away an ignored column or the language."""
        return vectors if self.ignored_directions is None else projected(vectors, self.ignored_directions)

    def cut(self, texts: Texts, has_vectors: bool, mesh: Mesh | None) -> Cut | None:
        """The texts' passages, or None if every text stays whole."""
        if self.cutter == SENTENCES and (has_vectors or texts.given is not None):
            given = "supplied vectors" if has_vectors else "token lists"
            warn(f"passages='sentences' is not used: {given} are never cut.")
        if self.cutter is None or self.encoder is None or has_vectors or texts.given is not None:
            return None
        cleaned = self.cleaned(texts)
        chosen = (cleaned.sizes > self.cutter.longest) & ~cleaned.blank
        rest = np.flatnonzero(~chosen)
        chosen[rest] = self.encoder.overflows(cleaned.take(rest), mesh)
        if not chosen.any():
            return None
        return self.cutter.cut(texts, chosen, self.vocabulary.language, self.vocabulary.rules, self.cleaner)

    def tokens(self, texts: Texts) -> Corpus:
        if self.lacks_tokenizer and texts.given is None:
            raise InputError(
                "This model was fitted with your own tokeniser. Pass it: load(folder, tokenizer=...)."
            )
        return self.vocabulary.read(worded(texts, self.cleaner, self.tokenizer), self.tokenizer)

    def vectors(self, texts: Texts, mesh: Mesh | None, cache: Any) -> np.ndarray:
        if self.encoder is None:
            raise InputError(
                "This model was fitted on vectors that it cannot make itself. Pass those of the new texts as "
                "embeddings=... (--embeddings). If a pretrained model or a function made them, you can name "
                "it when you fit or load (encoder=...)."
            )
        corpus, cleaned = self.tokens(texts) if self.encoder.counts_words else None, self.cleaned(texts)
        vectors = self.encoder.encode(cleaned, corpus, mesh, cache)
        unreadable = self.encoder.unreadable(cleaned, mesh)
        if unreadable.any():
            outcome = "Different ones get like vectors" if self.cleaner is None else "They get no topic"
            warn(
                f"The encoder lacks most characters of {counted(int(unreadable.sum()), 'text')}, such as "
                f"{shown(cleaned[unreadable.argmax()])}. {outcome}. "
                f"For other scripts and emoji, fit with encoder={MULTILINGUAL_ENCODER!r} (--encoder)."
            )
        if self.cleaner is not None:
            vectors[unreadable | cleaned.blank] = 0
        return self.projected(vectors)

    @property
    def encodes_phrases(self) -> bool:
        """Whether there is an encoder that knows more than the fitted texts do, and needs no download."""
        if self.encoder is None or self.encoder.counts_words:
            return False
        return not self.encoder.is_pretrained or is_on_disk(self.encoder.source, self.encoder.pin)

    def phrase_vectors(self, phrases: list[str], width: int) -> np.ndarray | None:
        """Vectors to compare with the fitted points; or None, with a warning, if the encoder fails."""
        assert self.encoder is not None
        try:
            with silence():  # on this host alone, since only one may be reading the names
                vectors = self.encoder.encode(as_texts(phrases), None, None, self.cache)
            return self.projected(as_vectors(vectors, width=width))
        except Exception as error:  # the user's own encoder may raise anything, and the fit is done
            warn(f"The topics' names are not checked with the encoder: {type(error).__name__}: {error}")
            return None

    def check_made(self, documents: Documents) -> None:
        """Refuse an encoder that does not give a few of the fitted texts the vectors that they have."""
        stored, texts = documents.index.points[:_CHECKED], documents.texts.take(documents.rows[:_CHECKED])
        if self.encoder is None or self.encoder.counts_words:
            return
        with warnings.catch_warnings(action="ignore", category=TopicWarning):
            found = self.encoder.encode(self.cleaned(texts), None, documents.index.mesh)
        if found.shape != stored.shape:
            difference = f"it gives {found.shape[1]} dimensions, and they have {stored.shape[1]}"
        elif (cosine := np.median((unit_rows(self.projected(found)) * stored).sum(1))) < _SAME_VECTOR:
            difference = (
                f"for {len(stored)} fitted texts, its vectors have a cosine of {cosine:.2f} with them"
            )
        else:
            return
        raise InputError(
            f"The given encoder is not the one that made this model's vectors: {difference}. "
            "Pass that one, or the new texts' vectors as embeddings=... (--embeddings)."
        )


def worded(texts: Texts, cleaner: Cleaner | None, tokenizer: Tokenizer | None) -> Texts:
    """What gives the words. It is up to the user's own tokeniser what becomes of links and markup."""
    if cleaner is None:
        return texts
    return cleaner.clean(texts) if tokenizer is None else cleaner.without_boilerplate(texts)


@dataclass(frozen=True, eq=False)
class Source:
    """What a method is fitted on. The vectors as supplied are not kept after the fit."""

    reader: Reader
    documents: Documents
    vectors: np.ndarray
    steering: Steering | None = None
    cut: Cut | None = None  # if the documents are passages
    history: tuple[str, ...] = ()  # as in `Fitted`


def index_points(
    vectors: np.ndarray,
    filled: np.ndarray,
    neighbours: str,
    wishes: Preprocessing,
    mesh: Mesh | None,
    tile: Tile,
) -> tuple[np.ndarray, Index]:
    """Each row's point, and the index of the points. Only the `filled` rows have one."""
    point_of_row, directions = distinct_directions(vectors, filled, join_parallel=wishes.follows(2))
    is_large = neighbours == "auto" and not wishes.as_published and len(directions) > exact_limit(mesh)
    if is_large:
        note(
            f"Neighbours are approximate past {exact_limit(mesh):,} distinct texts; "
            f"there are {len(directions):,}. "
            "Pass neighbours='exact' (--neighbours exact) for the full search.",
            always=True,
        )
    return point_of_row, Index(directions, mesh, tile, is_large or neighbours == "approximate")


def filled_rows(texts: Texts, vectors: np.ndarray, cut: Cut | None = None) -> np.ndarray:
    """The texts, or passages, that are not blank and have a vector. One warning counts the rows with none."""
    filled, whole = np.flatnonzero(~texts.blank & vectors.any(axis=1)), texts if cut is None else cut.whole
    if n_empty := len(whole) - len(filled if cut is None else np.unique(cut.rows[filled])):
        n_zero = n_empty - int(whole.blank.sum())
        why = "as when no word is known, or there is only a link or boilerplate"
        cause = f" ({n_zero:,} with a text but an all-zero vector, {why})" if n_zero else ""
        warn(
            f"{n_empty:,} of {len(whole):,} rows {'is' if n_empty == 1 else 'are'} empty{cause}. "
            "Such a row keeps its place, with topic -1."
        )
    return filled
