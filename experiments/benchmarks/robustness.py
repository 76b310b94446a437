"""With no number of topics given: NMI, and how far rounding noise or a few missing rows move the topics."""

import numpy as np

from experiments import corpora
from experiments.benchmarks.recording import command, record
from prosit_jax import ProSiT
from topic_core import metrics


def main(quick: bool) -> None:
    rows = []
    for name in ["HWU64"] if quick else [*corpora.LABELLED, "HWU64", "TagMyNews"]:
        data = corpora.load(name).sample(200 if quick else {"TagMyNews": 6000}.get(name))
        vectors, rng = data.vectors(), np.random.default_rng(0)
        noisy = vectors * (1 + 1e-7 * rng.normal(size=vectors.shape))
        kept = np.sort(rng.permutation(len(vectors))[: round(0.95 * len(vectors))])
        labels, with_noise = (
            ProSiT().fit(data.documents, embeddings=each).labels_ for each in (vectors, noisy)
        )
        of_most = ProSiT().fit(data.take(kept).documents, embeddings=vectors[kept]).labels_
        row = {"corpus": name, "classes": data.n_classes, "topics": labels.max() + 1}
        row |= {"nmi": metrics.nmi(data.labels, labels), "ari_with_noise": metrics.ari(labels, with_noise)}
        rows.append(row | {"ari_of_95_percent": metrics.ari(labels[kept], of_most)})
    record("robustness", rows, quick)


if __name__ == "__main__":
    command(main)
