"""Comparing a claim with the graph, as a careful person would."""

import re
from collections.abc import Iterable, Sequence

from kgtoolkit.kg.checking.claims import Claim, Comparison, Fact, Fit
from kgtoolkit.kg.checking.hierarchy import Hierarchy
from kgtoolkit.kg.checking.literals import fit_quantity, fit_time
from kgtoolkit.kg.checking.relations import LISTED, Relation
from kgtoolkit.kg.checking.stated import Stated
from kgtoolkit.kg.checking.view import GraphView, Node, Period, Value
from kgtoolkit.kg.values import Kind, Quantity, Time

REGION = 0.06
"""An entity may contain a relation's values if this share of its class does."""
PEERS = 2

_UNKNOWN_SUBJECT, _SILENT = Comparison(Fit.UNKNOWN_SUBJECT), Comparison(Fit.SILENT)


class Comparer(Hierarchy):
    """Call `load_claims`, then `compare` each."""

    def __init__(self, view: GraphView, relations: Sequence[Relation]) -> None:
        super().__init__(view, relations)
        self._reverses = [(relation.key, reverse) for relation in relations for reverse in relation.reverses]
        self._names: dict[int, frozenset[str]] = {}

    def load_claims(self, claims: Sequence[Claim]) -> None:
        """Loads all that comparing these claims takes."""
        self.load(key for claim in claims for key in (claim.subject, claim.value) if isinstance(key, int))
        asked = {(claim.subject, claim.relation.key) for claim in claims if claim.subject >= 0}
        listed = {claim.subject for claim in claims if claim.subject >= 0 and claim.relation.values == "complete"}
        steps = [self.view.steps(subject, (relation,)) for subject, relation in asked]
        steps += [self.view.steps(subject, self.chaining) for subject in listed]
        self.load(value for found in steps for _, value in found)

    def relations_between(self, subject: int, value: int) -> dict[int, bool]:
        """The relations that hold, each with whether the graph says so outright rather than by a chain."""
        found = {}
        for relation, values in self.view[subject].values.items():
            if value in values:
                found[relation] = True
            elif any(value in self.above(v, relation in self.chaining) for v in values if v in self.view.nodes):
                found[relation] = False
        if value in self.above(subject):
            found = dict.fromkeys(self._within, False) | found
        back = self.view[value].values
        return found | {relation: True for relation, reverse in self._reverses if subject in back.get(reverse, ())}

    def literal_relations(self, claims: Iterable[Claim]) -> dict[int, bool]:
        """The same for claims of one date or number: those that hold, and those that nearly do."""
        fits = {claim.relation.key: self.compare(claim).fit for claim in claims}
        return {relation: fit is Fit.HOLDS for relation, fit in fits.items() if fit in (Fit.HOLDS, Fit.COMPATIBLE)}

    def compare(self, claim: Claim) -> Comparison:
        if claim.subject < 0:
            return _UNKNOWN_SUBJECT
        subject, relation, claimed = self.view[claim.subject], claim.relation, claim.value
        if isinstance(claimed, int) and claimed >= 0 and (facts := self._outright(subject, relation, claimed)):
            return Comparison(Fit.HOLDS, (), facts)
        held = self._held(subject, relation)
        if (
            relation.contains
            and isinstance(claimed, int)
            and claimed >= 0
            and (found := self._elsewhere(claim, claimed, held))
        ):
            return found
        if not held:
            return _SILENT

        periods = {value: subject.periods.get((relation.key, value), ()) for value in held}
        current = [value for value in held if _in_force(periods[value], claim)]
        shown = current if current and any(map(_ends, periods.values())) else list(held)
        fits = {value: self._fit(claim, value, periods[value]) for value in shown}
        for wanted in (Fit.HOLDS, Fit.COMPATIBLE):
            for value, (fit, facts) in fits.items():
                if fit is wanted:
                    timely = value in current or isinstance(value, str)
                    return Comparison(fit if timely else Fit.OTHER_TIME, tuple(shown), held[value] + facts)

        evidence = tuple(dict.fromkeys(fact for value, (_, facts) in fits.items() for fact in held[value] + facts))
        if claimed == -1:
            return Comparison(Fit.UNKNOWN_VALUE, tuple(shown), evidence)
        # Against a wrong country, the held town's country is what the graph says instead.
        broader = [chain[-1][2] for value, (_, facts) in fits.items() if (chain := _upward(facts, value))]
        expected = tuple(dict.fromkeys([shown[0], *broader[:1], *shown, *broader]))
        dated = claim.year is not None and any(periods[value] for value in current)
        bygone = isinstance(claimed, int) and relation.changes and claim.past and not dated
        return Comparison(Fit.OTHER_TIME if bygone or not current else Fit.DIFFERS, expected, evidence)

    def _outright(self, subject: Node, relation: Relation, value: int) -> tuple[Fact, ...]:
        """The facts, if any, that state the claim for all time: itself, its reverse, or a chain of containment."""
        if value in subject.values.get(relation.key, ()):
            return () if (relation.key, value) in subject.periods else ((subject.key, relation.key, value),)
        other = self.view[value]
        for reverse in relation.reverses:
            if subject.key in other.values.get(reverse, ()) and (reverse, subject.key) not in other.periods:
                return ((value, reverse, subject.key),)
        return self.above(subject.key).get(value, ()) if relation.contains else ()

    def _elsewhere(self, claim: Claim, claimed: int, held: dict[Value, tuple[Fact, ...]]) -> Comparison | None:
        """ "In" is checked against all that contains the subject today, through whichever relation."""
        if claimed in held and claimed not in self.view[claim.subject].values.get(claim.relation.key, ()):
            return Comparison(Fit.COMPATIBLE, tuple(held), held[claimed])  # inherited from a place that spans several
        mine, name = self.above(claim.subject), claim.wording.casefold()
        if claim.past or self.view[claim.subject].periods or any(name in self._names_of(key) for key in mine):
            return None
        if not (rivals := self._rivals(mine, self.above(claimed), but=claim.subject)):
            return None
        # In place of a country the graph has the subject's country, which need not be where the two chains part.
        kinds = set(self.view[claimed].classes)
        shared = {key: len(kinds.intersection(self.view[key].classes)) for key in mine if key != claim.subject}
        peers = sorted(filter(shared.get, shared), key=lambda key: (len(mine[key]), -shared[key]))[:PEERS]
        expected = dict.fromkeys([*peers, _upward(rivals, claim.subject)[-1][2], *held])
        evidence = dict.fromkeys([*rivals, *(fact for peer in peers for fact in mine[peer])])
        return Comparison(Fit.DIFFERS, tuple(expected), tuple(evidence))

    def _held(self, subject: Node, relation: Relation) -> dict[Value, tuple[Fact, ...]]:
        """The subject's values, with their facts. A town with no country of its own has its county's."""
        holders = self.above(subject.key) if relation.contains else {subject.key: ()}
        for holder, chain in holders.items():
            if values := self.view[holder].values.get(relation.key):
                return {value: (*chain, (holder, relation.key, value)) for value in values}
        return {}

    def _fit(self, claim: Claim, held: Value, periods: Sequence[Period]) -> tuple[Fit, tuple[Fact, ...]]:
        if isinstance(claim.value, Stated):
            return self._fit_literal(claim, claim.value, held, periods), ()
        if isinstance(held, str):
            return Fit.HOLDS if held.casefold() == claim.wording.casefold() else Fit.COMPATIBLE, ()
        if claim.value == held or claim.wording.casefold() in self._names_of(held):
            return Fit.HOLDS, ()
        if claim.value < 0:
            return Fit.DIFFERS, ()
        return self._fit_entity(claim, self.view[claim.value], self.view[held])

    def _names_of(self, key: int) -> frozenset[str]:
        if key not in self._names:
            self._names[key] = frozenset(name.casefold() for name in (self.view[key].label, *self.view[key].aliases))
        return self._names[key]

    def _fit_literal(self, claim: Claim, stated: Stated, held: Value, periods: Sequence[Period]) -> Fit:
        if not isinstance(held, str):
            return Fit.COMPATIBLE
        if claim.relation.kind == Kind.TIME and (time := Time.parse(held)):
            return fit_time(stated, time)
        if quantity := Quantity.parse(held):
            years = [year for period in periods if (year := _year(period.at or period.start)) is not None]
            return fit_quantity(claim, stated, quantity, self.view.unit_name(quantity.unit), max(years, default=None))
        return Fit.COMPATIBLE

    def _fit_entity(self, claim: Claim, claimed: Node, held: Node) -> tuple[Fit, tuple[Fact, ...]]:
        relation = claim.relation
        over_held, over_claimed = self.above(held.key, relation.chains), self.above(claimed.key)
        if chain := over_held.get(claimed.key):
            return Fit.HOLDS, chain
        if held.key in over_claimed or claimed.key in self.above(held.key):
            return Fit.COMPATIBLE, over_claimed.get(held.key, ())
        if not relation.exclusive and relation.several > LISTED:
            return Fit.DIFFERS, ()  # a long list rules nothing out, however far apart the values are
        # Places that replaced or once held one another excuse a claim about the past, but not one about today.
        lenient = claim.past or not relation.changes
        if lenient and (tie := self.tie(held, claimed)):
            return Fit.COMPATIBLE, (tie,)
        if not relation.chains:
            return Fit.DIFFERS, ()
        # Links between places are often missing. So two places differ only if they are of a kind, or lie in two that
        # are: a missing link from a town to a region does not put the town outside the region.
        wide_held, wide_claimed = (_is_region(node, relation) for node in (held, claimed))
        if not (wide_held or wide_claimed) or (wide_held == wide_claimed and _of_a_kind(held, claimed)):
            return Fit.DIFFERS, ()
        if lenient and any(self.tie(self.view[key], claimed) for key in over_held.keys() - over_claimed.keys()):
            return Fit.COMPATIBLE, ()
        rivals = self._rivals(over_held, over_claimed)
        return Fit.DIFFERS if rivals else Fit.COMPATIBLE, rivals

    def is_associated(self, claim: Claim) -> bool:
        """Whether the graph binds subject and value some other way: he was born there, or is described so."""
        if not isinstance(claim.value, int):
            return False
        subject, value = self.view[claim.subject], self.view[claim.value]
        if re.search(rf"\b{re.escape(claim.wording)}\b", subject.description) or self.tie(subject, value):
            return True
        places = self.view.steps(subject.key, self.chaining) if claim.relation.values == "complete" else ()
        return any(value.key in self.above(place) for _, place in places)


def _upward(facts: Sequence[Fact], start: Value) -> list[Fact]:
    """The leading facts that chain up from `start`."""
    chain = []
    for fact in facts:
        if fact[0] != start:
            break
        chain.append(fact)
        start = fact[2]
    return chain


def _of_a_kind(a: Node, b: Node) -> bool:
    return not set(a.classes).isdisjoint(b.classes)


def _is_region(node: Node, relation: Relation) -> bool:
    counts = [relation.regions[class_] for class_ in node.classes if class_ in relation.regions]
    return sum(containing for containing, _ in counts) > REGION * sum(members for _, members in counts)


def _year(time: str | None) -> int | None:
    return parsed.year if time and (parsed := Time.parse(time)) else None


def _ends(periods: Sequence[Period]) -> bool:
    return any(period.start or period.end for period in periods)


def _in_force(periods: Sequence[Period], claim: Claim) -> bool:
    """Whether a fact held at the time that the claim speaks of: the stated year, some time past, or now."""
    for period in periods:
        start, end = _year(period.start), _year(period.end)
        if claim.year is None and (claim.past or end is None):
            return True
        if claim.year is not None and (start or claim.year) <= claim.year <= (end or claim.year):
            return True
    return not periods
