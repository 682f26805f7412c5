"""Lays out a claim and its evidence as a small graph: the subject on top, and a row for each step away from it."""

import math
import textwrap
from collections.abc import Callable
from typing import NamedTuple

from kgtoolkit.results import Finding, Triple

_WIDTH, _ROW, _NODE_HEIGHT, _MARGIN = 380, 96, 32, 4
_ACROSS, _FACTS = 3, 8
_CHARACTER = 7.2  # the mean width of a label's letter


class Node(NamedTuple):
    x: float
    y: float
    width: float
    label: str
    title: str
    role: str


class Edge(NamedTuple):
    path: str
    head: str
    """The transform that puts the arrowhead in place."""
    x: float
    y: float
    lines: list[str]
    claimed: bool


class Drawing(NamedTuple):
    width: int
    height: int
    nodes: list[Node]
    edges: list[Edge]


def _rows(subject: str, value: str, facts: tuple[Triple, ...]) -> list[list[str]]:
    """Breadth first from the subject. What does not fit is left to the list of facts under the drawing."""
    rows = [[subject]]
    placed = {subject, value}
    while True:
        near = [b for node in rows[-1] for s, _, o in facts for a, b in ((s, o), (o, s)) if a == node]
        row = [node for node in dict.fromkeys(near) if node not in placed]
        # The value stands where the evidence leads to it; if it leads away from the value, under the subject.
        last = value in near or (len(rows) == 1 and all(o != value for _, _, o in facts))
        if last and not any(value in above for above in rows):
            row = [*row[: _ACROSS - 1], value]
        if not row:
            break
        rows.append(row[:_ACROSS])
        placed.update(row)
    return rows if any(value in row for row in rows) else [*rows, [value]]


def _edge(start: Node, end: Node, label: str, bend: float, claimed: bool) -> Edge:
    """A curve from (x1, y1) to (x2, y2), drawn towards (x, y)."""
    half = _NODE_HEIGHT / 2
    if start.y == end.y:
        x1, y1, x2, y2 = start.x, start.y + half, end.x, end.y + half + 3
        x, y = (x1 + x2) / 2, y1 + 56
        along = 0.5
    else:
        down = 1 if end.y > start.y else -1
        x1, y1 = start.x + (end.x - start.x + bend / 2) / 8, start.y + down * half
        x2, y2 = end.x + bend / 12, end.y - down * (half + 3)
        x, y = (x1 + x2) / 2 + bend, (y1 + y2) / 2
        along = 0.5 if bend or x1 == x2 else 0.56  # labels part where edges fan out
    a, b, c = (1 - along) ** 2, 2 * along * (1 - along), along**2
    return Edge(
        f"M{x1:.0f},{y1:.0f} Q{x:.0f},{y:.0f} {x2:.0f},{y2:.0f}",
        f"translate({x2:.0f},{y2:.0f}) rotate({math.degrees(math.atan2(y2 - y, x2 - x)):.0f})",
        a * x1 + b * x + c * x2,
        a * y1 + b * y + c * y2,
        textwrap.wrap(label, 20 if start.x == end.x and not bend else 15, max_lines=2, placeholder="…"),
        claimed,
    )


def draw(finding: Finding, name: Callable[[str], str]) -> Drawing | None:
    if not (finding.subject and finding.relation and finding.evidence):
        return None
    value = finding.value or finding.entity or finding.text
    facts = finding.evidence[:_FACTS]
    rows = _rows(finding.subject, value, facts)
    nodes = {}
    for depth, row in enumerate(rows):
        slot = _WIDTH / len(row)
        room = int((slot - 22) / _CHARACTER)
        for place, node in enumerate(row):
            title = name(node)
            label = title if len(title) <= room else title[: room - 1] + "…"
            role = "subject" if depth == 0 else "value" if node == value else "other"
            y = _MARGIN + _NODE_HEIGHT / 2 + depth * _ROW
            nodes[node] = Node(round(slot * (place + 0.5)), y, round(len(label) * _CHARACTER + 18), label, title, role)

    claim = (finding.subject, finding.relation, value)
    labelled = [(fact, name(fact[1]), False) for fact in facts]
    if finding.negated or claim not in facts:
        labelled.append((claim, "the text denies" if finding.negated else "the text says", True))
    edges: list[Edge] = []
    joined: list[set[str]] = []
    for (source, _, target), label, claimed in labelled:
        if source != target and source in nodes and target in nodes and (twins := joined.count({source, target})) < 3:
            start, end = nodes[source], nodes[target]
            far = abs(start.y - end.y) > _ROW
            edges.append(_edge(start, end, label, (0, 240, -240, 0)[twins + far], claimed))
            joined.append({source, target})
    below = 44 if any(edge.y > nodes[rows[-1][0]].y for edge in edges) else 0
    return Drawing(_WIDTH, 2 * _MARGIN + _NODE_HEIGHT + (len(rows) - 1) * _ROW + below, list(nodes.values()), edges)
