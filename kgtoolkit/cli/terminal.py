"""Results for people: the text with its mentions marked, then the reasons. The signs need no colour."""

import os
import sys
from textwrap import indent
from typing import Any

import typer

from kgtoolkit.outputs.marks import SIGNS, Kind, Mark, choice, marks, segments, standing
from kgtoolkit.progress import printable
from kgtoolkit.results import Analysis, Linked, Result

_COLOURS: dict[Kind, str] = {"contradicted": "red", "odd": "magenta", "supported": "green", "unverified": "yellow"}


def _styled(text: str, **style: Any) -> str:
    text = printable(text)
    return typer.style(text, **style) if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else text


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _marked(analysis: Analysis, found: list[Mark]) -> str:
    def piece(text: str, index: int | None) -> str:
        if index is None:
            return printable(text)
        if (kind := found[index].kind) in SIGNS:
            return _styled(f"[{text} {SIGNS[kind]}]", fg=_COLOURS[kind], bold=kind == "contradicted")
        return _styled(f"[{text}]" if isinstance(analysis, Linked) else text, underline=kind == "name")

    return "".join(piece(*segment) for segment in segments(analysis.text, found)).strip() or "(empty)"


def _print(heading: str, body: list[str]) -> None:
    print(heading, indent("\n".join(body), "  "), sep="\n", end="\n\n", flush=True)


def print_result(result: Result) -> None:
    found = marks(result)
    body = [_marked(result, found)]
    for kind, sign in SIGNS.items():
        by_note: dict[str, dict[str, None]] = {}
        for mark in (mark for mark in found if mark.kind == kind):
            by_note.setdefault(mark.note, {})[mark.mention.text] = None
        notes = (_one_line(f"{'; '.join(texts)}: {note}") for note, texts in by_note.items())
        body += [f"{_styled(sign, fg=_COLOURS[kind])} {printable(note).rstrip('.')}." for note in notes]
    state = _styled(f"anomaly {result.anomaly:.3f}, {standing(result)}", fg="red" if result.flagged else None)
    _print(f"{_styled(_one_line(result.id), bold=True)}: {state}", body)


def print_linked(linked: Linked) -> None:
    body = []
    for mention in linked.mentions:
        text = _styled(_one_line(mention.text), bold=True)
        choices = [_one_line(f"{choice(linked, each.entity)} {each.confidence:.0%}") for each in mention.candidates()]
        best = f" → {printable(choices.pop(0))}" if mention.entity else ": not in the graph"
        body.append(text + best + "".join(_styled(f"\n    or {each}", dim=True) for each in choices))
    _print(_styled(_one_line(linked.id), bold=True), [_marked(linked, marks(linked)), *dict.fromkeys(body)])
