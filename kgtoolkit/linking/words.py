"""Texts as arrays of words. The graph's names and a user's documents pass through this one reader.

A word is known by a hash that ignores letter case and accents, and a name by a hash of its words, so punctuation
within it does not count. What the hashes leave out is kept as flags.
"""

import unicodedata
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from kgtoolkit.kg.arrays import borders, expand
from kgtoolkit.linking.arrays import Array, Table

SPACE, NEWLINE, BREAK, HYPHEN, PERIOD, COMMA, APOSTROPHE, AMPERSAND, QUOTE, BRACKET, OTHER = (1 << n for n in range(11))
ACCENT, DIGIT, LOWER, UPPER, UNCASED = (1 << n for n in range(11, 16))
UNSPACED = 1 << 16  # a script written without spaces: each character is a word
LETTER = LOWER | UPPER | UNCASED

_PUNCTUATION = {
    character: flag
    for characters, flag in [
        ("\n\v\f\x85\u2028\u2029", NEWLINE),
        ("!?:;…。！？¿¡•|\t", BREAK),
        ("-‐‑–", HYPHEN),
        (".", PERIOD),
        (",，、", COMMA),
        ("'’‘ʼʻ`´", APOSTROPHE),
        ("&", AMPERSAND),
        ('"“”„«»', QUOTE),
        ("(", BRACKET),
    ]
    for character in characters
}
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "ħ": "h", "æ": "ae", "œ": "oe", "þ": "th"})
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")

_MODULUS = 1 << 64
_LETTER_BASE, _WORD_BASE = 0x9E3779B97F4A7C15, 0xD1342543DE82EF95


def _powers(base: int, count: int) -> Array:
    powers = np.full(count, base, np.uint64)
    powers[:1] = 1
    return powers.cumprod()


_LETTER_POWERS = _powers(_LETTER_BASE, 256)
# By code point, filled in as characters are first met.
_FLAGS, _VALUES, _WIDTHS = np.zeros(0x110000, np.int32), np.zeros(0x110000, np.uint64), np.zeros(0x110000, np.uint8)


def _classify(character: str) -> tuple[int, str]:
    """The character's flags and its plain spelling."""
    category = unicodedata.category(character)
    if character in _PUNCTUATION:
        return _PUNCTUATION[character], ""
    if character.isspace():
        return SPACE, ""
    if character == "\xad" or unicodedata.combining(character):
        return ACCENT, ""
    if category[0] not in "LM" and category not in ("Nd", "Nl") or "\ufe00" <= character <= "\ufe0f":
        return OTHER, ""
    folded = unicodedata.normalize("NFKD", character).casefold().translate(_PLAIN)
    plain = "".join(part for part in folded if not unicodedata.combining(part))
    flags = DIGIT if category == "Nd" else LOWER if character.islower() else UPPER if character.istitle() else UNCASED
    if unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
        flags |= UNSPACED
    return flags | (ACCENT if plain != character.lower() else 0), plain


def _flags_of(characters: Array) -> Array:
    flags = _FLAGS.take(characters)
    if flags.all():
        return flags
    for code in set(characters[flags == 0].tolist()):
        flag, plain = _classify(chr(code))
        _VALUES[code] = sum(ord(letter) * _LETTER_BASE**place for place, letter in enumerate(plain)) % _MODULUS
        _WIDTHS[code] = len(plain)
        _FLAGS[code] = flag  # last, as other threads take it to mean that the rest is there
    return _FLAGS.take(characters)


def _scramble(values: Array) -> Array:
    values = (values ^ (values >> 30)) * 0xBF58476D1CE4E5B9
    values = (values ^ (values >> 27)) * 0x94D049BB133111EB
    return values ^ (values >> 31)


