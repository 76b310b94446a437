"""Table 3: ten topics of News from each model and seed, with the class that each mostly holds."""

import pandas as pd

from experiments.destm_paper import fits
from experiments.destm_paper.data import prepare
from experiments.destm_paper.options import command
from experiments.runs import Run


def main(run: Run) -> None:
    data = prepare(run, "News")
    chains = fits.destm(run, data, n_topics=[10])
    chains += [row for name in fits.PEERS for row in fits.peer(run, data, name, [10])]
    table = pd.concat(
        pd.DataFrame(
            {"model": chain["model"], "seed": chain["random_state"], "topic": range(10)} | chain["topics"]
        )
        for chain in chains
    )
    run.table("table3", table.assign(words=table.words.str.join(" ")))
    sums = table.groupby(["model", "seed"], sort=False)[["in_that_class", "texts"]].sum()
    purity = (
        (sums.in_that_class / sums.texts).groupby("model", sort=False).agg(purity="mean", purity_sd="std")
    )
    run.table("table3_purity", purity.reset_index(), show=True)


if __name__ == "__main__":
    command(main)
