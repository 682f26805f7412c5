"""Short labelled texts about the graph's facts: plain, joined, denied, asked, or about someone else."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from kgtoolkit.kg.checking.relations import Relation
from kgtoolkit.kg.values import Kind
from kgtoolkit.lm.grounded.writing.borrowing import POSSESSIVES
from kgtoolkit.lm.grounded.writing.clauses import (
    Clause,
    Statement,
    deny,
    embed,
    filler,
    join,
    mention,
    sentence,
    state,
    suspend,
)
from kgtoolkit.lm.grounded.writing.drafts import Draft, Said, Written, mark
from kgtoolkit.lm.grounded.writing.phrasebook import Phrasebook
from kgtoolkit.lm.grounded.writing.words import OTHERS, PASTS, THINGS, WITHIN

_COMPARISONS = (
    "is better than, is older than, is cheaper than, resembles, competes with, met, replaced, is often used with, "
    "was compared with, is similar to, beat"
).split(", ")


class Writer(Phrasebook):
    def write(self, normal: bool = False) -> Written:
        """With `normal`, only what the graph holds is stated, and nothing is denied."""
        self._draft, self._normal = Draft(), normal
        plans: list[tuple[int, Callable[[], list[Statement]]]] = [
            (48, lambda: [self._utter(self._opening())]),
            (20, lambda: [self._utter(self._unrelated(*self._subject()))]),
            (16, self._joined),
            (20, self._story),
            (10, self._someone_else),
            (4, self._chained),
            (6, self._listed),
            (20, self._in_passing),
        ]
        statements = self._rng.choices([plan for _, plan in plans], [weight for weight, _ in plans])[0]()
        claims = [claim for statement in statements for claim in statement.claims]
        if normal and any(claim.negated for claim in claims):
            return self.write(normal)
        text = " ".join(s.text + "." * (s is not statements[-1] and s.text[-1] not in ".?!") for s in statements)
        return self._draft.finish(text, claims)

    def _utter(self, clause: Clause) -> Statement:
        return (state if self._normal else self._rng.choices([state, deny, suspend], [62, 24, 14])[0])(
            clause, self._rng
        )

    def _in_passing(self) -> list[Statement]:
        """A claim that is not the main clause: in an apposition, a relative clause or an address."""
        rng = self._rng
        subject, relation = self._subject()
        if relation.contains and rng.random() < 0.5:
            return [self._address(subject, relation)]
        clause = (self._unrelated if rng.random() < 0.15 else self._clause)(subject, relation)
        opening = ""
        if rng.random() < 0.25:
            opening = f"{mark(self._subject()[0])} {rng.choice(['met', 'admired', 'praised', 'resembles', 'visited'])}"
        return [embed(clause, rng, opening)]

    def _address(self, subject: int, relation: Relation) -> Statement:
        """ "Lima, Peru" puts the one in the other, and "from Lima to Peru" does not."""
        rng, name = self._rng, mark(subject)
        if rng.random() < 0.2 and (adjective := self._adjective(subject, relation)) is not None:
            phrase = f"the {mark(adjective)} {rng.choice(['city', 'town', 'region', 'village', 'port'])} of {name}"
            return Statement(mention(phrase, rng), (Said(subject, relation.key, adjective),))
        slot, words, _ = self._value(subject, relation)
        if rng.random() < 0.3:
            third = self._value(self._name(rng.choice(self._examples[relation.key])[0]), relation)[1]
            apart = [f"{name} and {words}", f"{name}, {words} and {third}", f"the road from {name} to {words}"]
            return Statement(mention(rng.choice(apart), rng))
        ways = [f"{name}, {words},"] * 3 + [f"{name} in {words}"] * 2
        ways += [f"{name} ({words})", f"{name}, {rng.choice(WITHIN[:3])} {words},", f"{words}'s {name}"]
        return Statement(mention(rng.choice(ways), rng), (Said(subject, relation.key, slot),))

    def _joined(self) -> list[Statement]:
        subject, first = self._first_clause()
        return [join(first, self._next_clause(subject, first.left), self._pronoun(subject), self._rng)]

    def _story(self) -> list[Statement]:
        """One or two subjects in turn, each named and then referred to."""
        rng, statements = self._rng, []
        for _ in range(rng.choice([1, 1, 2])):
            subject, first = self._first_clause()
            bare = rng.random() < 0.08  # a heading, or the names in front of a later section
            statements.append(Statement(f"{mark(subject)}.") if bare else state(first, rng))
            for _ in range(rng.choice([1, 1, 1, 2] if bare or len(statements) == 1 else [0, 1])):
                pronoun, named = self._pronoun(subject), self._draft[subject]
                name, possessive = pronoun, POSSESSIVES[pronoun]
                if rng.random() < 0.2:
                    short = named.text.split()[-1 if pronoun != "it" else 0]
                    subject = self._draft.add(replace(named, text=short, form="short") if rng.random() < 0.5 else named)
                    name, possessive = mark(subject), ""
                if rng.random() < 0.2:
                    statements.append(state(filler(pronoun, rng), rng))
                if rng.random() < 0.25:
                    statements.append(join(self._next_clause(subject, name), filler(name, rng), pronoun, rng))
                    continue
                clause = self._next_clause(subject, name, possessive, leading=False)
                statements.append(self._utter(clause) if rng.random() < 0.5 else state(clause, rng))
        return statements

    def _someone_else(self) -> list[Statement]:
        """ "His friend was born in …" claims nothing of him."""
        rng, other = self._rng, self._rng.choice(OTHERS)
        subject, first = self._first_clause()
        name, pronoun = mark(subject), self._pronoun(subject)
        if rng.random() < 0.5 and not first.verb and first.rest.split()[0] in PASTS:
            thing, article = rng.choice(THINGS), rng.choice(["a", "any", "another"])
            things = rng.choice([f"{article} {thing}", f"{rng.choice(['those', f'{thing}s', f'the {thing}s'])}"])
            if rng.random() < 0.35:
                opening = rng.choice(["Unlike", "Unlike", "Compared with", "In contrast to", "Next to"])
                return [Statement(f"{opening} {things} {first.rest}, {name} {filler(name, rng).predicate}.")]
            return [Statement(sentence(f"{name} {rng.choice(_COMPARISONS)} {things} {first.rest}"))]
        if rng.random() < 0.55:
            other += f" {rng.choice(THINGS)}" if rng.random() < 0.3 else ""
            who = rng.choice(
                [f"{name}'s {other}", f"{name}'s {other}", f"a {other} of {name}", f"the {other} of {name}"]
            )
            who = f"{name} {rng.choice(['met', 'had', 'knew', 'has'])} a {other} who" if rng.random() < 0.15 else who
            return [Statement(state(replace(first, left=who), rng).text)]
        second = self._next_clause(subject, f"{POSSESSIVES[pronoun]} {other}")
        if rng.random() < 0.3:
            return [
                Statement(
                    sentence(f"{first.left} {first.predicate}, and {second.left} {second.predicate}"), first.claims
                )
            ]
        return [state(first, rng), Statement(state(second, rng).text)]

    def _chained(self) -> list[Statement]:
        """A claim about the value of the first, or about a second subject in the same sentence."""
        rng = self._rng
        subject, relation = self._subject()
        first = self._clause(subject, relation, leading=True)
        value = first.claims[0].value
        if self._draft[value].key >= 0 and first.rest.endswith(mark(value)) and rng.random() < 0.6:
            second = self._next_clause(value, "")
            which = "which" if self._pronoun(value) == "it" else "who"
            tail = f", {which} {second.predicate}" if second.verb or rng.random() < 0.6 else f", {second.rest}"
        else:
            other = self._name(rng.choice(self._examples[relation.key])[0])
            second = self._clause(other, relation) if rng.random() < 0.6 else self._opening()
            tail = f"{rng.choice([' and', ', and', ', while', ';', ', but'])} {second.left} {second.predicate}"
        return [Statement(sentence(f"{first.left} {first.predicate}{tail}"), first.claims + second.claims)]

    def _listed(self) -> list[Statement]:
        """Several values, several subjects, a contrast, or the value put in front of the name."""
        rng = self._rng
        subject, relation = self._subject()
        first = self._clause(subject, relation, leading=True)
        said, chance = first.claims[0], rng.random()
        if (
            chance < 0.3
            and relation.kind == Kind.ENTITY
            and not first.verb
            and (link := re.match(r"(\w+) (in|by) ", first.rest))
        ):
            owner = (
                f"{mark(said.value)}'s" if link[2] == "by" and rng.random() < 0.7 else f"{mark(said.value)}-{link[1]}"
            )
            second = self._next_clause(subject, "")
            return [Statement(sentence(f"{owner} {mark(subject)} {second.predicate}"), first.claims + second.claims)]
        other = self._name(rng.choice(self._examples[relation.key])[0])
        if chance < 0.5 and not self._normal:
            predicate = first.predicate if first.verb else f"{'were' if first.past else 'are'} {first.rest}"
            words = f"{first.left} and {mark(other)} {predicate}"
            return [Statement(sentence(words), (said, replace(said, subject=other)))]
        slot, words, _ = self._value(subject if chance < 0.75 else other, relation)
        link_word = " and " if chance < 0.75 else rng.choice([", not ", " rather than ", " and not "])
        more = replace(said, value=slot, negated=chance >= 0.75)
        return [Statement(sentence(f"{first.left} {first.predicate}{link_word}{words}"), (said, more))]
