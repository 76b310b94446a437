"""The tables that the commands print and write."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from topic_core import progress
from topic_core.commands import terminal
from topic_core.commands.folder import Writers
from topic_core.commands.inputs import Input
from topic_core.commands.kept import INPUT, keep_input
from topic_core.errors import printable
from topic_core.estimator.base import TopicModel
from topic_core.files import write_csv
from topic_core.files.table import Table
from topic_core.model import breakdown
from topic_core.model.topics import counts_of

_EXAMPLES = 3


class Labelled(NamedTuple):
    """Some rows' topics and top shares: the fitted rows', or a new file's."""

    labels: np.ndarray
    confidence: np.ndarray

    @classmethod
    def of(cls, model: TopicModel) -> "Labelled":
        return cls(model.labels_, model.confidence_)

    def sizes(self, n_topics: int) -> tuple[np.ndarray, np.ndarray]:
        """Each topic's count, and its share of the rows that are not empty."""
        counts = counts_of(self.labels, n_topics)
        return counts, counts / max(int(np.count_nonzero(self.confidence)), 1)


def topic_table(model: TopicModel, rows: Labelled) -> pd.DataFrame:
    counts, shares = rows.sizes(model.n_topics_)
    examples = model.get_representative_docs(n=_EXAMPLES).values()
    table = {
        "topic": np.arange(model.n_topics_),
        "count": counts,
        "share": shares.round(6),
        "name": model.topic_names_,
        "words": [", ".join(words) for words in model.top_words()],
    }
    for rank in range(_EXAMPLES):
        table[f"example_{rank + 1}"] = [texts[rank] if rank < len(texts) else "" for texts in examples]
    return pd.DataFrame(table)


def document_table(table: Table, rows: Labelled) -> pd.DataFrame:
    labels, confidence = rows
    ours = {"row": np.arange(len(labels)), "topic": labels, "probability": confidence.astype(float).round(6)}
    renamed = {}
    for name in [name for name in ours if name in table.frame]:
        renamed[name] = f"input_{name}"
        while renamed[name] in table.frame:
            renamed[name] = f"input_{renamed[name]}"
        progress.note(f"The input's own column {name!r} is written as {renamed[name]!r}.")
    return pd.concat([pd.DataFrame(ours), table.frame.rename(columns=renamed)], axis=1)


def table_writers(model: TopicModel, given: Input, rows: Labelled) -> Writers:
    tables = {
        "topics.csv": topic_table(model, rows),
        "documents.csv": document_table(given.table, rows),
    }
    labels, names = rows.labels, model.topic_names_
    if given.dates is not None:
        trends = breakdown.over_time(labels, names, given.dates, given.breakdown.period, None)
        tables["trends.csv"] = trends.rename(columns=str.lower).round({"share": 6})
    if given.groups is not None:
        tables["groups.csv"] = breakdown.per_group(labels, names, given.groups).rename(columns=str.lower)
        tables["groups.csv"] = tables["groups.csv"].round({"share": 6, "lift": 6})
    return {name: partial(write_csv, table) for name, table in tables.items()}


def fit_writers(model: TopicModel, given: Input) -> Writers:
    def report(path: Path) -> None:
        period = given.breakdown.period
        with progress.bar("Report"):
            model.save_report(path, dates=given.dates, groups=given.groups, period=period, title=given.title)

    tables = table_writers(model, given, Labelled.of(model))
    return tables | {"report.html": report, INPUT: partial(keep_input, given)}


def show_topics(model: TopicModel, rows: Labelled) -> None:
    words = model._fit.captions(10)
    lines = (
        [str(topic), f"{count:,}", f"{share:.1%}", words[topic]]
        for topic, (count, share) in enumerate(zip(*rows.sizes(model.n_topics_), strict=True))
    )
    terminal.show_table(["Topic", "Texts", "Share", "Words"], lines, words=["Words"])


def show_model(model: TopicModel) -> None:
    terminal.write("".join(f"{printable(line)}\n" for line in model.summary().splitlines()) + "\n")
    show_topics(model, Labelled.of(model))