class Words:
    """The words of several texts, end to end. A span is a half-open range of word numbers within one text."""

    def __init__(self, texts: Sequence[str], sizes: Array | None = None) -> None:
        """With their `sizes`, the texts may come as one, with a line end between each two."""
        sizes = np.fromiter(map(len, texts), np.int64) if sizes is None else sizes
        self.text = "\n".join(["", *texts, ""])
        self.characters = np.frombuffer(self.text.encode("utf-32-le", "surrogatepass"), np.uint32)
        self.origins = np.append(1, sizes + 1).cumsum()  # of each text in `text`
        flags = _flags_of(self.characters)
        inside = flags >= ACCENT
        cuts = inside[1:] != inside[:-1]
        opens, closes = cuts & inside[1:], cuts & inside[:-1]
        if (alone := flags >= UNSPACED).any():
            splits = (alone[1:] | alone[:-1]) & inside[:-1] & (flags[1:] > ACCENT)
            opens, closes = opens | splits, closes | splits
        self.starts, self.ends = np.flatnonzero(opens) + 1, np.flatnonzero(closes) + 1
        self.bounds = self.starts.searchsorted(self.origins)  # each text's first word
        self.owners = np.repeat(np.arange(len(sizes)), np.diff(self.bounds))
        self.initials = flags[self.starts]
        parts = np.bitwise_or.reduceat(flags, np.stack([self.starts, self.ends], axis=1).ravel())
        self.flags = parts[::2]  # of all the word's characters
        self.gaps = np.append(0, parts[1::2] & (ACCENT - 1))  # of what stands before each word, and after the last
        self.gap_sizes = np.append(self.starts, 0) - np.append(0, self.ends)
        self.gaps[(self.gaps & NEWLINE > 0) & (self.gap_sizes > 1 + (self.gaps & SPACE))] |= BREAK  # a blank line
        self.gaps[self.bounds] = NEWLINE | BREAK
        self.gap_sizes[self.bounds] = 2
        self.hashes = self._hash(self.characters[inside])

    def _hash(self, letters: Array) -> Array:
        sizes = self.ends - self.starts
        firsts = sizes.cumsum() - sizes
        widths = _WIDTHS.take(letters)
        places = widths.cumsum(dtype=np.uint8) - widths
        places -= np.repeat(places[firsts], sizes)
        return _scramble(np.add.reduceat(_VALUES.take(letters) * _LETTER_POWERS.take(places), firsts))

    def __len__(self) -> int:
        return len(self.starts)

    def spelling(self, first: int, last: int) -> str:
        return self.text[self.starts[first] : self.ends[last - 1]]

    @cached_property
    def _running_hashes(self) -> tuple[Array, Array]:
        sums = np.zeros(len(self) + 1, np.uint64)
        np.cumsum(self.hashes * _powers(_WORD_BASE, len(self)), out=sums[1:])
        return sums, _powers(pow(_WORD_BASE, -1, _MODULUS), len(self) + 1)

    def span_hashes(self, first: Array, last: Array) -> Array:
        sums, inverses = self._running_hashes
        return (sums[last] - sums[first]) * inverses[first]

    def elided_hashes(self, first: Array, cut: Array, last: Array) -> Array:
        """The hash of each span without the words from `cut` up to its last one."""
        return self.span_hashes(first, cut) + self.hashes[last - 1] * np.uint64(_WORD_BASE) ** (cut - first).view("u8")

    def first_letters(self, places: Array) -> Array:
        """A code for the letter that each of these words starts with, whatever its case or accent."""
        return _VALUES.take(self.characters[self.starts[places]])

    def initials_hashes(self, first: Array, last: Array, counted: Array) -> Array:
        """The hash of the word that the initials of each span's counted words spell."""
        spans, places = expand(first, last)
        spans, places = spans[counted[places]], places[counted[places]]
        powers = _LETTER_POWERS.take(np.arange(len(spans)) - spans.searchsorted(spans), mode="wrap")
        sums = np.zeros(len(first), np.uint64)
        np.add.at(sums, spans, self.first_letters(places) * powers)
        return _scramble(sums)

    def span_flags(self, first: Array, last: Array) -> Array:
        """The flags of all characters within each span."""
        ranges = np.stack([2 * first + 1, 2 * last], axis=1).ravel()
        woven = np.empty(2 * len(self) + 1, np.int32)
        woven[::2], woven[1::2] = self.gaps, self.flags
        order = first.argsort(kind="stable")  # reduceat also reduces what lies between one range and the next
        flags = np.empty(len(first), np.int32)
        flags[order] = np.bitwise_or.reduceat(woven, ranges.reshape(-1, 2)[order].ravel())[::2]
        return flags

    def case_counts(self) -> Table:
        """How often each word is in lower case, and how often it has a capital in the middle of a sentence."""
        lower = self.flags & (LOWER | UPPER) == LOWER
        telling = lower | ((self.flags & UPPER > 0) & (self.gaps[:-1] & (PERIOD | BREAK | NEWLINE | QUOTE) == 0))
        codes = np.sort((self.hashes[telling] << 1) | ~lower[telling])
        starts = np.flatnonzero(borders(codes >> 1))
        capitals = np.add.reduceat((codes & 1).astype(np.float32), starts)
        counts = np.stack([np.diff(starts, append=len(codes)) - capitals, capitals], axis=1)
        return Table(codes[starts] >> 1, counts.astype(np.float32))

    def cases(self, counts: Table) -> Array:
        """(words, 2): each word's row of a table of `case_counts`."""
        return counts[(self.hashes << 1) >> 1]


def name_hashes(names: Sequence[str]) -> Array:
    words = Words(names)
    return words.span_hashes(words.bounds[:-1], words.bounds[1:])


def chain_hashes(*columns: Array) -> Array:
    """The hashes of the names made of these word hashes, in order."""
    return (np.stack(columns, axis=-1) * _powers(_WORD_BASE, len(columns))).sum(axis=-1, dtype=np.uint64)


def within(numbers: Array, first: Array, last: Array) -> Array:
    """The sum over each span of a number that is given for each word."""
    sums = np.append(0, numbers.cumsum())
    return sums[last] - sums[first]


def short(hashes: Array) -> Array:
    """32 bits of each hash: enough to compare a context's words with a description's."""
    return (hashes >> 32).astype(np.uint32)
