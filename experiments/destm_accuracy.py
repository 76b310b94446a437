"""Accuracy of the published DESTM beside tomotopy, and of blocked draws beside the sequential sampler.

Accuracy is a linear SVM's, over three folds, on the mix of each text's own tokens.
"""

import numpy as np

from destm_jax import DESTM
from experiments import corpora, gibbs_peers
from experiments.timing import is_quick, record
from topic_core import embed, metrics
from topic_core.text.corpus import Corpus

AGAINST_PEERS = [
    ("SearchSnippets", 3000, 10),
    ("Pascal_Flickr", None, 15),
    ("Tweet", None, 15),
    ("StackOverflow", 4000, 20),
]
AGAINST_EXACT = [("SearchSnippets", 1500, 10), ("StackOverflow", 1500, 20)]


def load(name: str, size: int | None) -> tuple[list[list[str]], np.ndarray, np.ndarray]:
    """As in the paper, words seen once are removed. So are the texts that this empties."""
    data = corpora.load(name).sample(size)
    corpus = Corpus.from_tokens(data.documents)
    corpus = corpus.restrict(np.array(corpus.words)[np.bincount(corpus.tokens) > 1].tolist())
    documents = [words for words in corpus if words]
    return documents, data.labels[corpus.lengths > 0], embed(documents, "doc2vec")


def peer_shares(name: str, documents: list[list[str]], n_topics: int, n_sweeps: int) -> np.ndarray:
    """A mean over every tenth sweep after burn-in, since ours is a mean too."""
    model, total = gibbs_peers.start(name, documents, n_topics, 0), np.zeros((len(documents), n_topics))
    model.train(n_sweeps // 3, workers=1)
    for _ in range(n_sweeps // 3, n_sweeps, 10):
        model.train(10, workers=1)
        total += [np.bincount(text.topics, minlength=n_topics) + 0.1 for text in model.docs]
    return total / total.sum(1, keepdims=True)


def against_peers(quick: bool) -> list[dict]:
    rows, n_sweeps = [], 10 if quick else 400
    for name, size, n_topics in AGAINST_PEERS[: 1 if quick else None]:
        documents, labels, vectors = load(name, 200 if quick else size)
        shares = {peer: peer_shares(peer, documents, n_topics, n_sweeps) for peer in ("LDA", "PTM")}
        shares["DESTM"] = (
            DESTM(n_topics, "paper", n_sweeps=n_sweeps).fit(documents, embeddings=vectors).own_topic_
        )
        scores = {model: metrics.cross_validated_accuracy(mix, labels) for model, mix in shares.items()}
        rows.append({"corpus": name, "texts": len(labels), "n_topics": n_topics} | scores)
    return rows


def against_exact(quick: bool) -> list[dict]:
    rows = []
    for name, size, n_topics in AGAINST_EXACT[: 1 if quick else None]:
        documents, labels, vectors = load(name, 200 if quick else size)
        for exact in (False, True):
            scores, tables = [], []
            for seed in range(2 if quick else 5):
                model = DESTM(
                    n_topics, "paper", n_sweeps=10 if quick else 200, exact=exact, random_state=seed
                )
                model.fit(documents, embeddings=vectors)
                scores.append(metrics.cross_validated_accuracy(model.own_topic_, labels))
                tables.append(model.trace_.n_tables[model.burn_in_ :].mean())
            row = {"corpus": name, "texts": len(labels), "exact": exact, "accuracy": np.mean(scores)}
            rows.append(row | {"deviation": np.std(scores, ddof=1), "n_tables": np.mean(tables)})
    return rows


def main() -> None:
    quick = is_quick()
    record("destm_against_peers", against_peers(quick), quick)
    record("destm_against_exact", against_exact(quick), quick)


if __name__ == "__main__":
    main()
