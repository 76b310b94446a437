"""Our SATM in the setting that the STTM toolkit's was run in: Tweet, 15 topics, the 500th sweep alone."""

from itertools import product

import pandas as pd

from experiments import corpora
from experiments.destm_paper.baselines import chain
from experiments.destm_paper.options import command, seeds
from experiments.runs import Run
from topic_core import metrics

STTM_NMI = 0.316  # the mean of three runs of its Java program


def main(run: Run) -> None:
    dataset = corpora.load("Tweet").sample(200 if run.quick else None)
    documents, n_sweeps, rows = [text.split() for text in dataset.texts], 6 if run.quick else 500, []
    for name, seed in product(["SATM", "SATM, STTM's rule"], seeds(run)):
        _, shares, _ = chain.averaged(name, documents, 15, seed, n_sweeps, burn_in=n_sweeps - 1)
        rows.append({"model": name, "seed": seed, "nmi": metrics.nmi(dataset.labels, shares.argmax(1))})
    run.table("sttm", pd.DataFrame(rows).assign(sttm_nmi=STTM_NMI), show=True)


if __name__ == "__main__":
    command(main)
