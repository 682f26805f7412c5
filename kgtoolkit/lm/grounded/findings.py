"""Putting a reading into a result: ids, labels, and the reason in plain words."""

from kgtoolkit.kg.checking.claims import Fit
from kgtoolkit.kg.checking.view import GraphView, Value
from kgtoolkit.kg.values import Kind, Quantity
from kgtoolkit.lm.grounded.claims import Reading
from kgtoolkit.lm.grounded.grammar import PREPOSITIONS
from kgtoolkit.lm.grounded.sections import Section
from kgtoolkit.lm.grounded.verdicts import DOUBTFUL, NAMESAKES, PARTIAL, UNCLEAR
from kgtoolkit.results import Finding

MOST_EXPECTED = 10
MOST_NAMED = 3

_DOUBTS = {
    PARTIAL: "but that list may be partial",
    UNCLEAR: "but the text may not claim this",
    DOUBTFUL: "but a name here may mean something else",
    NAMESAKES: "but this is true of a namesake",
    Fit.COMPATIBLE.value: "which does not rule this out",
    Fit.OTHER_TIME.value: "but that may have changed",
    Fit.UNKNOWN_VALUE.value: "and does not know this name",
}


class Reporter:
    """Makes one document's findings, and gathers the labels of the ids in them."""

    def __init__(self, view: GraphView) -> None:
        self._view = view
        self.labels: dict[str, str] = {}

    def finding(self, section: Section, position: int, anomaly: float, reading: Reading | None) -> Finding:
        mention = section.mentions[position]
        entity = self._id(mention.key)
        basics = (mention.start + section.shift, mention.end + section.shift, mention.text, entity, anomaly)
        if reading is None:
            return Finding(*basics)
        claim, comparison = reading.claim, reading.comparison
        self.labels[claim.relation.id] = claim.relation.label
        if isinstance(claim.value, int):
            value = self._id(claim.value)
        else:
            value = str(claim.value.times[0] if claim.relation.kind == Kind.TIME else claim.value.quantity)
        instead = comparison.held[:MOST_EXPECTED] if comparison.fit is not Fit.HOLDS else ()
        facts = comparison.evidence[: 2 * MOST_EXPECTED]
        return Finding(
            *basics,
            verdict=reading.verdict,
            subject=self._id(claim.subject),
            relation=claim.relation.id,
            value=value,
            negated=reading.denied,
            expected=tuple(map(self._known, instead)),
            evidence=tuple((self._known(s), self._known(r), self._known(v)) for s, r, v in facts),
            reason=reading.reason,
            explanation=self._explain(section, reading),
        )

    def _id(self, key: int) -> str | None:
        return self._known(key) if key >= 0 else None

    def _known(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        node = self._view[value]
        self.labels[node.id] = node.label
        return node.id

    def _name(self, value: Value) -> str:
        if isinstance(value, int):
            return self._view[value].label
        if (quantity := Quantity.parse(value)) and (quantity.unit or abs(quantity.amount) > 9999):
            return f"{quantity.amount:,f} {self._view.unit_name(quantity.unit)}".strip()
        return value

    def _explain(self, section: Section, reading: Reading) -> str:
        subject, fit = section.mentions[reading.subject].text, reading.comparison.fit
        if fit is Fit.UNKNOWN_SUBJECT:
            return f"the graph does not know {subject}"
        if fit is Fit.SILENT:
            return f'the graph is silent on "{reading.claim.relation.label}" for {self._name(reading.claim.subject)}'
        grouped: dict[tuple[int, int], list[Value]] = {}
        for holder, relation, value in reading.comparison.evidence:
            grouped.setdefault((holder, relation), []).append(value)
        parts = [self._say(*fact, values) for fact, values in list(grouped.items())[:MOST_NAMED]]
        doubt = _DOUBTS.get(reading.reason) if reading.verdict == "unverified" else None
        return "the graph " + ", and ".join(parts) + (f", {doubt}" if doubt else "")

    def _say(self, subject: int, relation: int, values: list[Value]) -> str:
        names = [self._name(value) for value in values[:MOST_NAMED]]
        names += [f"{len(values) - MOST_NAMED} more"] * (len(values) > MOST_NAMED)
        listed = " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
        label = self._name(relation).replace("_", " ")
        words = label.lower().split() or [label]
        if words[0] in ("is", "has") or (words[0].endswith("s") and (len(words) == 1 or words[-1] in PREPOSITIONS)):
            return f"says {self._name(subject)} {label} {listed}"
        if words[-1] == "of" and not words[0].endswith("ed") and words[0] not in ("part", "made", "a", "an", "the"):
            label = f"{'an' if label[0] in 'aeiou' else 'a'} {label}"
        if words[-1] in PREPOSITIONS or words[0].endswith("ed") and words[1:2] == ["in"]:
            return f"says {self._name(subject)} is {label} {listed}"
        return f"gives {self._name(subject)}'s {label} as {listed}"
