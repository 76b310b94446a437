"""The map of the documents. A dot's id is its row."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from topic_core.report.layout import Layout, lay_out
from topic_core.report.overview import GREY, Overview, colour
from topic_core.report.plots.style import INK, figure
from topic_core.report.plots.topics import hover
from topic_core.report.wording import paragraph, shortened, width_of

MOST_DOTS = 8000  # SVG, which needs no WebGL, stays responsive up to about this many
_HEIGHT = 640
_NAME_WIDTH = 28
_MOST_NAMES = 40  # more would hide the dots


def _names(overview: Overview, layout: Layout, extent: float) -> list[dict[str, Any]]:
    """A name above each centre, hidden where a larger topic's is in the way. map.js redoes this on zoom."""
    pixels = layout.centres * _HEIGHT / extent
    widths = np.array([30 + 6.2 * width_of(shortened(name, _NAME_WIDTH)) for name in overview.names])
    shown = np.zeros(overview.n_topics, bool)
    for topic in range(min(overview.n_topics, _MOST_NAMES)):
        across, up = np.abs(pixels - pixels[topic]).T
        shown[topic] = not (shown & (across < (widths + widths[topic]) / 2) & (up < 30)).any()
    style = {"showarrow": False, "yshift": 15, "bgcolor": "rgba(255,255,255,0.85)", "font": {"size": 11}}
    return [
        {"x": x, "y": y, "text": overview.label(topic, _NAME_WIDTH), "visible": bool(shown[topic])}
        | style
        | {"bordercolor": colour(topic)}
        for topic, (x, y) in enumerate(layout.centres.round(4).tolist())
    ]


def _discs(layout: Layout) -> list[dict[str, Any]]:
    corners = np.c_[layout.centres - layout.radii[:, None], layout.centres + layout.radii[:, None]].round(4)
    style = {"type": "circle", "layer": "below", "opacity": 0.08, "line": {"width": 0}}
    return [
        {"x0": x0, "y0": y0, "x1": x1, "y1": y1, "fillcolor": colour(topic)} | style
        for topic, (x0, y0, x1, y1) in enumerate(corners.tolist())
    ]


def documents(overview: Overview) -> go.Figure:
    rows, topics = overview.sample(MOST_DOTS), list(range(overview.n_topics))
    layout, labels, texts = lay_out(overview, rows), overview.labels[rows], overview.fit.documents.texts
    size = float(np.clip(280 / np.sqrt(len(rows)), 3.2, 9))
    traces = []
    for topic in np.unique(labels).tolist():
        x, y = layout.places[labels == topic].round(4).T.tolist()
        heading = overview.label(topic, 40) if topic >= 0 else "<b>No topic</b>"
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "uid": f"topic{topic}",
                "name": heading,
                "x": x,
                "y": y,
                "customdata": [topic] * len(x),
                "ids": list(map(str, rows[labels == topic])),
                "hovertext": [f"{heading}<br>{paragraph(texts[row])}" for row in rows[labels == topic]],
                "hoverinfo": "text",
                "marker": {"size": size, "color": colour(topic) if topic >= 0 else GREY, "opacity": 0.6},
            }
        )
    centres = {
        "type": "scatter",
        "mode": "markers",
        "uid": "centres",
        "name": "Topic centres",
        "x": layout.centres[:, 0].round(4).tolist(),
        "y": layout.centres[:, 1].round(4).tolist(),
        "customdata": topics,
        "hovertext": [hover(overview, topic) for topic in topics],
        "hoverinfo": "text",
        "marker": {
            "symbol": "diamond",
            "size": 11 if len(topics) <= 50 else 6,
            "color": list(map(colour, topics)),
            "line": {"color": INK, "width": 1 if len(topics) <= 50 else 0.5},
        },
    }
    low, high = (layout.centres.T - layout.radii).min(1), (layout.centres.T + layout.radii).max(1)
    return figure(
        [*traces, centres],
        height=_HEIGHT,
        dragmode="zoom",
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        shapes=_discs(layout),
        annotations=_names(overview, layout, (high - low).max()),
        xaxis={"visible": False, "range": [low[0] - 0.03, high[0] + 0.03]},
        yaxis={"visible": False, "range": [low[1] - 0.03, high[1] + 0.03], "scaleanchor": "x"},
    )
