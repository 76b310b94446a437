"""Fit DESTM and the five models that the paper sets beside it. Each chain becomes a row of scores."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from destm_jax import DESTM
from experiments import gibbs_peers
from experiments.destm_paper.baselines import chain
from experiments.destm_paper.data import Data
from experiments.destm_paper.options import schedule, seeds
from experiments.runs import Run
from topic_core import metrics

Row = dict[str, Any]
PEERS = ["LDA", "DSTM", "SATM", "PTM", "SPTM"]


def _row(data: Data, topics: list[list[str]], shares: np.ndarray, own: np.ndarray) -> Row:
    """Section 5.3 classifies by the long document's topic mix. `own` is the mix of the text's own tokens."""
    accuracy = metrics.bootstrap_accuracy(shares, data.labels)
    classes = pd.crosstab(shares.argmax(1), data.labels).reindex(range(len(topics)), fill_value=0)
    return {
        "accuracy": accuracy,
        "own_accuracy": accuracy if own is shares else metrics.bootstrap_accuracy(own, data.labels),
        "nmi": metrics.nmi(data.labels, shares.argmax(1)),
        "topics": {
            "words": topics,
            "texts": classes.sum(axis=1).tolist(),
            "commonest_class": classes.idxmax(axis=1).tolist(),
            "in_that_class": classes.max(axis=1).tolist(),
        },
    }


def destm(run: Run, data: Data, shuffled: bool = False, **axes: list[float]) -> list[Row]:
    """Every combination of `axes` and every seed, as one vmapped run.

    `shuffled` gives each text the vector of another, which shows what the vectors add.
    """
    axes = axes | {"random_state": seeds(run)}

    def compute() -> list[Row]:
        vectors = np.random.default_rng(0).permutation(data.vectors) if shuffled else data.vectors
        model = DESTM(method="paper", min_count=1, **schedule(run))
        grid, rows = model.grid(data.documents, embeddings=vectors, measures=[], **axes), []
        for cell, settings in enumerate(grid.scores[list(axes)].to_dict("records")):
            model = grid.model(cell)
            scores = _row(data, model.top_words(), model.doc_topic_, model.own_topic_)
            rows.append(settings | scores | {"n_tables": int(model.trace_.n_tables.iloc[-1])})
        return rows

    name = "DESTM, shuffled vectors" if shuffled else "DESTM"
    return [
        {"model": name} | row
        for row in run.cells.get(compute, **data.key, model=name, **axes, **schedule(run))
    ]


def _peer_chain(name: str, data: Data, n_topics: int, seed: int, n_sweeps: int, burn_in: int) -> Row:
    if name == "LDA":
        topics, shares = gibbs_peers.averaged(name, data.documents, n_topics, seed, n_sweeps, burn_in)
        return _row(data, topics, shares, shares)
    return _row(data, *chain.averaged(name, data.documents, n_topics, seed, n_sweeps, burn_in))


def peer(run: Run, data: Data, name: str, sizes: list[int]) -> list[Row]:
    rows = []
    with run.optional(name):
        for size in sizes:
            for seed in seeds(run):
                named = {"model": name, "n_topics": size, "random_state": seed}
                compute = partial(_peer_chain, name, data, size, seed, **schedule(run))
                rows.append(named | run.cells.get(compute, **data.key, **named, **schedule(run)))
    return rows
