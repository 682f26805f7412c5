"""Which words of a batch of texts look like parts of names, and which stand together as one name."""

from collections.abc import Sequence

import numpy as np

from kgtoolkit.linking.arrays import Array
from kgtoolkit.linking.index import NameIndex
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.lessons import Lessons
from kgtoolkit.linking.words import (
    AMPERSAND,
    APOSTROPHE,
    BREAK,
    COMMA,
    DIGIT,
    HYPHEN,
    LETTER,
    LOWER,
    NEWLINE,
    OTHER,
    PERIOD,
    QUOTE,
    SPACE,
    UNCASED,
    UPPER,
    Words,
)

PASSAGE = 300  # words; a mention's context is its passage


def before(values: Array) -> Array:
    return np.append(np.zeros(1, values.dtype), values[:-1])[: len(values)]


def after(values: Array) -> Array:
    return np.append(values[1:], np.zeros(1, values.dtype))[: len(values)]


class Reading:
    """Each attribute has one item for each word. No word's items depend on the other texts of the batch."""

    def __init__(self, texts: Sequence[str], index: NameIndex, lessons: Lessons) -> None:
        self.words = words = Words(texts)
        self.gaps, self.sizes = words.gaps[:-1], words.ends - words.starts
        self.spaced = self.gaps == SPACE
        self.capital = words.flags & UPPER > 0
        self.uncased = words.flags & UNCASED > 0
        self.number = words.flags & LETTER == 0
        self.year = self.number & (self.sizes == 4)
        self.roles = index.language.roles(words.hashes)
        lexicon = index.language.cases
        counts = sum(words.cases(table) for table in (lexicon, index.cases, lessons.cases) if table is not None)
        self.lower_counts, self.capital_counts = np.asarray(counts).T
        self.forenames = index.forenames[words.hashes * self.capital]
        # A word that is often seen, but never as a forename, is no part of the person's name that follows it.
        self.no_forename = (self.capital_counts >= 20) & (self.forenames == 0)
        self.stop = self.has(Role.STOP)
        self.common = self.stop | (self.lower_counts > 0.1 * self.capital_counts)

        shortened = before(self.capital & ((self.sizes == 1) | self.has(Role.ABBREVIATION)))
        self._dotted = shortened & (self.gaps | SPACE == PERIOD | SPACE) & (self.gaps & PERIOD > 0)
        self._dotted &= ~self.stop | (self.sizes == 1) & (after(self.gaps) & PERIOD > 0)
        self.opening = (self.gaps & (PERIOD | BREAK | NEWLINE) > 0) & ~self._dotted
        self.sentences = self.opening.cumsum() - 1
        self.sloppy = (np.bincount(words.owners, self.capital) == 0)[words.owners]
        self.headline = self._headlines()
        self.acronym = acronym = self.capital & (words.flags & LOWER == 0) & (self.sizes > 1) & ~self.headline
        self.stop &= ~acronym
        quoted = self.gaps & (QUOTE | COMMA) == QUOTE | COMMA
        quoted |= self.stop & (self.gaps & (HYPHEN | OTHER) > 0) & (self.gaps & (SPACE | COMMA) == SPACE)  # a dateline
        self.capital_nouns = index.language.capitalises_nouns
        silent = self.opening | quoted | self.headline | self.capital_nouns
        self.telling = ~silent | acronym | (self.capital & (words.initials & UPPER == 0))  # its case tells what it is
        self.stressed = self.capital & self.telling  # its writer chose the capital
        self.named = self._named()
        self.joined = self._joined() & (~self.headline | (lexicon is not None))

        places = np.arange(len(words)) - words.bounds[words.owners]
        lengths = np.diff(words.bounds)[words.owners]
        parts = places * (lengths // PASSAGE + 1) // np.maximum(lengths, 1)
        self.passages = ((places == 0) | (parts != before(parts))).cumsum() - 1

    def has(self, role: int) -> Array:
        return self.roles & int(role) > 0

    def follows(self, role: int) -> Array:
        """Whether a word of this role, and then a space, stands before each word."""
        return before(self.has(role)) & self.spaced

    def in_sentence(self, values: Array) -> Array:
        """The sum of the values over each word's sentence."""
        return np.bincount(self.sentences, values)[self.sentences]

    def _headlines(self) -> Array:
        """Sentences in Title Case or in capitals."""
        lower = self.in_sentence(~self.capital & ~self.stop & ~self.number & ~self.has(Role.PARTICLE))
        ordinary = self.in_sentence(
            self.capital & ~self.opening & (self.stop | (self.lower_counts > self.capital_counts))
        )
        return (lower == 0) & (ordinary >= 2) & (self.in_sentence(~self.capital & ~self.number) <= ordinary)

    def _named(self) -> Array:
        named = self.capital & (self.telling | ~self.common) & ~self.has(Role.CALENDAR)
        named &= ~(self.stop & (self.sizes == 1) & (after(self.gaps) & PERIOD == 0) & ~(before(named) & self.spaced))
        # "Lake Erewhon" opens a sentence with a name, and "Yesterday Erewhon" does not.
        leads = self.capital & self.opening & ~self.headline & after(named & (self.spaced | self._dotted))
        often_capital = self.capital_counts > 0.5 * self.lower_counts
        named |= leads & ((~self.stop & often_capital) | after(self._dotted) | self.has(Role.TITLE))
        dated = (before(self.number) & self.spaced) | after(self.number & (self.gaps & ~(SPACE | COMMA | PERIOD) == 0))
        alone = ~(before(named) & self.spaced) & ~after(named & self.spaced)
        self.month = self.has(Role.MONTH) & (dated | alone)
        return named & ~self.month

    def _joined(self) -> Array:
        """Whether each word goes on with the name that the word before it is part of."""
        named, gaps = self.named, self.gaps
        tight = (self.words.gap_sizes[:-1] == 1) & (gaps & (HYPHEN | APOSTROPHE) > 0)
        linked = self.spaced | tight | self._dotted | (gaps | SPACE == AMPERSAND | SPACE)
        linked |= before(self.has(Role.PARTICLE)) & (gaps == APOSTROPHE | SPACE)  # "de' Medici"
        # A nickname: William "Bill" Smith.
        nickname = (gaps == SPACE | QUOTE) & after(gaps == SPACE | QUOTE) & named & before(named) & after(named)
        linked |= nickname | before(nickname)
        particle = self.has(Role.PARTICLE) & ~self.capital & ~self.stop & linked
        particle &= (before(named) & (after(named & linked) | after(particle & after(named & linked)))) | (
            before(particle & before(named)) & after(named & linked)
        )
        # A model's number ("Arvo 800"), but not a count, a score, a day or a year.
        closing = ~after(self.spaced) & after(gaps & (SPACE | NEWLINE) > 0) | after(self.spaced & self.stop)
        closing |= after(self.spaced & named & self.common)  # "Arvo 6 Pro"
        closing[self.words.bounds[self.words.bounds > 0] - 1] = True
        figure = self.number & (self.sizes <= 3) & self.spaced & before(named)
        scores = (self.in_sentence(figure) > 1) & (self.in_sentence(~self.capital & ~self.number & ~particle) == 0)
        model = figure & closing & ~after(self.month) & ~scores
        coded = (self.words.flags & DIGIT > 0) & (self.words.initials & LOWER > 0) & self.spaced & before(named)
        self.named = named | particle | model | coded
        return self.named & before(self.named) & linked & ~self.has(Role.HONOUR)
