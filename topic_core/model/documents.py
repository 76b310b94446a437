"""From the user's texts to what a method sees: tokens, and distinct vectors in canonical order."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from jax.sharding import Mesh
from scipy import sparse

from topic_core.encoders.encoder import DEFAULT_ENCODER, Encoder
from topic_core.errors import InputError, warn
from topic_core.kernels.neighbours import Tile
from topic_core.model.steering import Steering
from topic_core.model.topics import counts_of
from topic_core.parallel import first_parallel
from topic_core.progress import note
from topic_core.search import Index, exact_limit
from topic_core.text.corpus import Corpus
from topic_core.text.texts import Texts
from topic_core.text.vocabulary import Tokenizer, Vocabulary, WordOptions
from topic_core.vectors import as_vectors, directions_of, distinct_rows, unit_rows

SEARCHES = ("auto", "exact", "approximate")
_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Preprocessing(NamedTuple):
    """A method's wishes for how texts are read. The user's options come first."""

    encoder: str = DEFAULT_ENCODER
    min_count: int = 1
    approximate: bool = True  # search a large corpus approximately
    join_parallel: bool = True  # make one point of vectors that differ only in length or by rounding
    rules: int = WordOptions().rules  # the tokeniser's version
    multilingual: bool = True  # texts that are not English get the multilingual encoder, unless one is named


@dataclass(frozen=True, eq=False)
class Documents:
    """The fitted documents. Those with equal vectors share a *point*; an empty one has none."""

    texts: Texts
    corpus: Corpus
    point_of_row: np.ndarray  # −1 for an empty row
    index: Index  # the points as unit vectors

    @cached_property
    def order(self) -> np.ndarray:
        """The rows that are not empty, in an order that does not depend on the input's."""
        order = np.lexsort((self.texts.distinct()[1], self.corpus.distinct()[1], self.point_of_row))
        return order[self.point_of_row[order] >= 0]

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
        return Documents(texts, corpus, point_of_row.astype(np.int32), self.index.take(points))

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
        centres, chords = unit_rows(self.sums(labels, n_topics)), np.zeros(len(labels), np.float32)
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

    def tokens(self, texts: Texts) -> Corpus:
        if self.lacks_tokenizer and texts.given is None:
            raise InputError(
                "This model was fitted with your own tokeniser. Pass it: load(folder, tokenizer=...)."
            )
        return self.vocabulary.read(texts, self.tokenizer)

    def vectors(self, texts: Texts, mesh: Mesh | None, cache: Any) -> np.ndarray:
        if self.encoder is None:
            raise InputError(
                "This model was fitted on vectors that it cannot make itself. Pass those of the new texts as "
                "embeddings=... (--embeddings). If a pretrained model or a function made them, you can name "
                "it when you fit or load (encoder=...)."
            )
        corpus = self.tokens(texts) if self.encoder.counts_words else None
        return self.encoder.encode(texts, corpus, mesh, cache)


@dataclass(frozen=True, eq=False)
class Source:
    """What a method is fitted on. The vectors as supplied are not kept after the fit."""

    reader: Reader
    documents: Documents
    vectors: np.ndarray
    steering: Steering | None = None


def index_points(
    vectors: np.ndarray,
    filled: np.ndarray,
    neighbours: str,
    wishes: Preprocessing,
    mesh: Mesh | None,
    tile: Tile,
) -> tuple[np.ndarray, Index]:
    """Each row's point, and the index of the points. Only the `filled` rows have one."""
    if not len(filled):
        raise InputError("There is nothing to fit: at least one text needs a vector that is not all zeros.")
    rows, points = distinct_rows(vectors, filled)
    directions = directions_of(vectors, rows)
    if wishes.join_parallel:
        kept, joined = np.unique(first_parallel(directions), return_inverse=True)
        if len(kept) < len(directions):
            directions, points = directions[kept], joined[points]
    point_of_row = np.full(len(vectors), -1, np.int32)
    point_of_row[filled] = points
    index = Index(directions, mesh, tile)
    is_large = neighbours == "auto" and wishes.approximate and len(directions) > exact_limit(mesh)
    if is_large:
        note(
            f"Neighbours are approximate past {exact_limit(mesh):,} distinct texts; "
            f"there are {len(directions):,}. "
            "Pass neighbours='exact' (--neighbours exact) for the full search.",
            always=True,
        )
    return point_of_row, index.with_lists() if is_large or neighbours == "approximate" else index


def learn_reader(
    texts: Texts,
    embeddings: Any,
    encoder: Any,
    precision: str,
    wishes: Preprocessing,
    words: WordOptions,
    mesh: Mesh | None,
    cache: Any,
) -> tuple[Reader, Corpus, np.ndarray]:
    """The reader, and the texts' tokens and vectors. Supplied vectors are checked before any work."""
    chosen: Encoder | None = Encoder(wishes.encoder if encoder is None else encoder, precision=precision)
    vectors = None if embeddings is None else as_vectors(embeddings, len(texts))
    if texts.blank.all():
        raise InputError(
            f"There is nothing to fit: at least one text is needed, and {len(texts)} are all empty."
        )
    vocabulary, corpus = words.learn(texts)
    assert chosen is not None
    if vectors is None:
        if vocabulary.language != "en" and chosen.source == DEFAULT_ENCODER:
            chosen.source = _for_other_language(vocabulary.language, encoder is None and wishes.multilingual)
        chosen.learn(corpus)
        vectors = chosen.encode(texts, corpus, mesh, cache)
    elif encoder is None:
        chosen = None
    elif chosen.counts_words:
        warn(f"Vectors are supplied, so encoder={encoder!r} is not used. New texts will need vectors too.")
        chosen = None
    else:
        chosen.pin_if_on_disk()
    return Reader(vocabulary, chosen, words.tokenizer), corpus, vectors


def _for_other_language(language: str, may_switch: bool) -> str:
    problem = f"The texts are not English (language {language!r})"
    if may_switch:
        warn(
            f"{problem}, so the encoder is {_MULTILINGUAL!r}, a download of 480 MB the first time. "
            "Pass encoder=... (--encoder) to choose one yourself."
        )
        return _MULTILINGUAL
    warn(f"{problem}, but the encoder is. For better topics pass encoder={_MULTILINGUAL!r} (--encoder).")
    return DEFAULT_ENCODER


def filled_rows(texts: Texts, vectors: np.ndarray) -> np.ndarray:
    """The rows that have a text and a vector. One warning counts the others."""
    blank, zero = texts.blank, ~vectors.any(axis=1)
    if n_empty := int((blank | zero).sum()):
        n_zero = n_empty - int(blank.sum())
        cause = (
            f" ({n_zero:,} with a text but an all-zero vector, as when no word is known)" if n_zero else ""
        )
        warn(
            f"{n_empty:,} of {len(texts):,} rows {'is' if n_empty == 1 else 'are'} empty{cause}. "
            "Such a row keeps its place, with topic -1."
        )
    return np.flatnonzero(~(blank | zero))
