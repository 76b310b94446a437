"""Figure 3: the tweets and the topics of Table 6, reduced to two dimensions by truncated SVD."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from sklearn.decomposition import TruncatedSVD

from experiments.prosit_paper.data import prepare
from experiments.prosit_paper.options import command
from experiments.prosit_paper.table6 import fit
from experiments.runs import Run


def main(run: Run) -> None:
    data = prepare(run, "Tweet")
    model = fit(data.documents, data.vectors)
    points = TruncatedSVD(2, random_state=0).fit_transform(data.vectors)
    figure, rows = Figure((9, 5.5), layout="constrained"), []
    axes = figure.subplots()
    for topic, name in enumerate(model.topic_names_):
        own, colour = points[model.labels_ == topic], colormaps["tab10"](topic % 10)
        centre = np.mean(own, axis=0)
        axes.scatter(*own.T, s=6, color=colour, alpha=0.5, lw=0)
        axes.scatter(*centre, s=170, color=colour, ec="black", zorder=3, label=f"{topic}: {name}")
        axes.annotate(str(topic), centre, ha="center", va="center_baseline", zorder=4)
        rows.append((topic, name, len(own), *centre))
    axes.set(title=f"Tweet, {data.encoder}", xlabel="first component", ylabel="second component")
    figure.legend(
        loc="outside right center", title="Mean of each topic's tweets", frameon=False, labelspacing=1
    )
    run.table("topic_map", pd.DataFrame(rows, columns=["topic", "name", "texts", "x", "y"]))
    run.figure("topic_map", figure)


if __name__ == "__main__":
    command(main)
