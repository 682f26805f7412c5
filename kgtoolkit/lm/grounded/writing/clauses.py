"""English sentence frames. They hold for any relation: a clause can be stated, denied, asked or merely imagined."""

import random

from msgspec import Struct
from msgspec.structs import replace

from kgtoolkit.lm.grounded.writing.drafts import Said
from kgtoolkit.lm.grounded.writing.words import Verb

_OPENINGS = (
    "Today, |In fact, |As everyone knows, |However, |Famously, |According to the records, |Indeed, |We know that "
    "|It is well known that |Of course, |I read that |Note that |Officially, |There is no doubt that "
).split("|")
_ENDINGS = (
    ", of course| and is widely known| long ago|, as the records show| and remains popular|, which few people know"
    "| after many years|, not far from the river| and is not well known|, but that did not matter| on a cold day"
).split("|")
_DENIALS = "It is not true that |It is false that |It is not the case that |It is a myth that ".split("|")
_DOUBTS = (
    "I wonder whether |It is unclear whether |Nobody knows if |I wish |Suppose |Imagine that |Perhaps |Maybe |What if "
    "|Please check whether |I hope that |I doubt that |Some people wrongly believe that |She asked whether |If only "
    "|It would be odd if |Let us pretend that |Tell me if "
).split("|")
_MODALS = "might|may|could|would|should|wanted to|hoped to|wishes to|would like to|planned to|will soon|tried to"


class Clause(Struct, frozen=True):
    left: str
    """The grammatical subject."""
    verb: Verb | None
    rest: str
    past: bool
    claims: tuple[Said, ...] = ()

    @property
    def finite(self) -> str:
        if self.verb:
            return self.verb.past if self.past else self.verb.present
        return "was" if self.past else "is"

    @property
    def auxiliary(self) -> str:
        return self.finite if not self.verb else "did" if self.past else "does"

    @property
    def predicate(self) -> str:
        return f"{self.finite} {self.rest}"

    @property
    def bare(self) -> str:
        """What follows the auxiliary."""
        return f"{self.verb.base} {self.rest}" if self.verb else self.rest

    def denied_claims(self) -> tuple[Said, ...]:
        return tuple(replace(claim, negated=True) for claim in self.claims)


class Statement(Struct, frozen=True):
    text: str
    claims: tuple[Said, ...] = ()


def sentence(words: str, stop: str = ".") -> str:
    return words[:1].upper() + words[1:] + stop


def state(clause: Clause, rng: random.Random) -> Statement:
    opening = rng.choice(_OPENINGS) if rng.random() < 0.08 else ""
    ending = rng.choice(_ENDINGS) if rng.random() < 0.08 else ""
    stop = rng.choices([".", "", "!"], [30, 2, 1])[0]
    return Statement(sentence(f"{opening}{clause.left} {clause.predicate}{ending}", stop), clause.claims)


def denied_predicate(clause: Clause, rng: random.Random) -> str:
    never = f"never {clause.predicate}" if clause.verb else f"{clause.finite} never {clause.rest}"
    forms = [f"{clause.auxiliary} not {clause.bare}", f"{clause.auxiliary}n't {clause.bare}", never]
    return rng.choices(forms, [6, 2, 1])[0]


def deny(clause: Clause, rng: random.Random) -> Statement:
    if rng.random() < 0.1:
        words = f"{rng.choice(_DENIALS)}{clause.left} {clause.predicate}"
    else:
        words = f"{clause.left} {denied_predicate(clause, rng)}"
    return Statement(sentence(words), clause.denied_claims())


def suspend(clause: Clause, rng: random.Random) -> Statement:
    """A question, a wish or a supposition, which claims nothing."""
    left, rest = clause.left, clause.rest
    infinitive = clause.bare if clause.verb else f"be {rest}"
    perfect = f"{clause.verb.participle if clause.verb else 'been'} {rest}"
    unreal = rng.choice([clause.predicate, f"had {perfect}"])
    wishing = f"{rng.choice(['wished', 'wishes', 'dreamed', 'pretended'])} {rng.choice(['he', 'she', 'it'])}"
    modal = f"{rng.choice(_MODALS.split('|'))} {rng.choice([infinitive, infinitive, f'have {perfect}'])}"
    forms = [
        (4, sentence(f"{clause.auxiliary} {left} {rng.choice(['', '', '', 'really ', 'not '])}{clause.bare}", "?")),
        (1, sentence(f"{left} {clause.predicate}", "?")),
        (3, sentence(f"{rng.choice(_DOUBTS)}{left} {unreal}")),
        (1, f"If {left} {unreal}, {rng.choice(['things would differ', 'we would know', 'so be it'])}."),
        (2, sentence(f"{left} {modal}")),
        (1, sentence(f"{left} {wishing} had {perfect}")),
    ]
    return Statement(rng.choices([text for _, text in forms], [weight for weight, _ in forms])[0])


def join(first: Clause, second: Clause, pronoun: str, rng: random.Random) -> Statement:
    """Two clauses with one subject, in one sentence."""
    left, which = first.left, "which" if pronoun == "it" else "who"
    both = first.claims + second.claims
    forms = [
        (f"{left} {first.predicate} and {second.predicate}", both),
        (f"{left}, {which} {first.predicate}, {second.predicate}", both),
        (f"{left} {first.predicate}{rng.choice([', and', ';', ', but'])} {pronoun} {second.predicate}", both),
        (f"{left} {first.predicate} but {denied_predicate(second, rng)}", first.claims + second.denied_claims()),
        (f"{left} {denied_predicate(first, rng)}, but {second.predicate}", first.denied_claims() + second.claims),
    ]
    if not first.verb:
        forms += [
            (f"{left}, {first.rest}, {second.predicate}", both),
            (f"{first.rest}, {left} {second.predicate}", both),
            (f"{left} ({first.rest}) {second.predicate}", both),
        ]
    if first.rest.startswith(("a ", "an ")) and not first.verb:
        tail = f"{which} {second.predicate}" if second.verb or rng.random() < 0.3 else second.rest
        forms += [(f"{left} {first.predicate} {tail}", both)] * 3
        forms += [(f"{rng.choice(['the ', ''])}{first.rest.split(' ', 1)[1]} {left} {second.predicate}", both)] * 2
    words, claims = rng.choice(forms)
    return Statement(sentence(words), claims)
