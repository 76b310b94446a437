"""What training the encoder gains with known rows, corrections, seeds and no labels, and what it costs."""

import tempfile
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.linear_model import LogisticRegression

from experiments import corpora
from experiments.benchmarks import counts, quality
from experiments.benchmarks.recording import command, record
from experiments.timing import wall_and_cpu
from prosit_jax import ProSiT
from topic_core import TopicWarning, cache_folder, clean_texts, embed, metrics

SIZE, N_NEW = 4000, 1000
WITH_LABELS = ("StackOverflowRaw", "TagMyNews", "HWU64")
Row = dict[str, Any]


def split(name: str, size: int) -> tuple[corpora.Dataset, corpora.Dataset]:
    """Texts to fit, and new ones from the same pool."""
    data = corpora.load(name)
    order = np.random.default_rng(0).permutation(np.flatnonzero([bool(text) for text in data.texts]))
    return data.take(order[:size]), data.take(order[size : size + min(N_NEW, size)])


def fit(data: corpora.Dataset, adapt: bool | str, known: Any = None, seeds: Any = None) -> ProSiT:
    model = ProSiT(data.n_classes, adapt=adapt, seeds=seeds, cache=cache_folder() / "vectors")
    return model.fit(data.documents, known=known)


def is_right(model: ProSiT, data: corpora.Dataset) -> np.ndarray:
    return np.array([*model.topic_names_, ""])[model.labels_] == data.labels


def with_known_rows(name: str, size: int, n_known: int, draw: int) -> Row:
    """Accuracy on the other rows. The regression gets its best penalty for those very rows."""
    data, _ = split(name, size)
    is_known = np.random.default_rng(draw).permutation(size) < n_known
    known, vectors = np.where(is_known, data.labels, None), data.vectors()
    models = {"frozen": fit(data, False, known), "trained": fit(data, "auto", known)}
    row: Row = {"corpus": name, "known": n_known, "draw": draw}
    row |= {title: is_right(model, data)[~is_known].mean() for title, model in models.items()}
    regressions = (LogisticRegression(C=c, max_iter=1000) for c in (1, 10, 100))
    row["regression"] = max(
        each.fit(vectors[is_known], data.labels[is_known]).score(vectors[~is_known], data.labels[~is_known])
        for each in regressions
    )
    return row | {"is_kept": "Trained the encoder" in models["trained"].summary()}


def with_seeds(name: str) -> Row:
    """The classes' names are all that the model is told."""
    data, _ = split(name, SIZE)
    data = replace(data, labels=np.char.replace(data.labels.astype(str), "_", " "))
    seeds = np.unique(data.labels).tolist()
    frozen, trained = (is_right(fit(data, adapt, seeds=seeds), data).mean() for adapt in (False, True))
    return {"corpus": name, "frozen": frozen, "trained": trained}


def with_corrections(name: str, size: int, n_checked: int) -> Row:
    """The wrong ones among some random rows are moved. Each class is matched with one topic."""
    data, new = split(name, size)
    model = fit(data, False).set_params(max_novelty=None)
    table = pd.crosstab(data.labels, model.labels_)
    classes, topics = linear_sum_assignment(table, maximize=True)
    topic_of_class = pd.Series(table.columns[topics], table.index[classes])
    truth, of_new = (topic_of_class.reindex(part.labels, fill_value=-2).to_numpy() for part in (data, new))
    is_checked = np.random.default_rng(0).permutation(size) < n_checked
    is_wrong = is_checked & (model.labels_ != truth) & (truth >= 0)
    row: Row = {"corpus": name, "moved": is_wrong.sum()}

    def score(stage: str) -> None:
        row[f"others_{stage}"] = (model.labels_ == truth)[~is_checked].mean()
        row[f"new_{stage}"] = (model.predict(new.documents) == of_new).mean()

    score("before")
    for topic in np.unique(truth[is_wrong]):
        model.move_texts(np.flatnonzero(is_wrong & (truth == topic)), int(topic))
    score("moved")
    model.adapt()
    score("adapted")
    return row


def without_labels(data: corpora.Dataset) -> Row:
    row: Row = {"corpus": data.name, "texts": len(data.texts)}
    for title, model in (("frozen", fit(data, False)), ("trained", fit(data, True))):
        row[f"nmi_{title}"] = metrics.nmi(data.labels, model.labels_)
        row[f"acc_{title}"] = metrics.matched_accuracy(data.labels, model.labels_)
    return row


def fresh_shares(name: str, seed: int) -> Row:
    """A split of `counts`, with a trained encoder, to which the fitted texts look surer than new ones."""
    data = corpora.load(name).sample(counts.LOOSE[name])
    old, new = map(data.take, counts.split(data, seed))
    model = ProSiT(25, adapt=True, cache=cache_folder() / "vectors").fit(old.texts)
    labels = model.predict(new.texts)
    row = {"corpus": name, "split": seed, "p_predict": counts.p_value(model.labels_, labels)}
    return row | {"without_topic": (labels < 0).mean()}


def cost(name: str, size: int) -> Row:
    """CPU seconds of one encoding, and those that training adds to a fit, with its compilation."""
    texts = clean_texts(split(name, size)[0].texts)

    def cpu_seconds(work: Callable[..., Any], *arguments: Any, **options: Any) -> float:
        return wall_and_cpu(partial(work, *arguments, **options))[1]

    with tempfile.TemporaryDirectory() as cache:
        encoding = cpu_seconds(embed, texts, cache=cache)
        models = [ProSiT(20, adapt=adapt, clean=False, cache=cache) for adapt in (False, False, True)]
        _, frozen, trained = (cpu_seconds(model.fit, texts) for model in models)  # the first compiles
    row = {"corpus": name, "texts": size, "encoding": encoding, "training": trained - frozen}
    return row | {"ratio": (trained - frozen) / encoding}


def main(quick: bool) -> None:
    warnings.simplefilter("ignore", TopicWarning)
    if quick:
        record("training_known", [with_known_rows("TagMyNews", 110, 100, 0)], quick)
        return
    cells = [(300, 0), (300, 1), (300, 2), (1000, 0)]
    rows = [with_known_rows(name, SIZE, *cell) for name in WITH_LABELS for cell in cells]
    record("training_known", rows, quick)
    record("training_corrections", [with_corrections(name, SIZE, 300) for name in WITH_LABELS], quick)
    record("training_seeds", map(with_seeds, WITH_LABELS[1:]), quick)
    nine = [quality.load(name, quick)[0] for name in (*corpora.LABELLED, "HWU64", *quality.OTHERS)]
    record("training_unlabelled", map(without_labels, [*nine, corpora.load("StackOverflowRaw")]), quick)
    record("training_shares", [fresh_shares(name, seed) for name in counts.LOOSE for seed in range(3)], quick)
    record("training_cost", [cost("StackOverflowRaw", SIZE), cost("Reddit", 100_000)], quick)


if __name__ == "__main__":
    command(main)
