"""The tables of `topic_means` and `topic_effects`, as dots with intervals."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from topic_core.report.overview import colour
from topic_core.report.plots.style import MUTED, axis, caption, figure, named_axis
from topic_core.report.wording import label, term_name

MOST_TERMS = 12
MOST_EFFECTS = 8  # for each term
_ROW = 24  # pixels


def _topic_labels(rows: pd.DataFrame) -> list[str]:
    return [f"<b>{row.Topic}</b> {label(row.Name, 36)}" for row in rows.itertuples()]


def _dots(rows: pd.DataFrame, column: str, details: list[str]) -> dict[str, Any]:
    estimates, colours = rows[column], list(map(colour, rows["Topic"]))
    above, below = (rows["Upper"] - estimates).tolist(), (estimates - rows["Lower"]).tolist()
    return {
        "type": "scatter",
        "mode": "markers",
        "x": estimates.tolist(),
        "y": list(range(len(rows))),
        "error_x": {"array": above, "arrayminus": below, "color": MUTED, "thickness": 1.3, "width": 0},
        "marker": {"size": 9, "color": colours, "line": {"color": colours, "width": 1.5}},
        "customdata": rows["Topic"].tolist(),
        "hovertext": list(map("<br>".join, zip(_topic_labels(rows), details, strict=True))),
        "hoverinfo": "text",
    }


def span(rows: pd.DataFrame, column: str, reference: float) -> tuple[float, float]:
    """The ends of a scale for the dots. One very wide interval must not squeeze all the others."""
    margin = (rows["Upper"] - rows["Lower"]).fillna(0).median()
    low, high = min(rows[column].min(), reference), max(rows[column].max(), reference)
    margin = max(margin, 0.05 * (high - low)) or 1
    return low - margin, high + margin


def means(table: pd.DataFrame) -> go.Figure:
    rows, overall = table.dropna(subset="Mean").sort_values("Mean", kind="stable"), table.attrs["overall"]
    details = [f"{r.Mean:.4g} ({r.Lower:.4g} to {r.Upper:.4g}), n = {r.Count:,}" for r in rows.itertuples()]
    title = (
        f"Mean {label(table.attrs['value'], 40)}, with 95% intervals. The dotted line is the overall mean."
    )
    line = {"type": "line", "x0": overall, "x1": overall, "yref": "paper", "y0": 0, "y1": 1}
    return figure(
        [_dots(rows, "Mean", details)],
        height=100 + _ROW * len(rows),
        shapes=[line | {"line": {"color": MUTED, "width": 1, "dash": "dot"}}],
        xaxis={"title": {"text": title, "font": {"size": 12}}, "range": span(rows, "Mean", overall)},
        yaxis=named_axis(_topic_labels(rows), range=[len(rows) - 0.5, -0.5]),
    )


def strongest_terms(table: pd.DataFrame) -> list[pd.DataFrame]:
    """The rows of each of the terms that reach the lowest P, in the covariates' own order."""
    terms = [rows for _, rows in table.groupby(["Covariate", "Level"], sort=False)]
    kept = sorted(range(len(terms)), key=lambda place: terms[place]["P"].min())[:MOST_TERMS]
    return [terms[place] for place in sorted(kept)]


def effects(table: pd.DataFrame, topics: list[int] | None = None) -> go.Figure:
    """A panel for each term, since a year of age and a department have no scale in common."""
    terms = strongest_terms(table if topics is None else table[table["Topic"].isin(topics)])
    n_rows = min(len(terms[0]), MOST_EFFECTS) if topics is None else len(topics)
    panel_height = 70 + _ROW * n_rows
    height, traces = len(terms) * panel_height, []
    layout: dict[str, Any] = {"height": height + 80, "annotations": []}
    for panel, term in enumerate(terms):
        rows = term.nsmallest(n_rows, "P").sort_values("Effect", kind="stable")
        details = [
            f"{r.Effect:+.3g} ({r.Lower:+.3g} to {r.Upper:+.3g}), Q = {r.Q:.2g}" for r in rows.itertuples()
        ]
        dots, suffix = _dots(rows, "Effect", details), axis(panel)[1:]
        dots["marker"]["symbol"] = ["circle" if sure else "circle-open" for sure in rows["Significant"]]
        traces.append(dots | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"})
        top = 1 - (panel * panel_height + 24) / height
        zero = {"rangemode": "tozero", "zeroline": True, "zerolinecolor": MUTED}
        layout[f"xaxis{suffix}"] = zero | {"anchor": f"y{suffix}"}
        layout[f"yaxis{suffix}"] = named_axis(
            _topic_labels(rows), range=[n_rows - 0.5, -0.5], domain=[top - _ROW * n_rows / height, top]
        ) | {"anchor": f"x{suffix}"}
        layout["annotations"].append(caption(f"<b>{label(term_name(rows.iloc[0]), 70)}</b>", 0, top))
    note = "Change in share, with 95% intervals. Filled: passes a 5% false discovery rate."
    layout[f"xaxis{suffix}"]["title"] = {"text": note, "font": {"size": 12}}
    return figure(traces, **layout)
