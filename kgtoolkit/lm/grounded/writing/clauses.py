"""English sentence frames. They hold for any relation: a clause can be stated, denied, asked or merely imagined."""

import random
import re

from msgspec import Struct
from msgspec.structs import replace

from kgtoolkit.lm.grounded.writing.drafts import Said
from kgtoolkit.lm.grounded.writing.words import COUNTED, SENSES, THINGS, Verb

_OPENINGS = (
    "Today, |In fact, |As everyone knows, |However, |Famously, |According to the records, |Indeed, |We know that "
    "|It is well known that |Of course, |I read that |Note that |Officially, |There is no doubt that "
    "|Contrary to popular belief, |As it happens, |Despite the rumours, |For the record, |Remember that "
).split("|")
_ENDINGS = (
    ", of course| and is widely known| long ago|, as the records show| and remains popular|, which few people know"
    "| after many years|, not far from the river| and is not well known|, but that did not matter| on a cold day"
).split("|")
_DENIALS = (
    "It is not true that |It is false that |It is not the case that |It is a myth that |It is wrong to say that "
).split("|")
_DOUBTS = (
    "I wonder whether |It is unclear whether |Nobody knows if |I wish |Suppose |Imagine that |Perhaps |Maybe |What if "
    "|Please check whether |I hope that |I doubt that |Some people wrongly believe that |She asked whether |If only "
    "|It would be odd if |Let us pretend that |Tell me if |Some say that |Many people think |It is often assumed that "
    "|There is a rumour that |Legend has it that |He mistakenly wrote that |They falsely claimed that |Assume that "
).split("|")
_MODALS = "might|may|could|would|should|wanted to|hoped to|wishes to|would like to|planned to|will soon|tried to"
_ADVERBS = "also now currently still finally originally actually officially first then indeed".split()
_OUTINGS = (
    "We visited|I like|They chose|She wrote about|The report mentions|He told us about|Everyone knows|We flew to"
    "|The meeting was held in|She moved to|I recommend|This is|You will enjoy|They bought|He grew up in|We stayed in"
).split("|")
_TIMES = "|||last year|in June|for a while|again|with some friends|at the time|and was pleased".split("|")
_FILLERS = ("well known", "popular", "worth a look", "in the news", "often discussed", "a favourite of many", "old")
_SETTING = re.compile("(.*?) ?\\b([io]n|at) ((?:the )?\ue000\\d+\ue001)")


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


def filler(left: str, rng: random.Random) -> Clause:
    """A clause that names nothing else."""
    past = rng.random() < 0.5
    if rng.random() < 0.4:
        return Clause(left, None, rng.choice(_FILLERS), past)
    return Clause(left, rng.choice(rng.choice(SENSES).verbs), _things(rng), past)


def _things(rng: random.Random) -> str:
    return f"{rng.choice(['many', 'several', 'a number of', 'some', 'new', 'its own', 'the'])} {rng.choice(COUNTED)}"


def _aside(rng: random.Random) -> str:
    return " and ".join(filler("", rng).predicate for _ in range(rng.choice([1, 1, 2])))


def _padded(clause: Clause, predicate: str, rng: random.Random) -> str:
    """The clause, at times with words before, inside or after it that claim nothing."""
    opening = middle = ending = ""
    if (chance := rng.random()) < 0.08:
        opening = rng.choice(_OPENINGS)
    elif chance < 0.13:
        opening = f"{rng.choice(['Although', 'While', 'Because'])} {rng.choice(['it', 'he', 'she'])} {_aside(rng)}, "
        opening = rng.choice([opening, f"{rng.choice(['After', 'Despite', 'Known for', 'With'])} {_things(rng)}, "])
    elif chance < 0.18 and clause.left.endswith("\ue001"):
        middle = f", {rng.choice(['which', 'who'])} {_aside(rng)},"
    if rng.random() < 0.12:
        ending = rng.choice([rng.choice(_ENDINGS), f" and {_aside(rng)}", f" after {_things(rng)}"])
    return f"{opening}{clause.left}{middle} {predicate}{ending}"


def _qualified(clause: Clause, adverb: str) -> str:
    return f"{adverb} {clause.predicate}" if clause.verb else f"{clause.finite} {adverb} {clause.rest}"


