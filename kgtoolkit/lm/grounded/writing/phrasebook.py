"""Single clauses about the graph's facts, or about something else, with their claims."""

import random
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate

from msgspec.structs import replace

from kgtoolkit.documents import Mention
from kgtoolkit.kg.checking.compare import Comparer
from kgtoolkit.kg.checking.relations import LISTED, Relation
from kgtoolkit.kg.checking.survey import Survey
from kgtoolkit.kg.checking.units import names_money
from kgtoolkit.kg.checking.view import Value
from kgtoolkit.kg.values import Kind, Quantity, Time
from kgtoolkit.lm.grounded.grammar import PREPOSITIONS
from kgtoolkit.lm.grounded.sections import Section
from kgtoolkit.lm.grounded.writing.borrowing import Introduction, Pronouns, introductions
from kgtoolkit.lm.grounded.writing.clauses import Clause, filler
from kgtoolkit.lm.grounded.writing.drafts import Draft, Said, mark
from kgtoolkit.lm.grounded.writing.predicates import Predicate, other_predicates, predicates_of
from kgtoolkit.lm.grounded.writing.spelling import spell_entity, spell_quantity, spell_time
from kgtoolkit.lm.grounded.writing.words import FOREIGN, PASTS, THINGS, conjugate, verb_of

_EXAMPLES = 600
_VALUES = 2
_OBJECT_PRONOUNS = {"he": "him", "she": "her"}


