"""C_V against the number of topics, measured and printed."""

import pandas as pd
from matplotlib.figure import Figure

SERIES = ["model", "input"]


def _styles(table: pd.DataFrame) -> dict[tuple[str, str], dict[str, object]]:
    """ProSiT is black, with a marker for each input and a dotted line for its defaults."""
    ours, peers = {}, {}
    for model, kind in table.groupby(SERIES).groups:
        if model.startswith("ProSiT"):
            line = {"lw": 2} if model == "ProSiT" else {"ls": ":", "mfc": "white"}
            marker = "s" if kind in ("bow", "pv-dm") else "^"
            ours[model, kind] = {"color": "black", "marker": marker, "zorder": 3} | line
        else:
            peers[model, kind] = {"color": f"C{len(peers)}", "marker": "o", "ms": 4, "lw": 1, "zorder": 2}
    return ours | peers


def coherence_chart(measured: pd.DataFrame, printed: pd.DataFrame) -> Figure:
    """A column for each corpus, with our figures above the paper's."""
    names, styles, lines = measured.corpus.unique(), _styles(pd.concat([measured, printed])), {}
    sources = {"measured": measured} | ({"as printed": printed} if printed.corpus.isin(names).any() else {})
    figure = Figure((3.3 * len(names) + 3, 3.5 * len(sources)), layout="constrained")
    panels = figure.subplots(len(sources), len(names), sharex=True, sharey="col", squeeze=False)
    for row, (source, table) in zip(panels, sources.items(), strict=True):
        for axes, name in zip(row, names, strict=True):
            for pair, part in table[(table.corpus == name) & (table.n_topics <= 25)].groupby(SERIES):
                (lines[pair],) = axes.plot(part.n_topics, part.c_v, **styles[pair])
            axes.set(title=f"{name}, {source}", xlabel="topics", ylabel="C_V")
            axes.grid(alpha=0.2)
    shown = {f"{model} ({kind})": lines[model, kind] for model, kind in styles if (model, kind) in lines}
    figure.legend(shown.values(), shown, loc="outside right center", frameon=False)
    return figure
