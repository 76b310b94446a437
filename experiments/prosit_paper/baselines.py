"""The bag-of-words baselines of section 3.3, from SciPy, scikit-learn and tomotopy."""

from functools import cache, partial
from typing import Any

import numpy as np
from scipy.cluster import hierarchy
from sklearn.cluster import DBSCAN, KMeans
from sklearn.metrics import pairwise_distances_chunked
from sklearn.neighbors import radius_neighbors_graph

from experiments import gibbs_peers
from experiments.prosit_paper.data import Data
from experiments.runs import Run

LDA_SWEEPS = 200
RADII = [0.01, 0.1, 0.3]  # cosine distances
Topics = list[list[str]]


def centres(data: Data, labels: np.ndarray) -> np.ndarray:
    return np.vstack([data.bag[0][labels == label].mean(axis=0).A for label in range(labels.max() + 1)])


def describe(data: Data, labels: np.ndarray) -> Topics:
    """Each cluster's ten most frequent words. The paper does not say how it chose them."""
    return [
        [data.bag[1][word] for word in np.argsort(-centre, kind="stable")[:10] if centre[word]]
        for centre in centres(data, labels)
    ]


def ward(data: Data) -> list[list[float]]:
    """The merge tree. SciPy's own distances would take minutes, since it cannot use the sparsity."""
    size = len(data.documents)
    condensed, end = np.empty(size * (size - 1) // 2), 0
    chunks = pairwise_distances_chunked(data.bag[0], working_memory=128)
    for row, distances in enumerate(distances for chunk in chunks for distances in chunk):
        start, end = end, end + size - row - 1
        condensed[start:end] = distances[row + 1 :]
    return hierarchy.ward(condensed).tolist()


def k_means(data: Data, n_topics: int, init: Any = "k-means++") -> Topics:
    return describe(data, KMeans(n_topics, init=init, n_init=1, random_state=0).fit_predict(data.bag[0]))


def lda(data: Data, n_topics: int) -> Topics:
    model = gibbs_peers.start("LDA", data.documents, n_topics, seed=0)
    model.train(LDA_SWEEPS, workers=1)
    return gibbs_peers.top_words(model)


def dbscan(data: Data) -> Topics:
    """The radius whose number of clusters is nearest to the middle of the paper's range."""
    graph = radius_neighbors_graph(data.bag[0], max(RADII), mode="distance", metric="cosine")
    found = [DBSCAN(radius, metric="precomputed").fit_predict(graph) for radius in RADII]
    found = [labels for labels in found if labels.max() > 0]
    return describe(data, min(found, key=lambda labels: abs(labels.max() + 1 - 15))) if found else []


def counted_baselines(run: Run, data: Data, sizes: list[int]) -> list[dict[str, Any]]:
    cell = partial(run.cells.get, **data.key)
    tree = cache(lambda: np.array(cell(partial(ward, data), model="Ward's tree")))

    def cut(size: int) -> np.ndarray:
        return hierarchy.fcluster(tree(), size, "maxclust") - 1

    def from_cut(size: int) -> Topics:
        start = centres(data, cut(size))  # tied merges can leave fewer clusters than asked for
        return k_means(data, len(start), start)

    fits = {
        "Agglomerative": lambda size: describe(data, cut(size)),
        "Agglomerative + k-means": from_cut,
        "k-means": partial(k_means, data),
        "LDA": partial(lda, data),
    }
    rows = []
    for name, fit in fits.items():
        with run.optional(name):
            rows += [
                {"model": name, "topics": cell(partial(fit, size), model=name, n_topics=size)}
                for size in sizes
            ]
    if topics := cell(partial(dbscan, data), model="DBSCAN", radii=RADII):
        return [*rows, {"model": "DBSCAN", "topics": topics}]
    run.skip(f"DBSCAN on {data.name}", "no radius gives two clusters")
    return rows
