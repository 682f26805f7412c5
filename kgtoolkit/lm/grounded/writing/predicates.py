"""The ways to put a relation into words, worked out from the grammar of its name and its aliases."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from kgtoolkit.kg.values import Kind
from kgtoolkit.lm.grounded.grammar import PREPOSITIONS
from kgtoolkit.lm.grounded.writing.words import (
    ALIKE,
    COUNTED,
    DOINGS,
    MEASURES,
    PASTS,
    SENSES,
    STANDINGS,
    UNRELATED,
    WHEREABOUTS,
    WITHIN,
    Sense,
    Verb,
    conjugate,
    verb_of,
)

_SETTING = frozenset("place location town city date year time day".split())
_BARE = PREPOSITIONS | {"a", "an", "the", "one"}
_LONGEST = 6


class Predicate(Struct, frozen=True):
    """What follows the subject; `#` stands for the value."""

    rest: str
    verb: Verb | None = None
    """None for "to be"."""
    reverse: bool = False
    """Whether the relation's value is the grammatical subject: "Y makes X"."""
    noun: str = ""
    """For "X's capital is Y" and its variants, which have no `rest`."""


def predicates_of(label: str, aliases: Iterable[str], kind: Kind, contains: bool = False) -> dict[Predicate, float]:
    """With weights: the label counts for more than an alias, a verb than a noun, and a name than its synonyms."""
    weights: dict[Predicate, float] = {}
    names = [(name, 1.0) for alias in aliases for name in _clean(alias)] + [(name, 2.0) for name in _clean(label)]
    for name, weight in names:
        direct = list(_phrase(name, kind))
        similar = list(dict.fromkeys(_synonyms(name, kind)))
        for group, total in ((direct, 1.0), (similar, 3.0)):
            for predicate in group:
                share = weight * total / len(group) * (1 if predicate.noun else 2)
                weights[predicate] = max(weights.get(predicate, 0.0), share)
    if not contains and all(predicate.noun for predicate in weights):
        weights |= {predicate: 0.7 for name in _clean(label) for predicate in _derived(name, kind)}
    if contains and weights:
        for phrases, share in ((WITHIN, 0.1), (WHEREABOUTS, 0.03)):
            share *= sum(weights.values())
            for predicate in (predicate for phrase in phrases for predicate in _phrase(phrase, kind)):
                weights[predicate] = max(weights.get(predicate, 0.0), share)
    return weights


def other_predicates(kind: Kind) -> list[Predicate]:
    """Things to say of a subject and a value of this kind, whatever relation they are in."""
    if kind == Kind.QUANTITY:
        counts = [Predicate(f"# {noun}", conjugate(verb)) for noun in COUNTED for verb in ("have", "count", "win")]
        counts += [Predicate(f"home to # {noun}") for noun in COUNTED]
        return counts + [predicate for nouns, _ in MEASURES for predicate in _synonyms(nouns[0], kind)]
    doings = [Predicate(rest, verb_of(first)) for first, rest in (phrase.split(" ", 1) for phrase in DOINGS)]
    verbs = [verb for sense in SENSES for verb in sense.verbs]
    within = [Predicate("in #", verb) for verb in verbs] + [Predicate(f"{verb.participle} in #") for verb in verbs]
    if kind == Kind.TIME:
        return within + [predicate for predicate in doings if predicate.rest.endswith("in #")] * 2
    standings = [Predicate("", noun=noun) for noun in STANDINGS]
    acts = [predicate for verb in verbs for predicate in (Predicate("#", verb), Predicate(f"{verb.participle} by #"))]
    acts += [Predicate("#", verb, reverse=True) for verb in verbs[::2]]
    acts += [Predicate(f"{word} #", verb) for verb in verbs[::3] for word in ("to", "with")]
    return within + acts + [Predicate(f"{phrase} #") for phrase in UNRELATED] * 6 + doings * 8 + standings * 10


def _clean(name: str) -> list[str]:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", re.sub(r"\s*\(.*?\)", "", name)).lower().strip()
    name = re.sub(r" on date$", " on", name)
    return [name] if re.fullmatch(r"[^\W\d][\w ,'/-]*", name) and len(name.split()) <= _LONGEST else []


