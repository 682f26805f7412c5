"""How a mention is shown, the same in a terminal, a page, a report and a notebook."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from kgtoolkit.documents import Mention
from kgtoolkit.results import Analysis, Finding, Linked, Result

Kind = Literal["contradicted", "odd", "supported", "unverified", "name", "unknown"]
"""A claim's verdict; `odd` for the least plausible words of a flagged document; else a name, linked or not."""

SIGNS: dict[Kind, str] = {"contradicted": "✗", "odd": "!", "supported": "✓", "unverified": "?"}
PROBLEMS = ("contradicted", "odd")
_ODD_FROM, _ODD_AT_MOST = 0.5, 3


class Mark(NamedTuple):
    mention: Finding | Mention
    kind: Kind
    note: str = ""
    """Why, in plain words. Empty where nothing is claimed."""


def _odd(result: Result) -> list[Finding]:
    if not result.flagged or result.counts.contradicted:
        return []
    doubtful = (each for each in result.mentions if each.verdict == "unverified" and each.anomaly >= _ODD_FROM)
    return sorted(doubtful, key=lambda each: -each.anomaly)[:_ODD_AT_MOST]


def marks(analysis: Analysis) -> list[Mark]:
    if isinstance(analysis, Linked):
        return [Mark(mention, "name" if mention.entity else "unknown") for mention in analysis.mentions]
    assert isinstance(analysis, Result)
    odd = _odd(analysis)
    found = []
    for finding in analysis.mentions:
        note = (finding.explanation or finding.reason) if finding.relation else ""
        if finding in odd:
            found.append(Mark(finding, "odd", "looks out of place" + (note and f"; {note}")))
        elif finding.relation:
            found.append(Mark(finding, finding.verdict, note))
        else:
            found.append(Mark(finding, "name" if finding.entity else "unknown"))
    return found


def segments(text: str, found: Sequence[Mark]) -> Iterator[tuple[str, int | None]]:
    """The whole text in pieces, each with the index of its mark. Where marks overlap, the gravest shows."""
    gravity = {kind: rank for rank, kind in enumerate(SIGNS)}

    def rank(index: int) -> int:
        return gravity.get(found[index].kind, len(gravity))

    shown: list[int] = []
    for index in sorted(range(len(found)), key=lambda index: found[index].mention.start):
        if not shown or found[shown[-1]].mention.end <= found[index].mention.start:
            shown.append(index)
        elif rank(index) < rank(shown[-1]):
            shown[-1] = index
    position = 0
    for index in shown:
        mention = found[index].mention
        yield text[position : mention.start], None
        yield text[mention.start : mention.end], index
        position = mention.end
    yield text[position:], None


def standing(result: Result) -> str:
    """A document's state in a few words."""
    words = ["flagged"] if result.flagged else []
    counts = result.counts
    for verdict in ("contradicted", "supported", "unverified"):
        if count := getattr(counts, verdict):
            words.append(f"{count:,} {verdict}")
    return ", ".join(words if result.checked else [*words, "nothing could be checked"])


def choice(linked: Linked, entity: str) -> str:
    """An entity's name, with what tells it from its namesakes."""
    about = linked.descriptions.get(entity)
    return linked.labels.get(entity, entity) + (f" ({about})" if about else "")


def label(labels: dict[str, str], value: str) -> str:
    """An id's name; a quantity with its unit's name; any other value as it is."""
    amount, _, unit = value.partition(" ")
    return labels.get(value) or (f"{amount} {labels[unit]}" if unit in labels and amount[-1:].isdigit() else value)
