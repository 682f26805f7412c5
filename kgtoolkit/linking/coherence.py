"""The evidence for each candidate from what the other names of its text have been guessed to mean."""

import numpy as np

from kgtoolkit.kg.arrays import find
from kgtoolkit.linking.arrays import Array, Table, find_all, largest, pair
from kgtoolkit.linking.features import Evidence, Features
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.meaning import Meanings, cosines
from kgtoolkit.linking.reading import after, before
from kgtoolkit.linking.records import Kind, Trait
from kgtoolkit.linking.references import References, Way
from kgtoolkit.linking.vectors import HEAVIEST, SPREAD
from kgtoolkit.linking.words import COMMA, SPACE, within

_WHOLE = 64  # weights are whole numbers up to this, which keeps their sums exact


class _Company:
    """What the other names in the same sentence, passage or text mean. A name that is repeated counts once."""

    def __init__(self, evidence: Evidence, scopes: Array, chances: Array) -> None:
        """`scopes` has a number for each word."""
        spellings = evidence.hashes ^ scopes[evidence.spans.first].astype(np.uint64)
        _, firsts, names = np.unique(spellings, return_index=True, return_inverse=True)
        self.names, self.scopes = names[evidence.of], scopes[evidence.first]
        counted = (firsts[self.names] == evidence.of) & ~evidence.options.concept & (evidence.kind != Kind.ECHO)
        self.weights = np.round(_WHOLE * chances) * counted

    def offering(self, givers: Array, items: Array, takers: Array, wanted: Array) -> Array:
        """For each taker, how many options of other names give the item that it wants."""
        items, givers = items[self.weights[givers] > 0], givers[self.weights[givers] > 0]
        everyone = Table.of_sums(pair(self.scopes[givers], items), self.weights[givers])
        sums = everyone[pair(self.scopes[takers], wanted)]
        found = np.flatnonzero(sums)
        own = Table.of_sums(pair(self.names[givers], items), self.weights[givers])
        sums[found] -= own[pair(self.names[takers[found]], wanted[found])]
        return sums / _WHOLE


