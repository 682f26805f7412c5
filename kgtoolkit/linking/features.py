"""The evidence for each candidate, as named numbers. "None of these" has the score 0, so the spelling's own features
say how likely a name is to be in the graph at all."""

import numpy as np

from kgtoolkit.kg.arrays import distinct, expand, find
from kgtoolkit.linking.arrays import Array, Table, pair
from kgtoolkit.linking.index import NameIndex
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.lessons import Lessons
from kgtoolkit.linking.matching import SIGNS
from kgtoolkit.linking.reading import Reading, after, before
from kgtoolkit.linking.records import Kind, Trait, fame, is_fragment
from kgtoolkit.linking.spans import Spans
from kgtoolkit.linking.words import ACCENT, BREAK, HYPHEN, LOWER, QUOTE, SPACE, UPPER, short, within

Features = dict[str, Array]

_OPEN_WORLD = 100_000  # entities; a much smaller graph was chosen for the texts that it meets
_NEAR, _BRIEF = 4, 20  # words
# How much of each feature is the mean over a name's mentions.
_POOLED = dict.fromkeys(("overlap_near", "outside", "outside_fame"), 0.4)
_POOLED |= {"overlap": 0.6}
_POOLED |= dict.fromkeys(("town_as_team", "nation_as_team", "team_cued", "the_person", "quoted_person_or_place"), 0.3)


