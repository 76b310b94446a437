"""HTML files that hold all that they need, and may fetch nothing."""

import base64
import gzip
import hashlib
import json
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import plotly.graph_objects as go
from plotly.offline import get_plotlyjs
from plotly.utils import PlotlyJSONEncoder

from topic_core.errors import InputError
from topic_core.storage import replacing


def asset(name: str) -> str:
    return (files("topic_core.report") / "assets" / name).read_text(encoding="utf-8")


def packed(name: str, content: Any) -> str:
    """An element for `unpack` in common.js. Base64 has no `<`, so no text can close the element."""
    written = json.dumps(content, cls=PlotlyJSONEncoder, ensure_ascii=False, separators=(",", ":"))
    squeezed = gzip.compress(written.encode(errors="replace"), 6, mtime=0)
    return f'<script type="text/plain" id="packed-{name}">{base64.b64encode(squeezed).decode()}</script>'


def page(title: str, body: str, scripts: Sequence[str]) -> bytes:
    """The page's policy lets the browser run these scripts alone, and make no request."""
    own = "\n".join(map(asset, ["common.js", *scripts]))
    sources = [get_plotlyjs(), own]
    digests = (base64.b64encode(hashlib.sha256(source.encode()).digest()).decode() for source in sources)
    return (
        Template(asset("page.html"))
        .substitute(
            title=escape(title),
            allowed=" ".join(f"'sha256-{digest}'" for digest in digests),
            style=asset("report.css"),
            body=body,
            scripts="\n".join(f"<script>{source}</script>" for source in sources),
        )
        .encode(errors="replace")
    )


def target(path: str | Path) -> Path:
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {Path(path) / 'report.html'}.")
    return Path(path)


def write_figure(figure: go.Figure, path: str | Path) -> None:
    """Write a plotly figure as one HTML file that works offline.

    Args:
        figure: Any plotly figure, such as `model.plot_topics()`.
        path: The file. An earlier one is replaced in one step.

    Returns:
        Nothing.

    Example:
        >>> import plotly.graph_objects as go
        >>> report.write_figure(go.Figure(go.Bar(y=[24, 16])), "sizes.html")
        >>> open("sizes.html", encoding="utf-8").read(15).lower()
        '<!doctype html>'
    """
    path = target(path)
    body = '<main><div class="card"><div id="figure"></div></div></main>' + packed(
        "figure", figure.to_plotly_json()
    )
    with replacing(path) as file:
        file.write(page(path.stem, body, ["figure.js"]))
