"""Pieces of HTML that several sections of the report use."""

from html import escape
from string import Template

from topic_core.report.files import asset
from topic_core.report.overview import Overview, colour
from topic_core.report.wording import shortened


def fill(template: str, /, **values: str) -> str:
    """The values are HTML, so the user's text in them must be escaped already."""
    return Template(asset(template)).substitute(values)


def topic_button(overview: Overview, topic: int, value: str = "", bar: str = "") -> str:
    """The same button as `topicButton` in common.js."""
    return (
        f'<button class="topic" data-topic="{topic}" style="--colour:{colour(topic)}"><b>{topic}</b>'
        f'<span dir="auto">{escape(shortened(overview.names[topic], 200))}</span>'
        f"<small>{escape(value)}</small>{bar}</button>"
    )