class Evidence:
    """Each feature has one number for each of `spans.options`."""

    def __init__(self, reading: Reading, spans: Spans, index: NameIndex, lessons: Lessons) -> None:
        self.reading, self.spans, self.index, self.lessons = reading, spans, index, lessons
        self.options = options = spans.options
        self.of, self.keys, self.kind = options.spans, options.names["key"].astype(np.int64), options.names["kind"]
        self.first, self.last = spans.first[self.of], spans.last[self.of]
        self.demonym = (self.kind == Kind.DEMONYM) | (self.kind == Kind.DERIVED)
        self.piece = (spans.end - spans.start > spans.last - spans.first)[self.of]
        self.passages, self.texts = reading.passages[self.first], reading.words.owners[self.first]
        self.brief = np.diff(reading.words.bounds)[self.texts] <= _BRIEF
        self.hashes = reading.words.span_hashes(spans.first, spans.whole)
        senses = self.hashes[self.of] ^ pair(self.texts, self.keys).view(np.uint64)
        self.senses = np.unique(senses, return_inverse=True)[1]  # one number for a name's entity throughout a text
        self.fame, self.uses = fame(options.entities), np.log1p(options.entities["uses"])
        self.seniority = (5.5 - np.log10(options.entities["item"].clip(1))) * options.has(Trait.WIKIDATA)
        self.closed = np.where(options.has(Trait.WIKIDATA), np.log(_OPEN_WORLD / (index.size + 1)).clip(0, 5), 5)
        self.openness = 1 - self.closed / 5  # how far having few facts makes an entity obscure
        self.spaced = reading.gaps & ~(SPACE | HYPHEN) == 0
        self.noun_follows = after(self.spaced & ~reading.stop & ~reading.number & ~reading.has(Role.AFTER_LANGUAGE))
        self.owners, self.values = index.neighbours(np.where(options.concept, -1, self.keys))
        self.neighbours = index.entities(self.values)
        self.type_heads = index.entities(options.entities["type"])["head"]
        heads = np.column_stack([options.entities["words"][:, :4], self.type_heads])
        things = ~options.has(Trait.PERSON | Trait.WORK) & ~self.demonym
        sorts = {sort: things & np.isin(heads, codes).any(axis=1) for sort, codes in index.language.sorts.items()}
        self.team, self.party = sorts["team"], sorts["party"]
        self.place = (sorts["place"] | things & options.has(Trait.NATION)) & ~self.team & ~self.party
        self.person, self.fragment = options.has(Trait.PERSON), is_fragment(self.kind)

    def _count(self, values: Array) -> Array:
        return within(values, self.spans.first, self.spans.whole)[self.of]

    def pooled(self, features: Features) -> Features:
        """A name mostly keeps its sense throughout a text, so its mentions share much of their evidence."""
        senses, sizes = self.senses, np.bincount(self.senses)
        shared = {name: (np.bincount(senses, features[name]) / sizes)[senses] for name in _POOLED.keys() & features}
        return features | {
            name: features[name] + _POOLED[name] * (mean - features[name]) for name, mean in shared.items()
        }

    def of_name(self) -> Features:
        """The spelling, the entity's fame, and what corpora have taught."""
        reading, options, kind, words = self.reading, self.options, self.kind, self.reading.words
        entities, names = options.entities, options.names
        size = (self.spans.whole - self.spans.first)[self.of]
        single, partial = size == 1, (kind == Kind.SURNAME) | (kind == Kind.FORENAME)
        flags = words.span_flags(self.spans.first, self.spans.whole)[self.of]
        proper, person = ~options.concept, options.has(Trait.PERSON)
        wordiness = np.log((reading.lower_counts + 0.5) / (reading.capital_counts + 0.5))[self.first].clip(-1, 6) + 1
        silent = ~reading.telling[self.first] | ~reading.capital[self.first]
        # How many names in a graph of this size would be spelt so by chance. Whole numbers keep sums exact.
        shares = np.log((self.index.name_words[words.hashes] + 1) / (self.index.size + 1))
        chance = self._count(np.round(8 * shares).astype(np.int64)) / 8 + np.log(self.index.size + 1)
        tails = words.characters[words.ends[self.last - 1]]
        acronym = (flags & (UPPER | LOWER) == UPPER) & ~reading.headline[self.first] & ~np.isin(tails, SIGNS)
        recased = (self._count(reading.capital) < names["capitals"]) & proper
        marked = np.isin(tails, SIGNS) | np.isin(names["tail"], (*SIGNS, ord("!")))
        demonym, forenames = self.demonym, reading.forenames[self.first]
        surnames = self.index.surnames[words.hashes[self.last - 1]]
        personal = np.log1p(forenames + surnames)
        quoted = (words.gaps[self.first] & QUOTE > 0) & (words.gaps[self.last] & QUOTE > 0)
        # "The 2008 World Cup" and "the Paris railway station" are other things than the cup and the city.
        dated = reading.follows(Role.ARTICLE) & reading.year
        edition = before(dated | (before(dated) & reading.number & (reading.gaps == HYPHEN))) & reading.spaced
        noun_follows = self.noun_follows[self.last - 1]
        extended = after(reading.has(Role.EXTENSION) & reading.spaced & ~reading.capital)[self.last - 1]
        following = short(after(words.hashes)[self.last - 1])
        everyday = single & silent & reading.common[self.first] & proper & options.has(Trait.WIKIDATA)
        owners, anchors = self.lessons.targets(self.hashes)
        linked = Table.of_sums(pair(owners, anchors["key"] + 1), anchors["count"])
        linked_so = linked[pair(self.of, self.keys + 1)]
        guessed = self.fragment | self.piece | (kind >= Kind.FORMAL) | (kind == Kind.TAUGHT) & (linked_so == 0)
        return {
            **{name.lower(): kind == value for name, value in Kind.__members__.items()},
            "fame": self.fame,
            "uses": self.uses,
            "seniority": self.seniority,
            "facts": np.log1p(entities["facts"]),
            "aliases": np.log1p(entities["aliases"]),
            "rivals": np.log(np.bincount(self.of, kind <= Kind.TRIMMED)[self.of] + 1),
            "described": options.has(Trait.DESCRIBED),
            "mentioned": np.log1p(np.maximum(self.lessons.mentions[self.keys] - 1, 0)),
            "linked_so": np.log1p(2 * linked_so),
            "linked_elsewhere": np.log1p(linked[pair(self.of, np.zeros_like(self.of))]),
            "closed_world": self.closed * ~(guessed | everyday),
            "closed_surname": self.closed * (kind == Kind.SURNAME),
            "closed_echo": self.closed * (kind == Kind.ECHO),
            "single": single,
            "single_fame": single * self.fame,
            "single_alias": single & (kind == Kind.ALIAS) & ~person,
            "single_person": single & person & ~partial,
            "person": person & ~single,
            "partial_fame": (single & person)
            * np.log1p(entities["facts"] + 2.0 * entities["aliases"] + entities["sitelinks"]),
            "long": size > 2,
            "chance": chance.clip(-12, 6) * ~single,
            "namesake": (person & ~single) * (chance + 6).clip(0, 10) / (1 + self.fame) * self.openness,
            "single_chance": (chance - self.uses).clip(0, 6) * single * ~demonym,
            "personal_name": (personal - self.uses / 2).clip(0, 6) * single * ~demonym,
            "thing_named_like_person": (size == 2)
            & ~person
            & (kind != Kind.LABEL)
            & (forenames >= 10)
            & (surnames >= 3),
            "person_by_alias": (size == 2) & person & (kind == Kind.ALIAS) & (forenames >= 10) & (surnames >= 10),
            "nation": options.has(Trait.NATION),
            "unused": entities["uses"] == 0,
            "bare_alias": (kind == Kind.ALIAS) & ~options.has(Trait.DESCRIBED),
            "work": options.has(Trait.WORK) & ~quoted,
            "quoted": quoted & ~options.has(Trait.WORK) & (entities["uses"] > 2),
            "title": reading.has(Role.TITLE)[self.last - 1] & (self._count(~reading.common) <= single) & proper,
            "edition": edition[self.first] & ~demonym & ~noun_follows,
            "extended": extended & ~demonym & ~(entities["words"] == following[:, None]).any(axis=1),
            "after_number": acronym & (before(reading.number) & reading.spaced)[self.first],
            "acronym_fame": (acronym & (size < 5)) * (self.fame - 4),
            "ordinary_words": (self._count(~reading.common) == 0) & proper & ~acronym,
            "ordinary_word": single * proper * wordiness * ~acronym,
            "ordinary_opening": single * proper * wordiness * silent * (names["capitals"] > 0),
            "acronym": acronym & (size < 5),
            "short_acronym": acronym & (words.ends[self.last - 1] - words.starts[self.first] <= 2),
            "not_acronym": acronym & (names["flags"] & LOWER > 0),
            "recased": recased & ~reading.sloppy[self.first],
            "accents_differ": (flags & ~names["flags"].astype(np.int32)) & ACCENT > 0,
            "tail_differs": marked & (tails != names["tail"]),
            "concept": options.concept,
            # Most nouns of a long text are no claim's value, but the few of a single sentence may well be.
            "common_noun": (options.concept & ~reading.capital[self.first]) * self.openness * (1 - 0.75 * self.brief),
            "closed_everyday": self.closed * everyday,
            "concept_with_capital": (options.concept & single)
            * (1 - silent / 2)
            * (self._count(reading.capital) > names["capitals"]),
        }

    def _descriptors(self) -> tuple[Array, Array]:
        """(option, code) of the words that say what each is: its description's, and its common-noun values'."""
        words, nouns = self.options.entities["words"], self.neighbours["traits"] & (Trait.COMMON | Trait.CLASS) > 0
        described, places = np.nonzero(words)
        both = np.append(pair(described, words[described, places]), pair(self.owners, self.neighbours["head"])[nouns])
        both = distinct(np.sort(both[~self.demonym[both >> 32]]))
        return both >> 32, both & 0xFFFFFFFF

    def of_words(self) -> Features:
        """The words around the mention, against the words that describe the entity."""
        reading, spans, count = self.reading, self.spans, len(self.of)
        codes = short(reading.words.hashes)
        rarity = (1 - np.log1p(reading.lower_counts + reading.capital_counts) / 12).clip(0.2, 1)
        present, positions = np.unique(pair(reading.passages, codes), return_index=True)
        owners, descriptors = self._descriptors()
        found = find(present, pair(self.passages[owners], descriptors))
        owners, descriptors, weights = owners[found >= 0], descriptors[found >= 0], rarity[positions[found[found >= 0]]]

        def among(starts: Array, stops: Array) -> Array:
            numbers, places = expand(starts, stops)
            return find(np.sort(pair(numbers, codes[places])), pair(self.of[owners], descriptors)) >= 0

        texts = reading.words.owners[spans.first]
        low, high = reading.words.bounds[texts], reading.words.bounds[texts + 1]
        weights = weights * ~among(spans.first, spans.last)
        near = among(np.maximum(spans.first - _NEAR, low), np.minimum(spans.last + _NEAR + 1, high))

        demonym = self.demonym
        attributive = self.noun_follows[self.last - 1]
        cued = reading.follows(Role.BEFORE_LANGUAGE)[self.first]
        cued |= (reading.in_sentence(reading.has(Role.ABOUT_LANGUAGE)) > 0)[self.first]
        cued &= ~attributive
        cued |= after(self.spaced & reading.has(Role.AFTER_LANGUAGE) | (reading.gaps == BREAK | SPACE))[self.last - 1]
        # "An English former player" is a nationality, and "a French word" is not.
        indefinite = reading.follows(Role.INDEFINITE)[self.first]
        indefinite &= after(self.spaced & ~reading.has(Role.AFTER_LANGUAGE))[self.last - 1]
        definite = reading.follows(Role.ARTICLE)[self.first] & ~cued
        rival = ~demonym & (np.bincount(self.of, demonym)[self.of] > 0)
        spoken = np.bincount(self.of, rival & (self.uses > 2))[self.of] > 0
        return {
            "overlap": np.log1p(np.bincount(owners, weights, count)),
            "overlap_near": np.log1p(np.bincount(owners, weights * near, count)),
            "demonym_as_language": demonym & cued & spoken,
            "demonym_before_noun": demonym & attributive,
            "rival_before_noun": rival & attributive,
            "rival_after_a": rival & indefinite,
            "rival_after_the": rival & definite,
            "rival_of_demonym": rival & ~cued,
        }
