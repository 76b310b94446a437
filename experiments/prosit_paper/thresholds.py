"""Figure 2: the threshold 1 − α/t for several α, beside the ladder that each gives on Tweet."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.preprocessing import normalize

from experiments.prosit_paper.data import prepare
from experiments.prosit_paper.options import command
from experiments.runs import Run
from prosit_jax import ProSiT

ALPHAS = [1e-6, 1e-4, 2e-2, 0.1, 0.3]


def main(run: Run) -> None:
    data = prepare(run, "Tweet")
    alphas = ALPHAS[1:3] if run.quick else ALPHAS
    grid = ProSiT(10, "paper").grid(data.documents, embeddings=data.vectors, alpha=alphas, measures=[])
    directions = normalize(np.unique(data.vectors, axis=0).astype(float))
    nearest = np.max(directions @ directions.T - 2 * np.eye(len(directions)), axis=1)

    figure, ladders = Figure((9, 3.6), layout="constrained"), []
    curves, sizes = figure.subplots(1, 2)
    for cell, alpha in enumerate(grid.scores.alpha):
        ladder = grid.model(cell).ladder_
        ladders.append(ladder.assign(alpha=alpha, share_grouped_at_first=np.mean(nearest > 1 - alpha)))
        look = {
            "marker": "o",
            "ms": 9 - 1.5 * cell,
            "label": f"α = {alpha:g}",
        }  # sizes keep equal curves in view
        curves.plot(ladder.iteration, ladder.threshold, **look)
        sizes.semilogy(ladder.iteration, ladder.n_points, **look)
    curves.set(xlabel="iteration", ylabel="cosine threshold", title="The threshold")
    sizes.set(xlabel="iteration", ylabel="points left", title="The ladder on Tweet")
    curves.legend(frameon=False)
    run.table("thresholds", pd.concat(ladders))
    run.figure("thresholds", figure)


if __name__ == "__main__":
    command(main)
