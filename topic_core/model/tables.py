"""A fitted model's tables and summary. Nothing here changes it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from topic_core.errors import InputError, check_number
from topic_core.messages import counted
from topic_core.model.descriptions.examples import N_CONSIDERED, short_example, typical_rows
from topic_core.model.fitted import Fitted
from topic_core.model.topics import Tree

OWN = "<your own>"  # stands for a function or an object, which is never saved


def representative_rows(fitted: Fitted, n: int) -> list[list[int]]:
    """Each topic's most typical rows of `fitted.units`. No two are near-copies."""
    check_number("n", n, 1, whole=True)
    units = fitted.units  # a whole document would show its other topics too
    distances = units.topics.centroid_distance
    return typical_rows(units.documents, units.reader, units.labels, distances, units.n_topics, n)


def representative_docs(fitted: Fitted, topic: int | None = None, n: int = 3) -> Any:
    texts = fitted.units.documents.texts
    found = [[texts[row] for row in rows] for rows in representative_rows(fitted, n)]
    if topic is None:
        return dict(enumerate(found))
    fitted.check_topic(topic)
    return found[topic]


def topic_info(fitted: Fitted) -> pd.DataFrame:
    typical = representative_docs(fitted, n=N_CONSIDERED).values()
    return pd.DataFrame(
        {
            "Topic": np.arange(fitted.n_topics),
            "Count": fitted.memberships.counts,
            "Share": fitted.memberships.shares,
            "Name": fitted.names,
            "Example": list(map(short_example, typical)),
            "Loose": fitted.words.loose or False,
            "Representation": fitted.words.top(10),
            "Representative_Docs": [texts[:3] for texts in typical],
        }
    )


def subtopic_info(fitted: Fitted) -> pd.DataFrame:
    documents, (labels, topics, words) = fitted.units.documents, fitted.subtopics
    memberships = fitted.memberships.relabelled(labels, len(topics))
    distances = documents.chords(labels, len(topics)) if len(topics) else np.zeros(len(labels))
    chosen = typical_rows(documents, fitted.reader, labels, distances, len(topics), N_CONSIDERED)
    typical = [[documents.texts[row] for row in rows] for rows in chosen]
    return pd.DataFrame(
        {
            "Subtopic": np.arange(len(topics)),
            "Topic": topics,
            "Count": memberships.counts,
            "Share": memberships.shares / fitted.memberships.shares[topics],
            "Name": list(words.names or ()),
            "Example": list(map(short_example, typical)),
            "Representation": words.top(10),
            "Representative_Docs": [texts[:3] for texts in typical],
        }
    )


def document_info(fitted: Fitted, docs: Any = None) -> pd.DataFrame:
    labels = fitted.labels
    if docs is not None and len(docs) != len(labels):
        raise InputError(
            f"The model was fitted on {len(labels):,} rows, not {len(docs):,}. Use predict for new ones."
        )
    typical = [fitted.memberships.rows[unit] for units in representative_rows(fitted, 3) for unit in units]
    finer = {} if fitted.clusters is None else {"Subtopic": fitted.subtopic_labels}
    return pd.DataFrame(
        {
            "Document": fitted.documents.texts.column.to_pandas(),
            "Topic": labels,
            "Name": np.array([*fitted.names, ""], object)[labels],
            "Top_n_words": np.array([*map(" - ".join, fitted.words.top(10)), ""], object)[labels],
            "Probability": fitted.confidence,
            "Representative_document": np.isin(np.arange(len(labels)), typical),
            **finer,
        }
    )


def hierarchy(fitted: Fitted) -> pd.DataFrame:
    nodes, parts = list(range(fitted.n_topics)), fitted.memberships.parts.tocsc()
    members, rows = [[topic] for topic in nodes], []
    for parent, (kept, absorbed, loss) in enumerate(Tree.of(fitted.topics.sums).steps(), fitted.n_topics):
        members[kept] = sorted(members[kept] + members[absorbed])
        count = np.count_nonzero(np.bincount(parts[:, members[kept]].indices))
        rows.append((parent, nodes[kept], nodes[absorbed], loss, count, members[kept]))
        nodes[kept] = parent
    return pd.DataFrame(rows, columns=["Parent", "Left", "Right", "Loss", "Count", "Topics"])


class Uncounted(NamedTuple):
    """How many rows are in no topic, by cause. Only the empty and the deleted ones leave the totals."""

    empty: int
    deleted: int
    waiting: int
    unsure: int  # under `min_confidence`

    @classmethod
    def of(cls, fitted: Fitted) -> "Uncounted":
        memberships = fitted.memberships
        deleted = int((memberships.with_a_passage(fitted.is_deleted) & ~memberships.is_document).sum())
        waiting = int((memberships.with_a_passage(fitted.is_waiting) & (fitted.labels < 0)).sum())
        empty = memberships.n_rows - memberships.n_documents - deleted
        return cls(empty, deleted, waiting, memberships.n_without_topic - waiting)


def _headline(fitted: Fitted) -> str:
    line = (
        f"{fitted.model_name}, {fitted.options['method']} method: "
        f"{counted(fitted.n_topics, 'topic')} in {counted(len(fitted.documents.texts), 'text')}"
    )
    if fitted.cut is not None:
        line += f" ({len(fitted.cut.rows):,} passages)"
    causes = "of them empty", "deleted", "waiting for a topic", "under min_confidence"
    for count, cause in zip(Uncounted.of(fitted), causes, strict=True):
        if count:
            line += f", {count:,} {cause}"
    return line


def summary(fitted: Fitted) -> str:
    documents, encoder, provenance = fitted.units.documents, fitted.reader.encoder, fitted.provenance
    source = "supplied" if encoder is None else encoder.source if isinstance(encoder.source, str) else OWN
    search = "approximate" if documents.index.is_approximate else "exact"
    lines = [
        _headline(fitted),
        f"Words: {len(documents.corpus.words):,} distinct, language {fitted.reader.vocabulary.language}",
        f"Vectors: {source}, {documents.index.points.shape[1]} dimensions, {search} neighbours",
        *fitted.method.diagnose(fitted.units).findings,
    ]
    cleaner, directions = fitted.reader.cleaner, fitted.reader.ignored_directions
    if cleaner is not None and cleaner.boilerplate:
        lines.append(f"Boilerplate: {counted(len(cleaner.boilerplate), 'sentence')} left out")
    if directions is not None:
        lines.append(f"Ignored: {counted(len(directions), 'direction')} of a column or of the language")
    if fitted.steering is not None:
        n_seeds, n_known = fitted.steering.seeds.any(1).sum(), (fitted.steering.known >= 0).sum()
        unit = "known row" if fitted.cut is None else "known passage"
        lines.append(f"Steered by {counted(n_seeds, 'seed')} and {counted(n_known, unit)}")
    lines += fitted.history
    if len(fitted.topics.topic_map) > fitted.n_topics:
        lines.append(f"Merged after the fit, from {len(fitted.topics.topic_map)} topics")
    lines.append(f"Ran on {provenance.devices} with " + ", ".join(map(" ".join, provenance.versions.items())))
    return "\n".join(lines)
