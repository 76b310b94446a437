"""Figures 2 and 3: PMI and bootstrap accuracy at 5, 10 and 15 topics on four corpora, for six models."""

from itertools import permutations

import pandas as pd
from matplotlib.figure import Figure

from experiments.destm_paper import fits
from experiments.destm_paper.data import Data, prepare
from experiments.destm_paper.options import command
from experiments.destm_paper.scoring import MEASURES, over_seeds, score
from experiments.runs import Run


def chains(run: Run, data: Data) -> pd.DataFrame:
    sizes = [10] if run.quick else [5, 10, 15]
    rows = [row for size in sizes for row in fits.destm(run, data, n_topics=[size])]
    rows += [row for name in fits.PEERS for row in fits.peer(run, data, name, sizes)]
    if data.name == "News":  # where the paper studies what the vectors add
        rows += fits.destm(run, data, shuffled=True, n_topics=[10])
    return score(run, data, rows)


def pairs(table: pd.DataFrame) -> pd.DataFrame:
    """In how many settings, each a corpus and a number of topics, one model is ahead of another.

    It is clearly ahead where its worst seed beats the other's best.
    """
    rows = []
    for measure in MEASURES:
        seeds = table.groupby(["corpus", "n_topics", "model"])[measure]
        mean, worst, best = (seeds.agg(how).unstack() for how in ["mean", "min", "max"])
        for model, other in permutations(table.model.unique(), 2):
            gaps = (mean[model] - mean[other]).dropna()
            counts = {"ahead": (gaps > 0).sum(), "clearly_ahead": (worst[model] > best[other]).sum()}
            named = {"measure": measure, "model": model, "other": other, "settings": len(gaps)}
            rows.append(named | counts | {"mean_gap": gaps.mean()})
    return pd.DataFrame(rows)


def chart(means: pd.DataFrame) -> Figure:
    by_corpus = means.groupby("corpus", sort=False)
    figure = Figure((3 * len(by_corpus) + 1, 8), layout="constrained")
    panels = figure.subplots(len(MEASURES), len(by_corpus), sharex=True, squeeze=False)
    for column, (name, table) in zip(panels.T, by_corpus, strict=True):
        for axes, (measure, label) in zip(column, MEASURES.items(), strict=True):
            for shift, (model, part) in enumerate(table.groupby("model", sort=False)):
                places = part.n_topics + 0.15 * (shift - 3)
                axes.errorbar(places, part[measure], part[f"{measure}_sd"], marker="o", ms=4, label=model)
            axes.set(ylabel=label, xticks=means.n_topics.unique())
        column[0].set_title(name)
        column[-1].set_xlabel("topics")
    legends = [axes.get_legend_handles_labels() for axes in panels[0]]
    figure.legend(
        *max(legends, key=lambda legend: len(legend[0])), loc="outside lower center", ncols=4, frameon=False
    )
    figure.suptitle("Mean ± standard deviation over seeds")
    return figure


def main(run: Run) -> None:
    chosen = [prepare(run, name) for name in run.options.corpora[: 1 if run.quick else None]]
    run.table("corpora", pd.DataFrame(data.statistics() for data in chosen), show=True)
    table = pd.concat([chains(run, data) for data in chosen])
    means = over_seeds(table, ["corpus", "model", "n_topics"])
    run.table("comparison_chains", table)
    run.table("comparison", means, show=True)
    run.table("comparison_pairs", pairs(table))
    run.figure("comparison", chart(means))


if __name__ == "__main__":
    command(main)