class Phrasebook:
    def __init__(
        self, comparer: Comparer, survey: Survey, corpus: Sequence[Section], stated: Mapping[int, int], seed: int
    ) -> None:
        """`stated` counts how often the corpus states each relation; those are written about more."""
        self._rng, self._comparer, self._view = random.Random(seed), comparer, comparer.view
        self._predicates = {
            r.key: ways
            for r in survey.relations
            if (ways := predicates_of(r.label, self._view[r.key].aliases, r.kind, r.contains))
        }
        self._relations = {r.key: r for r in survey.relations if r.key in self._predicates}
        self._weights = {r.key: _weight(r, stated.get(r.key, 0)) for r in self._relations.values()}
        self._cumulative = list(accumulate(self._weights.values()))
        most = max(self._weights.values(), default=1.0)
        self._examples = {
            key: self._rng.sample(
                survey.examples[key], min(len(survey.examples[key]), int(_EXAMPLES * weight / most) + 40)
            )
            for key, weight in self._weights.items()
        }
        self._introductions = [found for found in introductions(corpus) if _is_borne_out(found, comparer)]
        subjects = {subject for facts in self._examples.values() for subject, _ in facts}
        subjects |= {found.section.mentions[0].key for found in self._introductions}
        comparer.load(subjects)
        held = (values[:_VALUES] for subject in subjects for values in self._view[subject].values.values())
        comparer.load(value for values in held for value in values if isinstance(value, int))
        self._demonym_relations = self._view.known(self._view.vocabulary.demonym)
        self._origins = [
            key
            for key, facts in self._examples.items()
            if self._relations[key].several <= LISTED
            and sum(bool(self._demonyms(value)) for _, value in facts) > len(facts) / 2
            and not self._relations[key].symmetric
        ]
        self._meanings: dict[str, set[int]] = {}
        for key, ways in self._predicates.items():
            for predicate in ways:
                self._meanings.setdefault(_head(predicate), set()).add(key)
        self._others = {kind: other_predicates(kind) for kind in (Kind.ENTITY, Kind.TIME, Kind.QUANTITY)}
        # "Has an office in" is best told from "has its head office in" by seeing much of both.
        telling = {kind: [(other, _words(other)) for other in others] for kind, others in self._others.items()}
        self._lookalikes: dict[int, list[Predicate]] = {}
        for key, ways in self._predicates.items():
            own = {word for predicate in ways for word in _words(predicate)}
            self._lookalikes[key] = [other for other, words in telling[self._relations[key].kind] if own & words]
        self._pronouns = Pronouns(self._view, corpus)
        cases = Counter(self._view[s].label.islower() for facts in self._examples.values() for s, _ in facts)
        self._common_nouns = cases[True] < cases[False]
        self._draft, self._normal = Draft(), False

    def __bool__(self) -> bool:
        """False if no relation has a name to make sentences of."""
        return bool(self._relations)

    def _subject(self) -> tuple[int, Relation]:
        """A slot for an entity, and a relation that it has."""
        key = self._rng.choices(list(self._relations), cum_weights=self._cumulative)[0]
        return self._name(self._rng.choice(self._examples[key])[0]), self._relations[key]

    def _name(self, key: int, as_value: bool = False) -> int:
        return self._draft.add(spell_entity(self._view[key], self._rng, as_value and self._common_nouns))

    def _article(self, slot: int) -> str:
        return ("the " if self._rng.random() < 0.15 else "") + mark(slot)

    def _another(self, subject: int) -> Relation | None:
        held = self._view[self._draft[subject].key].values
        keys = [key for key in held if key in self._relations and self._loaded(held[key][:1])]
        return self._relations[self._rng.choices(keys, [self._weights[key] for key in keys])[0]] if keys else None

    def _loaded(self, values: list[Value]) -> list[Value]:
        return [value for value in values[:20] if isinstance(value, str) or value in self._view.nodes]

    def _value(self, subject: int, relation: Relation) -> tuple[int, str, bool]:
        """A slot for one of the subject's values, the words for it, and whether they name a day."""
        value = self._rng.choice(self._loaded(self._view[self._draft[subject].key].values[relation.key]))
        if isinstance(value, int):
            if relation.chains and self._rng.random() < 0.2:
                value = self._rng.choice(list(self._comparer.above(value))[:4])
            slot = self._name(value, as_value=True)
            concept = self._draft[slot].form == "concept" and self._rng.random() < 0.4
            return slot, f"a {mark(slot)}" if concept else self._article(slot), False
        words, day = value, False
        if relation.kind == Kind.TIME and (time := Time.parse(value)):
            words, day = spell_time(time, self._rng)
        elif quantity := Quantity.parse(value):
            words = spell_quantity(
                quantity, self._view.unit_name(quantity.unit), names_money(relation.label), self._rng
            )
        slot = self._draft.add(Mention(0, len(words), words, None, form="unknown"))
        return slot, mark(slot), day

    def _clause(
        self, subject: int, relation: Relation, name: str = "", possessive: str = "", leading: bool = False
    ) -> Clause:
        """`name` is what to call the subject. With `leading`, it comes first in the clause."""
        if self._rng.random() < 0.3 and (adjective := self._adjective(subject, relation)) is not None:
            return self._describe(subject, relation, adjective, name or mark(subject))
        ways = {p: w for p, w in self._predicates[relation.key].items() if not (leading and p.reverse and not p.noun)}
        ways = ways or {Predicate("", noun=relation.label): 1.0}
        predicate = self._rng.choices(list(ways), list(ways.values()))[0]
        slot, words, day = self._value(subject, relation)
        clause = self._fill(predicate, name or self._article(subject), words, day, possessive, leading)
        return replace(clause, claims=(Said(subject, relation.key, slot),))

    def _unrelated(self, subject: int, relation: Relation, name: str = "", leading: bool = False) -> Clause:
        """The subject and value of a fact, with something else said of them."""
        rng = self._rng
        if rng.random() < 0.4 and (adjective := self._adjective(subject, relation)) is not None:
            verb, rest = rng.choice(FOREIGN).split(" ", 1)
            return Clause(name or mark(subject), verb_of(verb), rest.replace("#", mark(adjective)), rng.random() < 0.5)
        if rng.random() < 0.25 and self._lookalikes[relation.key]:
            ways = self._lookalikes[relation.key]
        elif rng.random() < 0.25:
            other = self._relations[rng.choices(list(self._relations), cum_weights=self._cumulative)[0]]
            ways = list(self._predicates[other.key]) if other.kind == relation.kind else self._others[relation.kind]
        else:
            ways = self._others[relation.kind]
        predicate = rng.choice(ways)
        if leading and predicate.reverse:
            return filler(name or mark(subject), rng)
        # In normal text, what one merely visits or sues need have nothing to do with one.
        owner = (
            self._name(rng.choice(self._examples[relation.key])[0]) if self._normal and rng.random() < 0.7 else subject
        )
        slot, words, day = self._value(owner, relation)
        clause = self._fill(predicate, name or self._article(subject), words, day, "", leading)
        meant = sorted(self._meanings.get(_head(predicate), ()))
        return replace(clause, claims=tuple(Said(subject, key, slot, doubtful=True) for key in meant))

    def _adjective(self, subject: int, relation: Relation) -> int | None:
        """A slot for the demonym of the subject's value, if this is the commonest of its relations to have one."""
        held = self._view[self._draft[subject].key].values
        if relation.key != next((key for key in self._origins if key in held), None):
            return None
        value = held[relation.key][0]
        if not (words := self._demonyms(value)):
            return None
        word = self._rng.choice(words)
        return self._draft.add(Mention(0, len(word), word, self._view[int(value)].id, int(value), 1.0, "demonym"))

    def _demonyms(self, value: Value) -> list[str]:
        held = self._view[value].values if isinstance(value, int) and value in self._view.nodes else {}
        return [word for key in self._demonym_relations for word in held.get(key, ())[:1] if isinstance(word, str)]

    def _describe(self, subject: int, relation: Relation, adjective: int, name: str) -> Clause:
        """ "… is a Peruvian singer"."""
        rng, held = self._rng, self._view[self._draft[subject].key].values
        nouns = [
            (key, value)
            for key, values in held.items()
            for value in self._loaded(values[:_VALUES])
            if isinstance(value, int) and self._view[value].label.islower() and self._common_nouns
        ]
        claims, noun = [Said(subject, relation.key, adjective)], rng.choice(THINGS)
        if nouns and rng.random() < 0.9:
            key, value = rng.choices(nouns, [self._weights.get(key, 1.0) ** 2 for key, _ in nouns])[0]
            claims.append(Said(subject, key, self._name(value, as_value=True), doubtful=True))
            noun = mark(claims[-1].value)
        article = "an" if self._draft[adjective].text[0] in "AEIO" else "a"
        quality = rng.choice(["famous ", "great ", "leading ", "small "]) if rng.random() < 0.15 else ""
        rest = f"{'a' if quality else article} {quality}{mark(adjective)} {noun}"
        return Clause(name, None, rest, rng.random() < 0.5, tuple(claims))

    def _fill(self, predicate: Predicate, name: str, value: str, day: bool, possessive: str, leading: bool) -> Clause:
        rng, past = self._rng, self._rng.random() < 0.5
        owner, other = (value, _OBJECT_PRONOUNS.get(name, name)) if predicate.reverse else (name, value)
        if noun := predicate.noun:
            owned = f"{possessive} {noun}" if possessive and not predicate.reverse else ""
            phrase = owned or rng.choice([f"the {noun} of {owner}", f"the {noun} of {owner}", f"{owner}'s {noun}"])
            having = rng.choice([f"a {noun} of {other}", f"{other} as its {noun}", f"the {noun} {other}"])
            forms = [Clause(phrase, None, other, past), Clause(other, None, phrase, past)]
            whose = rng.choice([f"whose {noun} {'was' if past else 'is'} {other}", f"with {having}"])
            owning = [Clause(owner, conjugate("have"), having, past)] * 3
            owning += [
                Clause(owner, None, rest, past) for rest in (f"a {rng.choice(THINGS)} {whose}", f"with {having}")
            ]
            forms = forms * 3 + [forms[0], Clause(other, conjugate("serve"), f"as {phrase}", past)]
            return forms[1] if leading and predicate.reverse else rng.choice(owning if leading else forms + owning)
        rest = re.sub(r"\b[io]n #", "on #" if day else "in #", predicate.rest) if "\ue000" in value else predicate.rest
        if day and not predicate.verb and rng.random() < 0.3:
            rest = rest.replace(" on #", " #")
        if not predicate.verb and rest.split()[0] in PASTS and rng.random() < 0.2:
            rest = f"a {rng.choice(['', '', 'popular ', 'new ', 'small '])}{rng.choice(THINGS)} {rest}"
        return Clause(owner, predicate.verb, re.sub(r"\b(an? )a ", r"\1", rest.replace("#", other)), past)

    def _introduce(self) -> tuple[int, Clause, bool]:
        """A clause from the corpus, with the claims that the graph shows it to make."""
        found: Introduction = self._rng.choice(self._introductions)
        mentions, text = found.section.mentions, found.section.text
        slots = [self._draft.add(mentions[position]) for position in (0, *found.positions)]
        ends = [found.start, *(mentions[position].end for position in found.positions)]
        gaps = [text[end : mentions[position].start] for end, position in zip(ends, found.positions, strict=False)]
        rest = "".join(gap + mark(slot) for gap, slot in zip(gaps, slots[1:], strict=True))
        claims = []
        for a in slots:
            for b in slots:
                if a != b and min(self._draft[a].key, self._draft[b].key) >= 0:
                    holding = self._comparer.relations_between(self._draft[a].key, self._draft[b].key)
                    claims += [Said(a, key, b, doubtful=not direct) for key, direct in holding.items()]
        return slots[0], Clause(mark(slots[0]), None, rest, found.past, tuple(claims)), found.simple

    def _first_clause(self) -> tuple[int, Clause]:
        """One that starts with its subject."""
        if self._introductions and self._rng.random() < 0.4:
            return self._introduce()[:2]
        subject, relation = self._subject()
        return subject, self._clause(subject, relation, leading=True)

    def _opening(self) -> Clause:
        while self._introductions and self._rng.random() < 0.3:
            _, clause, simple = self._introduce()
            if simple:
                return clause
        return self._clause(*self._subject())

    def _next_clause(self, subject: int, name: str, possessive: str = "", leading: bool = True) -> Clause:
        relation, chance = self._another(subject), self._rng.random()
        if not relation or chance < 0.1:
            return filler(name, self._rng)
        if chance < 0.25:
            return self._unrelated(subject, relation, name, leading)
        return self._clause(subject, relation, name, possessive, leading)

    def _pronoun(self, subject: int) -> str:
        return self._pronouns.of(self._view[self._draft[subject].key], self._rng)


def _is_borne_out(found: Introduction, comparer: Comparer) -> bool:
    subject, *others = (found.section.mentions[position].key for position in (0, *found.positions))
    return any(key in comparer.view[subject].neighbours for key in others)


def _weight(relation: Relation, stated: int) -> float:
    """Relations that can be contradicted matter most, and a corpus seldom aligns with dates and numbers."""
    weight = relation.facts**0.45 + 4 * stated**0.5
    return weight * (2.5 if relation.exclusive else 1) * (1 if relation.kind == Kind.ENTITY else 3)


def _words(predicate: Predicate) -> set[str]:
    """Its nouns and adjectives, roughly."""
    return set(re.findall(r"\w{4,}", f"{predicate.noun} {predicate.rest}")) - PREPOSITIONS - PASTS.keys()


def _head(predicate: Predicate) -> str:
    """The word that carries a predicate's meaning, with its preposition."""
    words = f"{predicate.verb.participle} {predicate.rest}" if predicate.verb else predicate.noun or predicate.rest
    return re.sub(r"\b(an?|the|by) |#", "", words).replace(" on ", " in ").strip()