def state(clause: Clause, rng: random.Random) -> Statement:
    predicate = _qualified(clause, rng.choice(_ADVERBS)) if rng.random() < 0.07 else clause.predicate
    stop = rng.choices([".", "", "!"], [30, 2, 1])[0]
    return Statement(sentence(_padded(clause, predicate, rng), stop), clause.claims)


def mention(phrase: str, rng: random.Random, opening: str = "") -> str:
    """A sentence that uses the noun phrase as its subject or, after `opening` if one is given, as an object."""
    if not opening and rng.random() < 0.5:
        return sentence(f"{phrase} {_aside(rng)}")
    return sentence(f"{opening or rng.choice(_OUTINGS)} {phrase} {rng.choice(_TIMES)}".rstrip(", "))


def embed(clause: Clause, rng: random.Random, opening: str = "") -> Statement:
    """The clause said in passing, or with its parts in another order."""
    left, rest, which = clause.left, clause.rest, rng.choice(["which", "which", "who"])
    phrases, turned = [], []
    if left.endswith("\ue001") and " of " not in left:
        phrases += [f"{left}, {which} {clause.predicate},"]
    if not clause.verb:
        phrases += [f"{left}, {rest},"] * 2
    if rest.startswith(("a ", "an ")) and not clause.verb:
        phrases += [f"the {rest.split(' ', 1)[1]} {left}"] * 3
    elif not clause.verb and not rest.startswith(("the ", "\ue000")):
        turned += [f"{rest}, {left} {_aside(rng)}"] * 2
    if setting := _SETTING.fullmatch(rest):
        doing, link, value = f"{left} {clause.finite} {setting[1]}".rstrip(), setting[2], setting[3]
        turned += [f"{link} {value}, {doing}", f"it {'was' if clause.past else 'is'} {link} {value} that {doing}"]
        phrases += [f"{value}, where {doing},"]
    turned += [rng.choice([f"it is {left} that", f"{left} is the {rng.choice(THINGS)} that"]) + f" {clause.predicate}"]
    forms = [mention(phrase, rng, opening) for phrase in phrases] + list(map(sentence, turned))
    return Statement(rng.choice(forms), clause.claims)


def denied_predicate(clause: Clause, rng: random.Random) -> str:
    never = _qualified(clause, "never")
    forms = [f"{clause.auxiliary} not {clause.bare}", f"{clause.auxiliary}n't {clause.bare}", never]
    return rng.choices(forms, [6, 2, 1])[0]


def deny(clause: Clause, rng: random.Random) -> Statement:
    if rng.random() < 0.1:
        words = f"{rng.choice(_DENIALS)}{clause.left} {clause.predicate}"
    else:
        words = _padded(clause, denied_predicate(clause, rng), rng)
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
        (4, sentence(f"{rng.choice(_DOUBTS)}{left} {unreal}{rng.choice(['', '', '', ', but that is wrong'])}")),
        (1, sentence(f"{left} {_qualified(clause, rng.choice(['almost', 'nearly', 'supposedly', 'allegedly']))}")),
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
        (f"{left} {first.predicate}{rng.choice([', and', ';', ', but'])} {pronoun} {second.predicate}", both),
        (f"{left} {first.predicate} but {denied_predicate(second, rng)}", first.claims + second.denied_claims()),
        (f"{left} {denied_predicate(first, rng)}, but {second.predicate}", first.denied_claims() + second.claims),
    ]
    named = left != pronoun
    if named:
        forms += [(f"{left}, {which} {first.predicate}, {second.predicate}", both)]
    if not first.verb:
        forms += [(f"{first.rest}, {left} {second.predicate}", both)] * 2
    if named and not first.verb:
        forms += [
            (f"{left}, {first.rest}, {second.predicate}", both),
            (f"{left} ({first.rest}) {second.predicate}", both),
        ]
    if first.rest.startswith(("a ", "an ")) and named and not first.verb:
        tail = f"{which} {second.predicate}" if second.verb or rng.random() < 0.3 else second.rest
        forms += [(f"{left} {first.predicate} {tail}", both)] * 3
        forms += [(f"{rng.choice(['the ', ''])}{first.rest.split(' ', 1)[1]} {left} {second.predicate}", both)] * 2
    words, claims = rng.choice(forms)
    return Statement(sentence(words), claims)