def _phrase(name: str, kind: Kind, reverse: bool = False) -> Iterator[Predicate]:
    """The name as it stands: "made by", "treats", "is part of", "capital"."""
    first, *others = words = name.split()
    rest = " ".join(others) + ("" if "#" in name else " #")
    linked = words[-1] in PREPOSITIONS
    verb = verb_of(first)
    if first == "#":  # "# people live in"
        counted, lives = others[0], conjugate(others[1])
        plural = Verb(lives.base, f"{counted} {lives.base}", f"{counted} {lives.past}", lives.participle, "")
        yield Predicate(f"{others[2]} #", plural, reverse=True)
    elif first in ("is", "was", "are"):
        yield Predicate(rest.strip(), reverse=reverse)
    elif verb and (first in PASTS or first.endswith("ed")) and (linked or not others or "#" in name):
        rest = "in #" if kind == Kind.TIME and not others else rest.strip()
        if first == verb.participle and rest != "#":
            yield Predicate(f"{first} {rest}", reverse=reverse)
        if first == verb.past and rest != "by #":
            yield Predicate(rest, verb, reverse)
        if rest == "by #":
            yield Predicate("#", verb, not reverse)
    elif verb and first == verb.present and (kind == Kind.ENTITY or "#" in name or linked):
        yield Predicate(rest.strip(), verb, reverse)
        if not others:
            yield Predicate(f"{verb.participle} by #", reverse=not reverse)
        if others and not linked and "#" not in name:
            yield Predicate("", noun=" ".join(others) if first == "has" else name, reverse=reverse)
    elif linked:
        articles = ("a ", "the ") if words[-1] == "of" and first not in _BARE else ()
        yield from (Predicate(f"{article}{name} #", reverse=reverse) for article in ("", *articles))
        if articles and others:
            yield Predicate("", noun=" ".join(words[:-1]), reverse=not reverse)
    else:
        yield Predicate("", noun=name, reverse=reverse)


def _synonyms(name: str, kind: Kind) -> Iterator[Predicate]:
    words = re.sub(r"^(is|was|are|has) ", "", name).split()
    if kind == Kind.QUANTITY:
        for nouns, phrases in MEASURES:
            if words[-1] in nouns or words[0] in nouns:
                yield Predicate("", noun=nouns[0])
                yield Predicate(f"a {nouns[0]} of #", conjugate("have"))
                yield from (predicate for phrase in phrases for predicate in _phrase(phrase, kind))
        return
    for alike in ALIKE:
        if name in alike[: 1 + 3 * (alike[0] == "instance of")] or " ".join(words) == alike[0]:
            yield from (predicate for phrase in alike for predicate in _phrase(phrase, kind))
    for sense in SENSES:
        if kind == Kind.ENTITY and name in sense.done_by:
            yield from _done_by(sense, reverse=False)
        elif name in sense.done_in:
            yield from _done_in(sense, "in", kind)
    content = [word for word in words if word not in PREPOSITIONS and word not in _SETTING]
    if len(content) != 1:
        return
    word, last = content[0], words[-1]
    for sense in SENSES:
        done = any(word in (verb.past, verb.participle) for verb in sense.verbs)
        does = any(word == verb.present for verb in sense.verbs)
        named = word in sense.acts or any(word == verb.base for verb in sense.verbs)
        setting = kind == Kind.TIME or not _SETTING.isdisjoint(words) or (word in sense.acts and bool(sense.done_in))
        if (done or does) and last in ("in", "at", "on") or ((done or named) and setting):
            yield from _done_in(sense, last if last == "at" else "in", kind)
        elif kind == Kind.ENTITY and (done and last == "by" or (word in sense.doers and last == word)):
            yield from _done_by(sense, reverse=False)
        elif kind == Kind.ENTITY and ((done or does) and last == word or (word in sense.doers and last == "of")):
            yield from _done_by(sense, reverse=True)
        elif (done or does) and last in PREPOSITIONS:
            yield from (p for verb in sense.verbs for p in _phrase(f"{verb.participle} {last}", kind))


def _derived(name: str, kind: Kind) -> Iterator[Predicate]:
    """The verb that a noun may come from, for one that the thesaurus lacks: "insurer", "captain", "completion date"."""
    words = name.split()
    content = [word for word in words if word not in PREPOSITIONS and word not in _SETTING]
    if len(content) != 1 or not content[0].isalpha() or verb_of(content[0]):
        return
    if kind == Kind.TIME and len(words) > 1:
        yield Predicate(f"{conjugate(re.sub('(ion|ment|ing|al)$', '', content[0])).participle} in #")
    elif kind == Kind.ENTITY and len(words) == 1:
        verb = conjugate(re.sub(r"(?<=\w{4})[eo]r$", "", name))
        yield from (Predicate(f"{verb.participle} by #"), Predicate("#", verb, reverse=True))


def _done_in(sense: Sense, preposition: str, kind: Kind) -> Iterator[Predicate]:
    for verb in sense.verbs:
        yield from _phrase(f"{verb.participle} {preposition}", kind)
    for phrase in sense.done_in:
        linked = phrase.split()[-1] in PREPOSITIONS
        yield from _phrase(phrase if linked else f"{phrase} {preposition}", kind)


def _done_by(sense: Sense, reverse: bool) -> Iterator[Predicate]:
    for phrase in (*(f"{verb.participle} by" for verb in sense.verbs), *sense.done_by, *sense.doers[:3]):
        yield from _phrase(phrase, Kind.ENTITY, reverse)
