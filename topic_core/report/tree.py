"""The report's hierarchy: a button for each topic, beside its slice of the tree of merges.

A join stands one step beyond its deeper branch. Drawn at their losses, most joins would lie on one another.
"""

from html import escape
from typing import NamedTuple

from topic_core.messages import counted
from topic_core.model import tables
from topic_core.report.markup import topic_button
from topic_core.report.overview import Overview
from topic_core.report.wording import percent

_LEAST_FOR_BRANCHES = 6  # topics


class _Node(NamedTuple):
    topics: list[int]  # from the top down
    level: int = 0
    children: tuple[int, ...] = ()


def _nodes(overview: Overview) -> list[_Node]:
    merges, nodes = tables.hierarchy(overview.fit), [_Node([topic]) for topic in range(overview.n_topics)]
    for left, right in zip(merges["Left"], merges["Right"], strict=True):
        level = max(nodes[left].level, nodes[right].level) + 1
        nodes.append(_Node(nodes[left].topics + nodes[right].topics, level, (left, right)))
    return nodes


def _rows(overview: Overview, nodes: list[_Node]) -> list[int | str]:
    """The topics in the tree's order, with a caption above each of about √n main branches."""
    n = overview.n_topics
    if n < _LEAST_FOR_BRANCHES:
        return [*nodes[-1].topics]
    first_above = len(nodes) - round(n**0.5) + 1
    branches = [
        nodes[child] for node in nodes[first_above:] for child in node.children if child < first_above
    ]
    starting, rows = {branch.topics[0]: branch.topics for branch in branches}, list[int | str]()
    for topic in nodes[-1].topics:
        if members := starting.get(topic):
            share = percent(overview.shares[members].sum())
            rows.append(f"{counted(len(members), 'topic')}, {share} of the documents")
        rows.append(topic)
    return rows


def tree(overview: Overview) -> str:
    nodes = _nodes(overview)
    rows = _rows(overview, nodes)
    place = {entry: row for row, entry in enumerate(rows)}
    row_of, paths = [place[topic] for topic in range(overview.n_topics)], [""] * len(rows)
    width = nodes[-1].level + 0.2
    for node in nodes[overview.n_topics :]:
        (top, bottom), x = (row_of[child] for child in node.children), width - node.level
        row_of.append((top + bottom) // 2)
        for child in node.children:
            paths[row_of[child]] += f"M{x:.1f} 1H{width - nodes[child].level:.1f}"
        for row in range(top, bottom + 1):
            paths[row] += f"M{x:.1f} {int(row == top)}V{2 - int(row == bottom)}"

    def item(entry: int | str, path: str) -> str:
        frame = f'viewBox="0 0 {width:.1f} 2" preserveAspectRatio="none" aria-hidden="true"'
        lines = f'<svg {frame}><path d="{path}"/></svg>'
        if isinstance(entry, str):
            return f'<li class="branch">{lines}<span>{escape(entry)}</span></li>'
        return f"<li>{lines}{topic_button(overview, entry, percent(overview.shares[entry]))}</li>"

    items = "\n".join(map(item, rows, paths))
    return f'<ol id="tree" style="--levels:{nodes[-1].level}">{items}</ol>'
