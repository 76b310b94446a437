"""Accuracy from the classes' names alone, from half of them, and from three labelled rows of each class."""

import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from destm_jax import DESTM
from experiments import corpora
from experiments.benchmarks.recording import command, record
from prosit_jax import ProSiT
from topic_core import TopicWarning, embed, metrics

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
N_DRAWS = 5


class Task:
    def __init__(self, data: corpora.Dataset) -> None:
        self.texts, self.vectors = data.texts, data.vectors()
        self.truth = np.char.replace(data.labels, "_", " ")
        self.names = np.unique(self.truth)

    def ours(self, kind: Any, seeds: Any = None, known: Any = None) -> np.ndarray:
        model = kind(len(self.names), seeds=seeds, encoder=ENCODER)
        model.fit(self.texts, embeddings=self.vectors, known=known)
        return np.array([*model.topic_names_, ""])[model.labels_]

    def three_of_each(self, draw: int) -> np.ndarray:
        order = np.random.default_rng(draw).permutation(len(self.truth))
        return np.isin(np.arange(len(order)), pd.Series(order).groupby(self.truth[order]).head(3))

    def from_names(self) -> Iterator[tuple[str, np.ndarray]]:
        yield from ((kind.__name__, self.ours(kind, list(self.names))) for kind in (ProSiT, DESTM))
        yield "nearest name", self.names[(self.vectors @ embed(self.names).T).argmax(1)]
        if find_spec("bertopic"):
            from bertopic import BERTopic

            # Its best threshold here is none: the default, 0.7, assigns hardly any text to a name.
            model = BERTopic(
                embedding_model=ENCODER, zeroshot_topic_list=list(self.names), zeroshot_min_similarity=0
            )
            topics, _ = model.fit_transform(self.texts, self.vectors)
            yield "BERTopic", self._named(topics, embed(self.names))

    def _named(self, topics: list[int], classes: np.ndarray) -> np.ndarray:
        """BERTopic's topics may have no names, so each takes that of the class with the nearest vector."""
        centres = pd.DataFrame(self.vectors).groupby(np.array(topics)).mean()
        nearest = (centres @ (classes.T / np.linalg.norm(classes, axis=1))).idxmax(axis=1)
        return self.names[nearest[topics]]

    def from_labels(self, given: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        known = np.where(given, self.truth, None)
        yield from ((kind.__name__, self.ours(kind, known=known)) for kind in (ProSiT, DESTM))
        regression = LogisticRegression(C=10, max_iter=1000).fit(self.vectors[given], self.truth[given])
        yield "logistic regression", regression.predict(self.vectors)
        if find_spec("bertopic"):
            yield "BERTopic", self._semi_supervised(given)

    def _semi_supervised(self, given: np.ndarray) -> np.ndarray:
        from bertopic import BERTopic

        model, y = BERTopic(), np.where(given, np.searchsorted(self.names, self.truth), -1)
        topics, _ = model.fit_transform(self.texts, self.vectors, y=y)
        if -1 in topics:
            topics = model.reduce_outliers(self.texts, topics, strategy="embeddings", embeddings=self.vectors)
        return self._named(
            topics, pd.DataFrame(self.vectors[given]).groupby(self.truth[given]).mean().to_numpy()
        )

    def half_seeded(self, draw: int, all_seeded: np.ndarray, unseeded: np.ndarray) -> dict[str, float]:
        seeds = np.random.default_rng(draw).permutation(self.names)[: (len(self.names) + draw % 2) // 2]
        found, seeded = self.ours(ProSiT, list(seeds)), np.isin(self.truth, seeds)
        return {
            "accuracy": (found == self.truth)[seeded].mean(),
            "accuracy_if_all_seeded": (all_seeded == self.truth)[seeded].mean(),
            "nmi_of_others": metrics.nmi(self.truth[~seeded], found[~seeded]),
            "nmi_if_unseeded": metrics.nmi(self.truth[~seeded], unseeded[~seeded]),
        }


def main(quick: bool) -> None:
    warnings.simplefilter("ignore", TopicWarning)  # of weak seeds, and of one empty title
    accuracies, halves, draws = [], [], range(1 if quick else N_DRAWS)
    for name in ["TagMyNews"] if quick else ["HWU64", "TagMyNews"]:
        task = Task(corpora.load(name).sample(200 if quick else 6000))
        by_names = dict(task.from_names())
        accuracies += [
            (name, "names", model, (found == task.truth).mean()) for model, found in by_names.items()
        ]
        for given in map(task.three_of_each, draws):
            for model, found in task.from_labels(given):
                accuracies.append((name, "three labels", model, (found == task.truth)[~given].mean()))
        unseeded = task.ours(ProSiT)
        halves += [{"corpus": name} | task.half_seeded(draw, by_names["ProSiT"], unseeded) for draw in draws]
    table = pd.DataFrame(accuracies, columns=["corpus", "given", "model", "accuracy"])
    means = table.groupby(["corpus", "given", "model"], sort=False).accuracy.agg(
        accuracy="mean", deviation="std"
    )
    record("seeds", means.reset_index(), quick)
    record("half_seeded", pd.DataFrame(halves).groupby("corpus").mean().reset_index(), quick)


if __name__ == "__main__":
    command(main)