class Coherence:
    def __init__(self, evidence: Evidence, meanings: Meanings, references: References, subjects: Array) -> None:
        """`subjects` has the key of what each text is about, or -1."""
        self.evidence, self.meanings, self.references, self.subjects = evidence, meanings, references, subjects
        self.everyone = np.arange(len(evidence.of))

    def features(self, chances: Array) -> Features:
        evidence, reading = self.evidence, self.evidence.reading
        passage = _Company(evidence, reading.passages, chances)
        text = _Company(evidence, reading.words.owners, chances)
        # Two unlikely senses may be right together: "Page and Plant".
        sentence = _Company(evidence, reading.sentences, np.sqrt(chances))
        ties = self._ties(passage)
        long = reading.passages[-1] >= np.count_nonzero(np.diff(reading.words.bounds))  # some text has several
        return {
            **ties,
            **{f"{name}_in_text": values for name, values in (self._ties(text) if long else ties).items()},
            **{f"{name}_in_sentence": values for name, values in self._ties(sentence).items()},
            **self._of_company(passage, ties["points_to"] + ties["pointed_at"] + ties["named_otherwise"]),
            **self._of_nations(text),
            **self._of_list(chances),
            **self._of_guess(chances),
            **self._of_references(chances),
        }

    def _ties(self, company: _Company) -> Features:
        evidence, everyone, count = self.evidence, self.everyone, len(self.everyone)
        keys, owners, values = evidence.keys, evidence.owners, evidence.values
        special = 1 / (1 + np.log1p(evidence.neighbours["uses"]) / 4)  # a link to a hub says little
        takers, wanted = np.append(everyone, owners), np.append(keys, values)
        same, outward = np.split(company.offering(everyone, keys, takers, wanted).clip(0, 1), [count])
        inward, shared = np.split(company.offering(owners, values, takers, wanted).clip(0, 1), [count])
        types = evidence.options.entities["type"].astype(np.int64) + 1
        alike = company.offering(everyone, types, everyone, types).clip(0, 1)
        return {
            "points_to": np.log1p(2 * np.bincount(owners, special * outward, count)),
            "pointed_at": inward / (1 + evidence.fame / 4),
            "shares": np.log1p(4 * np.bincount(owners, shared * special**3, count)),
            "same_type": alike * (types > 0) * ~evidence.person,
            "named_otherwise": same,
        }

    def _of_company(self, company: _Company, ties: Array) -> Features:
        evidence, words, vectors = self.evidence, self.evidence.reading.words, self.meanings.entities
        # In a long passage full of names, the right entity nearly always has some tie to it.
        crowd = np.log1p(np.bincount(company.scopes, company.weights / _WHOLE)[company.scopes].clip(2, 12) - 2)
        # The name that a text opens with is what it is about, so that entity should have many ties.
        openers = evidence.spans.first.searchsorted(words.bounds[evidence.texts])
        opens = evidence.hashes[openers] == evidence.hashes[evidence.of]
        opens &= evidence.spans.first[openers] - words.bounds[evidence.texts] <= 1
        givers = np.flatnonzero(company.weights)
        given = np.round(SPREAD * HEAVIEST * vectors[givers] * company.weights[givers, None])
        others = Table.of_sums(company.scopes[givers], given)[company.scopes]
        others -= Table.of_sums(company.names[givers], given)[company.names]
        subjects = self.subjects[evidence.texts]
        owners, values = evidence.index.neighbours(self.subjects)
        near_subject = find(np.sort(pair(owners, values)), pair(evidence.texts, evidence.keys)) >= 0
        near_subject[evidence.owners[evidence.values == subjects[evidence.owners]]] = True
        return {
            "stranger": crowd * np.exp(-2 * ties) / (1 + evidence.fame / 2),
            "strange_topic": opens * crowd * np.exp(-2 * ties),
            "crowd": crowd,
            "meaning_of_company": cosines(vectors, others),
            "subject": evidence.keys == subjects,
            "near_subject": near_subject,
        }

    def _of_nations(self, company: _Company) -> Features:
        """Whether the entity is of a country that the text's other names are of."""
        evidence, count = self.evidence, len(self.everyone)
        nation = evidence.options.has(Trait.NATION)
        rows = np.flatnonzero((evidence.neighbours["traits"] & Trait.NATION.value > 0) & ~nation[evidence.owners])
        owners = np.append(self.everyone[nation], evidence.owners[rows])
        nations = np.append(evidence.keys[nation], evidence.values[rows])
        compatriots = np.zeros(count)
        np.maximum.at(compatriots, owners, company.offering(owners, nations, owners, nations))
        placed, nothing = np.bincount(owners, minlength=count) > 0, np.zeros(count, np.int64)
        others = company.offering(self.everyone[placed], nothing[placed], self.everyone, nothing)
        return {
            "has_nation": placed & ~nation,
            "compatriots": compatriots / (others + 1),
            "foreign": placed * ~nation * np.exp(-2 * compatriots) * np.log1p(others.clip(0, 10)),
        }

    def _of_list(self, chances: Array) -> Features:
        """The names of a list are mostly of one sort: "Calgary and Edmonton" are both cities, or both teams."""
        evidence, spans, reading = self.evidence, self.evidence.spans, self.evidence.reading
        between = after(spans.first) - spans.last
        listed = (between == 0) & (reading.words.gaps[spans.last] == COMMA | SPACE)
        listed |= (between == 1) & after(reading.has(Role.CONJUNCTION) & ~reading.opening)[spans.last - 1]
        listed &= ~reading.opening[after(spans.first)]
        tests = [evidence.demonym, evidence.person, evidence.team, evidence.place, evidence.options.has(Trait.WORK)]
        sorts = np.select(tests, list(range(len(tests))), len(tests))
        shares = np.zeros((len(listed) + 2, len(tests) + 1))
        np.add.at(shares, (evidence.of + 1, sorts), chances)
        beside = before(listed)[:, None] * shares[:-2] + listed[:, None] * shares[2:]
        alike, known = beside[evidence.of, sorts], beside.sum(axis=1)[evidence.of]
        return {
            "listed_with_like": alike,
            "listed_with_unlike": known - alike,
            "listed_with_unknown": (1.0 * before(listed) + listed)[evidence.of] - known,
        }

    def _of_guess(self, chances: Array) -> Features:
        """A name mostly keeps its sense throughout a text."""
        senses, of = self.evidence.senses, self.evidence.of
        chances = np.round(1024 * chances) / 1024
        others = np.bincount(senses)[senses] - 1
        elsewhere = (np.bincount(senses, chances)[senses] - chances) / np.maximum(others, 1)
        return {
            "guess": chances,
            "outguessed": largest(of, chances) - chances,
            "guessed_otherwise": np.bincount(of, chances)[of] - chances,
            "guess_elsewhere": (elsewhere - chances) * others / (others + 1),
            "other_guess_elsewhere": (np.bincount(of, elsewhere)[of] - elsewhere) * others / (others + 1),
        }

    def _of_references(self, chances: Array) -> Features:
        """A short form means what its full name does, and is unknown if that name is."""
        evidence, references, reading = self.evidence, self.references, self.evidence.reading
        first, last = evidence.spans.start[references.sources], evidence.spans.end[references.sources]
        spans = len(evidence.spans.first)
        linked = np.bincount(evidence.of, chances, spans)[references.sources]
        people = np.bincount(evidence.of, chances * evidence.person, spans)[references.sources]
        plain = within(reading.has(Role.CONNECTOR | Role.ARTICLE) | reading.number, first, last) == 0
        ordinary = (reading.lower_counts[last - 1] >= 20) & reading.common[last - 1]
        named = (reading.forenames[first] >= 5) & ~reading.has(Role.GENERIC)[last - 1]
        people = people + (1 - linked) * plain * (named + ~ordinary * 1.0) / 2

        rows, options = find_all(evidence.of, references.spans)
        guesses = Table.of_sums(pair(evidence.of, evidence.keys), chances)
        followed = guesses[pair(references.sources[rows], evidence.keys[options])]

        def most(values: Array) -> Array:
            largest = np.zeros(len(chances))
            np.maximum.at(largest, options, values)
            return largest

        follows, earlier = most(followed), (references.sources < references.spans)[rows]
        texts = reading.words.owners[first]
        opens = (first - reading.words.bounds[texts] <= 1)[rows]
        adjacent = (evidence.spans.first[references.spans] == last)[rows]
        ways, alien = references.ways[rows], 1 - follows
        shadows = np.where(earlier, 1, 0.5)
        features = {
            "follows_latest": most(followed * references.latest[rows]),
            "follows_later": most(followed * ~earlier),
            "follows_topic": most(followed * opens),
            "follows_person": follows * evidence.person,
            "follows_place": follows * evidence.place,
            "follows_beside": most(followed * adjacent),
            "overshadowed_latest": alien * most(references.latest[rows]),
            "overshadowed_topic": alien * most(opens),
            "overshadowed_beside": alien * most(adjacent & (ways == Way.ACRONYM)),
            "overshadowed_known": alien * most(linked[rows] * shadows),
            "overshadowed_surname": alien * most(people[rows] * shadows * (ways == Way.ENDING)),
            "overshadowed_forename": alien * most(people[rows] * shadows * (ways == Way.BEGINNING)),
            "overshadowed_by_person": alien * most(people[rows] * shadows) * evidence.person,
        }
        for way in Way:
            features[f"follows_{way.name.lower()}"] = most(followed * (ways == way))
            features[f"overshadowed_{way.name.lower()}"] = alien * most(shadows * (ways == way))
        closed = {"closed_follows": follows, "closed_overshadowed": features["overshadowed_surname"]}
        return features | {name: evidence.closed * values for name, values in closed.items()} | {"follows": follows}
