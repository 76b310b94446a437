"""Topics over time and per group."""

import numpy as np
import plotly.graph_objects as go

from topic_core.report._groups import Groups
from topic_core.report._overview import Overview, colour
from topic_core.report._trends import Trends
from topic_core.report._wording import label
from topic_core.report.plots._style import MUTED, figure, named_axis

MOST_LINES = 8
MOST_COLUMNS = 24
MOST_ROWS = 24


def over_time(overview: Overview, trends: Trends, topics: list[int] | None = None) -> go.Figure:
    starts, names, steady = np.array(trends.starts.astype(str)), np.array(trends.names), trends.steady
    lines = [
        {
            "type": "scatter",
            "mode": "lines+markers" if steady.sum() <= 40 else "lines",
            "name": overview.label(topic),
            "x": starts[steady].tolist(),
            "y": trends.shares[steady, topic].round(5).tolist(),
            "customdata": [topic] * int(steady.sum()),
            "hovertext": [
                f"{overview.label(topic)}<br>{count / total:.1%} in {name}<br>{count:,} of {total:,}"
                for count, total, name in zip(
                    trends.counts[steady, topic], trends.totals[steady], names[steady], strict=True
                )
            ],
            "hoverinfo": "text",
            "line": {"color": colour(topic), "width": 2},
            "marker": {"size": 5},
        }
        for topic in topics or trends.notable(MOST_LINES)
    ]
    volume = {
        "type": "bar",
        "yaxis": "y2",
        "x": starts.tolist(),
        "y": trends.totals.tolist(),
        "hovertext": [f"{total:,} in {name}" for total, name in zip(trends.totals, names, strict=True)],
        "hoverinfo": "text",
        "marker": {"color": "#c9d0d9"},
        "showlegend": False,
    }
    few = {"tickvals": starts.tolist(), "ticktext": trends.names} if len(starts) <= 4 else {}
    font = {"size": 12, "color": MUTED}
    return figure(
        [*lines, volume],
        height=500,
        showlegend=True,
        legend={"maxheight": 0.4},
        xaxis={"type": "date", "anchor": "y2", "showgrid": False} | few,
        yaxis={
            "domain": [0.24, 1],
            "tickformat": ".1~%",
            "rangemode": "tozero",
            "title": {"text": f"Share of the {trends.period}", "font": font},
        },
        yaxis2={"domain": [0, 0.17], "nticks": 3, "title": {"text": "Documents", "font": font}},
    )


def per_group(overview: Overview, groups: Groups, topics: list[int] | None = None) -> go.Figure:
    shares, names = groups.shares[:MOST_COLUMNS], groups.names[:MOST_COLUMNS]
    topics = topics or sorted(np.argsort(-shares.max(0), kind="stable")[:MOST_ROWS].tolist())
    hovers = [
        [
            f"{overview.label(topic)}<br>{groups.counts[group, topic]:,} of {groups.sizes[group]:,} documents"
            f"<br>in {label(name, 40)}<br>{groups.lifts[group, topic]:.1f} times its overall share"
            for group, name in enumerate(names)
        ]
        for topic in topics
    ]
    cells = {
        "type": "heatmap",
        "z": shares[:, topics].T.round(4).tolist(),
        "zmin": 0,
        "zmax": max(shares[:, topics].max(), 0.01),
        "text": [[f"{share:.0%}" if share > 0.005 else "" for share in row] for row in shares[:, topics].T],
        "texttemplate": "%{text}",
        "textfont": {"size": 11},
        "customdata": [[topic] * len(names) for topic in topics],
        "hovertext": hovers,
        "hoverinfo": "text",
        "colorscale": [[0, "#f6f8fb"], [0.3, "#b4cbef"], [1, "#1f4a9c"]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    return figure(
        [cells],
        height=130 + 27 * len(topics),
        xaxis=named_axis([label(name, 20) for name in names], side="top", autotickangles=[0, -45]),
        yaxis=named_axis(list(map(overview.label, topics)), range=[len(topics) - 0.5, -0.5]),
    )
