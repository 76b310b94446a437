"""The paper's six metrics, by one call for every model."""

import warnings
from typing import Any

import pandas as pd

from experiments import corpora
from experiments.cells import fingerprint
from experiments.prosit_paper.data import Data
from experiments.runs import Run
from topic_core import TopicWarning, metrics

MEASURES = ["c_v", "c_npmi", "irbo", "weco", "specificity", "dissimilarity"]
WORD_VECTORS = "glove_50d_25k.bin"


def score(run: Run, data: Data, models: list[dict[str, Any]]) -> pd.DataFrame:
    """A row for each model: its settings, and the scores of its "topics"."""
    topics, word_vectors = [model["topics"] for model in models], None
    with run.optional("WECO"):
        word_vectors = corpora.path(WORD_VECTORS)

    def compute() -> list[dict[str, float]]:
        counted = [name for name in MEASURES if name != "weco"]
        with warnings.catch_warnings(action="ignore", category=TopicWarning):  # words with no vector
            # The paper's printed coherence comes out only with this filter.
            return metrics.score_many(
                topics, data.documents, counted, only_matching_texts=True, word_vectors=word_vectors
            )

    scores = run.cells.get(compute, **data.key, scores=fingerprint(topics), weco=word_vectors is not None)
    table = pd.DataFrame(models).drop(columns="topics")
    table.insert(0, "corpus", data.name)
    table["n_topics"] = [len(lists) for lists in topics]
    table["fewest_words"] = [min(map(len, lists)) for lists in topics]
    return table.join(pd.DataFrame(scores, columns=MEASURES))
