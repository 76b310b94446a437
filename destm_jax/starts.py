"""Where guided chains start: at refined ProSiT's topics, or where those of a checkpoint started.

A checkpoint holds its start, so that it resumes whatever a later release would make of the same texts.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from destm_jax import checkpoints
from destm_jax.kernels.data import Links
from destm_jax.kernels.guided import Start, link_texts, start_from
from prosit_jax.kernels.refined import Graph, Refinement, link
from prosit_jax.partitioning import Partitioner, Request
from prosit_jax.preparing import search_points
from topic_core.model.documents import Documents, Source
from topic_core.model.method import TOO_FEW_TEXTS, warn_if_not_asked
from topic_core.storage import Arrays, prefixed, section


class Origin(NamedTuple):
    row_of_text: np.ndarray
    links: Links
    starts: dict[int | None, Start]  # by the number of topics that was asked for

    def arrays(self, documents: Documents) -> Arrays:
        """The order is kept relative to the canonical one, so a run resumes with its rows in any order."""
        position = np.empty(len(documents.texts), np.int32)
        position[documents.order] = np.arange(len(documents.order))
        arrays = {"vectors_digest": _digest(documents), "order": position[self.row_of_text]}
        guides = {str(asked or 0): start.guide for asked, start in self.starts.items()}
        return arrays | prefixed("links", self.links._asdict()) | prefixed("guide", guides)


def _digest(documents: Documents) -> np.ndarray:
    digest = hashlib.sha256(np.ascontiguousarray(documents.index.points).data)
    digest.update(documents.point_of_row[documents.order].data)
    return np.frombuffer(digest.digest(), np.uint8)


def _start_at(guide: np.ndarray) -> Start:
    return Start(guide.argmax(1).astype(np.int32), guide)


def _stored(documents: Documents, folder: Path, arrays: Arrays) -> Origin:
    if not np.array_equal(arrays["vectors_digest"], _digest(documents)):
        raise checkpoints.of_another_run(folder)
    starts = {int(asked) or None: _start_at(guide) for asked, guide in section("guide", arrays).items()}
    return Origin(documents.order[arrays["order"]], Links(**section("links", arrays)), starts)


def _of_format_1(documents: Documents, folder: Path, asked_by_chain: Sequence[int | None]) -> Origin:
    """Format 1 holds each chain's guide, but not the links. Its texts were in canonical order."""
    found, overlaps, _ = search_points(documents)
    graph = link(found, overlaps, len(documents.index.points), Refinement(overlap=0.6))
    links = link_texts(Graph(*jax.device_get(graph)), documents.point_of_row[documents.order])
    starts: dict[int | None, Start] = {}
    for asked, guide in zip(asked_by_chain, checkpoints.stored_guides(folder), strict=False):
        n_topics = min(asked or guide.shape[1], len(documents.index.points))
        if guide.shape != (len(documents.order), n_topics):
            raise checkpoints.of_another_run(folder)
        starts.setdefault(asked, _start_at(guide))
    return Origin(documents.order, links, starts)


def find(source: Source, asked: Sequence[int | None], checkpoint: Any, n_chains: int) -> Origin:
    """The texts' order and links, and a start for each number of topics."""
    documents, origin = source.documents, None
    if (stored := checkpoints.stored_start(checkpoint)) is not None:
        by_chain = [n_topics for n_topics in asked for _ in range(n_chains)]
        folder = Path(checkpoint)
        origin = _stored(documents, folder, stored) if stored else _of_format_1(documents, folder, by_chain)
        if set(asked) <= set(origin.starts):
            return origin
    partitioner = Partitioner(source)
    for n_topics in dict.fromkeys(asked):
        found = partitioner.partition(Request(n_topics=n_topics))
        warn_if_not_asked(found.n_topics, n_topics, TOO_FEW_TEXTS)
        if origin is None:
            rows = partitioner.points.rows_in_order()
            origin = Origin(rows, link_texts(found.graph, partitioner.points.data.point_of_row[rows]), {})
        origin.starts.setdefault(n_topics, start_from(found.labels, found.shares, origin.row_of_text))
    assert origin is not None
    return origin
