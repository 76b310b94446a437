"""How the fit went: a panel for each quantity that the method recorded, and a line for each run."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from topic_core.model.method import Diagnostics
from topic_core.report.overview import colour
from topic_core.report.plots.style import MUTED, RULE, axis, caption, figure, panels

_MOST_STEPS = 2000  # of each run; a longer one is thinned evenly
_FEW_STEPS = 20  # which get a marker each


def _line(values: np.ndarray, run: int, panel: int, step_name: str) -> dict[str, Any]:
    steps = np.arange(0, len(values), 1 + max(len(values) - 1, 0) // _MOST_STEPS)
    return {
        "type": "scatter",
        "mode": "lines+markers" if len(values) <= _FEW_STEPS else "lines",
        "x": (steps + 1).tolist(),
        "y": values[steps].tolist(),
        "yaxis": axis(panel),
        "name": f"Chain {run}",
        "legendgroup": str(run),
        "showlegend": panel == 0,
        "line": {"color": colour(run), "width": 1.5},
        "hovertemplate": step_name + " %{x}: %{y:,.7~r}<extra></extra>",
    }


def diagnostics(found: Diagnostics) -> go.Figure:
    if not found.panels:
        hidden, remark = {"visible": False}, caption("This method records no steps.", 0, 0)
        return figure([], height=60, xaxis=hidden, yaxis=hidden, annotations=[remark])
    runs = found.panels[0].runs
    steps: dict[str, Any] = {"title": {"text": found.step_name}}
    if max(map(len, runs)) <= 12:
        steps["dtick"] = 1
    layout = panels([panel.title for panel in found.panels], steps, 170)
    for number, panel in enumerate(found.panels):
        if panel.logarithmic:
            scale = {"type": "log", "dtick": "D2", "minorloglabels": "complete"}
            layout[axis(number).replace("y", "yaxis")] |= scale
    traces = [
        _line(panel.runs[run], run, number, found.step_name)
        for run in range(len(runs))
        for number, panel in enumerate(found.panels)
    ]
    plot = figure(traces, showlegend=len(runs) > 1, **layout)
    if found.burn_in:
        shade = {"fillcolor": RULE, "opacity": 0.6, "line_width": 0, "layer": "below"}
        plot.add_shape(type="rect", x0=0, x1=found.burn_in, y0=0, y1=1, yref="paper", **shade)
        corner = {"xanchor": "right", "yanchor": "bottom", "showarrow": False, "font_color": MUTED}
        plot.add_annotation(text="burn-in", x=found.burn_in, y=1, yref="paper", **corner)
    return plot
