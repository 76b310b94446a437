"""Figure 4 (section 5.4): α and the similarity threshold η on News, at β = 2, beside the other models."""

import pandas as pd
from matplotlib.figure import Figure

from experiments.destm_paper import fits
from experiments.destm_paper.data import prepare
from experiments.destm_paper.options import command
from experiments.destm_paper.scoring import MEASURES, over_seeds, score
from experiments.runs import Run

N_TOPICS = 10  # the text does not say; Table 3 has ten on the same corpus


def chart(means: pd.DataFrame) -> Figure:
    figure = Figure((10, 4), layout="constrained")
    for axes, (measure, label) in zip(figure.subplots(1, 3, sharey=True), MEASURES.items(), strict=True):
        axes.errorbar(means[measure], means.setting, xerr=means[f"{measure}_sd"], fmt="o")
        axes.set_xlabel(label)
        axes.grid(alpha=0.2)
    axes.invert_yaxis()
    figure.suptitle(f"News, {N_TOPICS} topics: mean ± standard deviation over seeds")
    return figure


def main(run: Run) -> None:
    data = prepare(run, "News")
    shared = {"beta": [2.0], "n_topics": [N_TOPICS]}
    etas = [-1.0] if run.quick else [-1.0, -0.5, 0.0, 0.5, 1.0]
    rows = fits.destm(run, data, alpha=[15.0], eta=etas, **shared)
    rows += fits.destm(run, data, alpha=[0.0], eta=[-1.0], **shared)
    rows = [{"setting": f"α = {row['alpha']:g}, η = {row['eta']:g}"} | row for row in rows]
    rows += [{"setting": name} | row for name in fits.PEERS for row in fits.peer(run, data, name, [N_TOPICS])]
    table = score(run, data, rows)
    means = over_seeds(table, ["setting"])
    run.table("thresholds_chains", table)
    run.table("thresholds", means, show=True)
    run.figure("thresholds", chart(means))


if __name__ == "__main__":
    command(main)
