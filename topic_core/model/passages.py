"""A model that was fitted on passages, seen as a model of their documents."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from topic_core.model.documents import Documents
from topic_core.model.fitted import Fitted, Passages
from topic_core.model.topics import by_size, force_argmax
from topic_core.search import Index
from topic_core.text.corpus import Corpus
from topic_core.text.passages import Cut
from topic_core.vectors import directions_of, distinct_rows, unit_rows


def cut_of(fitted: Fitted) -> Cut:
    """Where the model's texts were cut. One that was not is its own passage."""
    return Cut.nowhere(fitted.documents.texts) if fitted.passages is None else fitted.passages.cut


def _whole_documents(parts: Documents, cut: Cut, weights: sparse.csr_array) -> Documents:
    """A document has its passages' words, and the mean of their vectors."""
    shape = len(cut.whole), len(parts.index.points)
    of_points = sparse.csr_array((weights.data, parts.point_of_row[weights.indices], weights.indptr), shape)
    vectors, filled = of_points @ parts.index.points, np.flatnonzero(np.diff(weights.indptr))
    point_of_row = np.full(len(vectors), -1, np.int32)
    rows, point_of_row[filled] = distinct_rows(vectors, filled)
    corpus = Corpus(parts.corpus.words, parts.corpus.tokens, parts.corpus.offsets[cut.bounds])
    index = Index(directions_of(vectors, rows), parts.index.mesh, parts.index.tile)
    return Documents(cut.whole, corpus, point_of_row, index)


def over_documents(units: Fitted, cut: Cut | None) -> Fitted:
    """Give each document its passages' shares, weighted by their lengths."""
    if cut is None:
        return units
    passages = Passages(units, cut)
    documents, weights = _whole_documents(units.documents, cut, passages.weights), passages.weights
    shares, is_empty = weights @ units.topics.shares, documents.point_of_row < 0
    shares[is_empty] = 1
    labels = np.where(is_empty, -1, shares.argmax(1))
    centres = unit_rows(units.documents.sums(units.topics.labels, units.n_topics))
    distances = documents.chords_to(centres, labels)
    topics = replace(
        units.topics, shares=force_argmax(shares, labels), labels=labels, centroid_distance=distances
    )
    topics.shares[is_empty] = topics.prior
    clusters = None
    if units.clusters is not None:
        clusters = passages.commonest(np.where(units.topics.labels == labels[cut.rows], units.clusters, -1))
    return replace(units, documents=documents, topics=topics, clusters=clusters, passages=passages)


def numbered_over_documents(units: Fitted, cut: Cut | None) -> Fitted:
    """The same, with the topics numbered by their documents and not by their passages."""
    if cut is None:
        return units
    topics = units.topics.regrouped(by_size(over_documents(units, cut).labels, units.n_topics))
    words = units.method.describe(units.documents, units.reader, topics, units.state)
    return over_documents(replace(units, topics=topics, words=words), cut)


def passage_info(fitted: Fitted) -> pd.DataFrame:
    cut, units = cut_of(fitted), fitted.units
    columns = {"row": cut.rows, "start": cut.starts, "end": cut.ends}
    return pd.DataFrame(columns | {"topic": units.labels, "probability": units.confidence})
