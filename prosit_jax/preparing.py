"""The host's work before a refined fit: the neighbour search, the shared words, and the points' order."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from prosit_jax.kernels.features import Data
from prosit_jax.words import as_presence
from topic_core.errors import InputError, check_choice
from topic_core.kernels.blocks import bucket, coarse_bucket, padded
from topic_core.kernels.mesh import device_mesh
from topic_core.kernels.neighbours import Neighbours, tile_for
from topic_core.model.documents import SEARCHES, Documents, Preprocessing, index_points
from topic_core.text.texts import as_texts
from topic_core.vectors import as_vectors


def documents_of(vectors: Any, tokens: Any, neighbours: str, devices: Sequence[Any] | None) -> Documents:
    check_choice("neighbours", neighbours, SEARCHES)
    texts, mesh = as_texts(tokens), device_mesh(devices)
    if texts.given is None:
        raise InputError("tokens must be a list of token lists. topic_core.tokenize(texts) makes them.")
    vectors = as_vectors(vectors, len(texts))
    filled = np.flatnonzero(vectors.any(axis=1))
    points = index_points(vectors, filled, neighbours, Preprocessing(), mesh, tile_for(mesh))
    return Documents(texts, texts.given, *points)


def _overlaps(held: sparse.csr_array, ids: np.ndarray) -> np.ndarray:
    """The tf-idf cosine of each point's words with each of its neighbours'."""
    if not held.nnz:
        return np.zeros(ids.shape, np.float32)
    weighted = held.astype(np.float32)
    weighted.data *= np.log(held.shape[0] / held.sum(0).clip(1))[held.indices]
    weighted = normalize(weighted)
    return np.stack([weighted.multiply(weighted[column]).sum(1) for column in ids.T], 1)


def _words_held(documents: Documents) -> sparse.csr_array:
    """(points, words): 1 where any of the point's texts holds the word."""
    held = documents.members(documents.point_of_row, len(documents.index.points)) @ documents.presence
    return held.minimum(1).sorted_indices()


def search_points(documents: Documents) -> tuple[Neighbours, np.ndarray, sparse.csr_array]:
    """In the index's order: each point's neighbours, its words' overlaps with theirs, and its words."""
    found, held = documents.index.own_neighbours("Neighbours"), _words_held(documents)
    return found, _overlaps(held, np.asarray(found.ids)), held


def _fair_order(documents: Documents, held: sparse.csr_array) -> np.ndarray:
    """The points in an order that looks random, and that neither row order nor rounding changes.

    It follows a hash of each point's words. Points with the same words are spread out by a projection of
    their vectors, which rounding hardly moves.
    """
    hashes = np.array([zlib.crc32(word.encode()) for word in documents.corpus.words], np.int64)
    keys, points = held @ hashes % 2**32 / 2**32, documents.index.points
    _, same, n_same = np.unique(keys, return_inverse=True, return_counts=True)
    tied = n_same[same] > 1
    keys[tied] += points[tied] @ np.random.default_rng(0).normal(0, 3, points.shape[1])
    return np.argsort(keys % 1, kind="stable")


@dataclass(frozen=True, eq=False)
class Points:
    """Some documents, and the same as `fit` reads them."""

    documents: Documents
    order: np.ndarray  # the index's number of each point

    @classmethod
    def of(cls, documents: Documents) -> "Points":
        return cls(documents, _fair_order(documents, _words_held(documents)))

    def _in_order(self, values: Any) -> np.ndarray:
        ordered = np.zeros((coarse_bucket(len(self.order)), *values.shape[1:]), values.dtype)
        np.take(values, self.order, axis=0, out=ordered[: len(self.order)], mode="clip")
        return ordered

    @cached_property
    def vectors(self) -> np.ndarray:
        """`data.points`, which need no search."""
        return self._in_order(self.documents.index.points)

    @cached_property
    def data(self) -> Data:
        documents, in_order, size = self.documents, self._in_order, len(self.vectors)
        found, overlaps, held = search_points(documents)
        rank, n_rows = np.argsort(self.order).astype(np.int32), len(documents.texts)
        shared = held[self.order][
            :, np.flatnonzero(held.sum(0) > 1)
        ]  # a word of one point says nothing of it
        return Data(
            points=self.vectors,
            n_points=np.int32(len(self.order)),
            neighbours=Neighbours(in_order(rank[found.ids]), in_order(found.chords)),  # type: ignore[arg-type]
            overlaps=in_order(overlaps),
            presence=as_presence(shared, size, min(16 * size, 65_536)),
            point_of_row=padded(documents.of_rows(rank), coarse_bucket(n_rows), -1),
            row_of_point=in_order(documents.rows.astype(np.int32)),
            n_rows=n_rows,
            n_words=bucket(shared.shape[1], min(size, 8192)),
            tile=documents.index.tile,
        )

    def rows_in_order(self) -> np.ndarray:
        """The rows that are not empty, in the order of their points."""
        rows = self.documents.order
        return rows[np.argsort(self.data.point_of_row[rows], kind="stable")].astype(np.int32)
