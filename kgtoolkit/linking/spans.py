"""Chooses, from all that matches, the spans that are mentions. A run of capitalised words is one name as a rule."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from kgtoolkit.linking.arrays import Array, find_all
from kgtoolkit.linking.index import NameIndex
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.lessons import Lessons
from kgtoolkit.linking.matching import Options, match
from kgtoolkit.linking.reading import Reading, before
from kgtoolkit.linking.records import Kind, Trait, is_fragment
from kgtoolkit.linking.variants import GUESSES
from kgtoolkit.linking.words import APOSTROPHE, COMMA, HYPHEN, SPACE

Range = tuple[int, int]

_NAME, _FULL_NAME, _PERSON, _DEMONYM, _REGION, _FAMOUS, _FRAGMENT, _PUBLIC, _NATIONAL = (1 << n for n in range(9))
_INDIVIDUAL, _NOUN = 1 << 9, 1 << 10  # the label of what is no class; a common noun with a capital in mid-sentence
_LISTED = 1 << 11  # a full name of one of Wikidata's items
_LONGEST_RUN = 12  # words; a longer one is a list or a heading, and is not searched for parts


class Spans(Struct, frozen=True):
    """Mentions as ranges of words, in order."""

    first: Array
    last: Array
    whole: Array  # where the matched name ends: past `last` for the "Paris" of "Paris, Texas"
    start: Array  # with `end`, the unknown name that it is a piece of, or else its own range
    end: Array
    options: Options


def find_spans(reading: Reading, index: NameIndex, lessons: Lessons, fixed: Sequence[Range], concepts: bool) -> Spans:
    """`fixed` ranges are mentions whatever they hold; they do not overlap."""
    first, last, matched = match(reading, index, lessons)
    chooser = _Chooser(reading, first, last, matched)
    chooser.choose(fixed, concepts)
    first, last, whole, matches = np.array(sorted(chooser.chosen), np.int64).reshape(-1, 4).T
    options = _with_variants(reading, index, first, last, _options_of(matched, matches))

    unknown = (np.bincount(options.spans, minlength=len(first)) == 0) & (last - first > 1)
    unknown = np.flatnonzero(unknown & (last - first <= _LONGEST_RUN) & ~np.isin(first, [start for start, _ in fixed]))
    runs = zip(unknown.tolist(), first[unknown].tolist(), last[unknown].tolist(), strict=True)
    pieces = [(run, *piece) for run, start, end in runs for piece in chooser.pieces(start, end)]
    owners, starts, ends, matches = np.array(pieces, np.int64).reshape(-1, 4).T
    kept = np.flatnonzero(~np.isin(np.arange(len(first)), owners))
    columns = (first, starts), (last, ends), (whole, ends), (first, first[owners]), (last, last[owners])
    order = np.append(first[kept], starts).argsort()
    new_first, new_last, whole, start, end = (np.append(old[kept], new)[order] for old, new in columns)
    split = _options_of(matched, matches)
    options = replace(options, spans=new_first.searchsorted(first[options.spans]))
    return Spans(
        new_first,
        new_last,
        whole,
        start,
        end,
        options + replace(split, spans=new_first.searchsorted(starts[split.spans])),
    )


def _options_of(matched: Options, matches: Array) -> Options:
    spans, positions = find_all(matched.spans, matches)
    return matched.take(positions, spans)


def _with_variants(reading: Reading, index: NameIndex, first: Array, last: Array, options: Options) -> Options:
    # "European" is an adjective of Europe, even though something else has that name too.
    spelt = (options.names["kind"] == Kind.LABEL) & ~options.concept & (last - first > 1)[options.spans]
    spelt |= options.names["kind"] == Kind.DEMONYM
    unmatched = np.flatnonzero((np.bincount(options.spans, spelt, len(first)) == 0) & reading.capital[first])
    guesses = (guess(reading, index, unmatched, first[unmatched], last[unmatched]) for guess in GUESSES)
    return sum(guesses, options) if len(unmatched) else options


class _Chooser:
    def __init__(self, reading: Reading, first: Array, last: Array, options: Options) -> None:
        kind, person = options.names["kind"], options.has(Trait.PERSON)
        fragment = is_fragment(kind) & ~person
        name = ~options.concept & ~fragment
        full = name & ~is_fragment(kind) & (kind != Kind.CLIPPED)
        sorts = (
            _FRAGMENT * fragment
            + _NAME * name
            + _FULL_NAME * full
            + _PERSON * person
            + _DEMONYM * (kind == Kind.DEMONYM)
        )
        region = name & ~person & ((kind == Kind.LABEL) | options.has(Trait.NATION))
        sorts += _REGION * region + _FAMOUS * (full & (options.entities["uses"] >= 10))
        long = (last - first > 1)[options.spans] & (kind <= Kind.TRIMMED)
        known = (name & ~is_fragment(kind) & (options.entities["uses"] >= 10)) | (full & long) | (kind == Kind.DEMONYM)
        sorts += _PUBLIC * (known & options.has(Trait.WIKIDATA))
        sorts += _LISTED * (full & options.has(Trait.WIKIDATA))
        sorts += _NATIONAL * ((kind == Kind.DEMONYM) & options.has(Trait.NATION))
        sorts += _INDIVIDUAL * (name & (kind == Kind.LABEL) & ~options.has(Trait.CLASS))
        sorts += _NOUN * (options.concept & reading.stressed[first[options.spans]])
        matches, starts = np.unique(options.spans, return_index=True)
        sorts = np.bitwise_or.reduceat(sorts, starts)
        order = np.lexsort((first[matches], first[matches] - last[matches]))  # longest first
        ranges = zip(first[matches][order].tolist(), last[matches][order].tolist(), strict=True)
        self.matches = dict(zip(ranges, zip(matches[order].tolist(), sorts[order].tolist(), strict=True), strict=True))
        self.reading = reading
        self.gaps, self.roles = reading.words.gaps.tolist(), reading.roles.tolist()
        self.common, self.joined = reading.common.tolist(), [*reading.joined.tolist(), False]
        self.taken = bytearray(len(reading.words) + 1)
        self.chosen: list[tuple[int, int, int, int]] = []  # first, last, whole, and the match or -1

    def _sort(self, first: int, last: int) -> int:
        return self.matches.get((first, last), (-1, 0))[1]

    def _free(self, first: int, last: int) -> bool:
        return self.taken.find(1, first, last) < 0

    def _take(self, first: int, last: int, name: Range | None = None) -> None:
        name = name or (first, last)
        self.chosen.append((first, last, max(last, name[1]), self.matches.get(name, (-1, 0))[0]))
        self.taken[first:last] = b"\1" * (last - first)

    def choose(self, fixed: Sequence[Range], concepts: bool) -> None:
        for first, last in fixed:
            self._take(first, last, self._core(first, last))
            self.joined[first] = self.joined[last] = False
        self._join_connectors()
        for (first, last), (_, sort) in self.matches.items():
            starts = not self.joined[first] or self._outruns_title(first, last)
            whole = sort & (_NAME | _FRAGMENT * (last - first > 2)) and starts and not self.joined[last]
            if not whole or not self._free(first, last) or self._apart(first, last) or self._led_in(first, last):
                continue
            if concepts or not self._qualified_noun(first, last):
                self._take(first, self._before_qualifier(first, last), (first, last))
        for first, last in self._runs():
            for part in self._parts(first, last) if last - first <= _LONGEST_RUN else [(first, last)]:
                self._take(*part)
        for (first, last), (_, sort) in self.matches.items():
            if (sort & _NOUN or concepts and not sort & _NAME) and self._free(first, last):
                self._take(first, last)

    def _core(self, first: int, last: int) -> Range:
        """Another tool's span, without the article or possessive that it may hold."""
        start = first + bool(self.roles[first] & (Role.ARTICLE | Role.TITLE))
        end = last - (self.gaps[last - 1] == APOSTROPHE)
        ranges = [(first, last), (start, last), (first, end), (start, end)]
        return next((words for words in ranges if words in self.matches), (first, last))

    def _join_connectors(self) -> None:
        """Makes one name of "Bank of Erewhon", but not of "Bob Dylan of Duluth" or "President of France"."""
        reading, gaps = self.reading, self.gaps
        for word in np.flatnonzero(reading.has(Role.CONNECTOR) & reading.spaced & before(reading.named)).tolist():
            if gaps[word + 1] != SPACE or self.roles[word - 1] & Role.TITLE:
                continue
            name = word + 1 + bool(self.roles[word + 1] & Role.ARTICLE and gaps[word + 2] == SPACE)
            start = word - 1
            while self.joined[start] and word - start < _LONGEST_RUN:
                start -= 1
            sort = self._sort(start, word)
            if word - start == 1:  # "Clement of Alexandria" too
                incomplete = self.common[start] or (reading.telling[start] and not sort & _FAMOUS)
            else:
                ordinary = all(self.common[start:word]) or (
                    self.common[word - 1] and reading.lower_counts[word - 1] >= 20
                )
                incomplete = ordinary and not sort & (_FAMOUS | _PERSON)
            if reading.named[name] and incomplete and self._free(word - 1, name + 1):
                limit = min(name + _LONGEST_RUN, len(self.common))
                limit = next((cut for cut in range(name + 1, limit) if gaps[cut] & COMMA), limit)
                end = self._public_end(name, limit) or name + 1
                end = end if reading.named[end - 1] and self._free(name, end) else name + 1
                self.joined[word:end] = [True] * (end - word)

    def _public_end(self, first: int, last: int) -> int:
        """Where the longest well-known name that starts these words ends, or 0."""
        return next((end for end in range(last, first, -1) if self._sort(first, end) & _PUBLIC), 0)

    def _before_qualifier(self, first: int, last: int) -> int:
        """Where "Paris" ends in "Paris, Texas", as the rest is a mention too."""
        for cut in range(first + 1, min(last, first + 4)):
            if self.roles[cut - 1] & Role.CONNECTOR:
                break
            if self.gaps[cut] & COMMA and self._sort(cut, last) & _REGION and not self._sort(first, last) & _PERSON:
                return cut
        return last

    def _runs(self) -> list[Range]:
        joined = np.array(self.joined)
        free = (np.append(self.reading.named, False) | joined) & ~np.frombuffer(self.taken, bool)
        goes_on = np.append(free[1:] & joined[1:], False)
        starts = free & ~(joined & np.append(False, free[:-1]))
        return list(zip(np.flatnonzero(starts).tolist(), (np.flatnonzero(free & ~goes_on) + 1).tolist(), strict=True))

    def _parts(self, first: int, last: int) -> list[Range]:
        """The mentions in a run of capitalised words: the run itself, unless it is clearly several things."""
        if self._titled(first, last):
            return [(first + 1, last)]
        if self._two_nations(first, last):
            return [(first, first + 1), (first + 1, last)]
        if self._sort(first, last) & (_NAME | _FRAGMENT * (last - first == 1)):
            return [(first, last)]
        if self._says_nothing(first, last):
            return self._leading(first, last)
        if (first, last) in self.matches:  # a common noun, unless it is written as a name: "Computer Science"
            return [(first, last)] if last - first > 1 else []
        for cut in range(last - 1, first, -1):
            if self._introduces_person(first, cut, last):
                return self._leading(first, cut) + self._parts(cut, last)
        for cut in range(first + 1, last):
            left, right = self._sort(first, cut), self._sort(cut, last)
            loose = self.gaps[cut] != SPACE and self.gaps[cut] != APOSTROPHE and left & right & _FAMOUS
            national = left & _DEMONYM and (right & _DEMONYM or right & _FULL_NAME and not self.common[cut])
            if loose or national:
                return [(first, cut), (cut, last)]
            if left & _DEMONYM and self._says_nothing(cut, last) and self.roles[last - 1] & Role.TITLE:
                return [(first, cut)]
        return [(first, last)]

    def _outruns_title(self, first: int, last: int) -> bool:
        """Whether a name follows a title and goes on past the capitals: "President Ban Ki-moon"."""
        titled = self.roles[first - 1] & Role.TITLE and self._sort(first, last) & _FULL_NAME
        return bool(titled and not all(self.joined[first:last]))

    def _apart(self, first: int, last: int) -> bool:
        return last - first > 1 and (self._titled(first, last) or self._two_nations(first, last))

    def _qualified_noun(self, first: int, last: int) -> bool:
        """Whether these words are like "Buddhist temple": a name, and then a common noun that is not its own kind."""
        noun = last
        while noun > first and self.common[noun - 1] and not self.reading.capital[noun - 1]:
            noun -= 1
        if noun == last or self.roles[last - 1] & Role.AFTER_LANGUAGE:
            return False
        if self.roles[noun] & (Role.GENERIC | Role.EXTENSION):  # "Apulia region", but "Canadian province"
            return bool(self._sort(first, noun) & _NATIONAL and last - noun == 1)
        return bool(self._sort(first, noun) & _PUBLIC and not self._sort(first, last) & _INDIVIDUAL)

    def _two_nations(self, first: int, last: int) -> bool:
        """Whether these words are like "Russian-American": two countries, even if they are an alias together."""
        tied = last - first == 2 and self.gaps[first + 1] == HYPHEN
        return tied and bool(self._sort(first, first + 1) & self._sort(first + 1, last) & _NATIONAL)

    def _titled(self, first: int, last: int) -> bool:
        """Whether a title stands before a full name, even if the two are an alias together."""
        rest = self._sort(first + 1, last) if last - first > 2 and self.roles[first] & Role.TITLE else 0
        return bool(
            rest & _PERSON and rest & _FULL_NAME and self._sort(first, last) & _PERSON and self.joined[first + 1]
        )

    def _led_in(self, first: int, last: int) -> bool:
        """Whether a stop word has its capital only from opening a sentence: "In America", "The Republicans"."""
        if last - first < 2 or not self.roles[first] & Role.STOP or self.reading.telling[first]:
            return False
        return bool(self._sort(first + 1, last) & (_NAME if self.roles[first] & Role.ARTICLE else _FAMOUS))

    def pieces(self, first: int, last: int) -> list[tuple[int, int, int]]:
        """(first, last, match) of the well-known names in an unknown one and of the rest, or nothing if it has none."""
        pieces, start, rest = [], first, first
        if self.common[first] and self.roles[first + 1] & Role.CONNECTOR:
            if last - first == 3:  # "Bank of Erewhon"
                return []
            start += 2
        elif end := self._end_before_connector(first, last):
            pieces, start, rest = [(first, end, self.matches[first, end][0])], end, end
        while start < last:
            if end := self._public_end(start, last):
                pieces += [*self._remainder(rest, start), (start, end, self.matches[start, end][0])]
                rest = end
            start = max(end, start + 1)
        return pieces + self._remainder(rest, last) if pieces else []

    def _end_before_connector(self, first: int, last: int) -> int:
        """Where a listed name ends that only "of" ties to the rest, as in "Cobreloa of Chile"; or 0."""
        end = next((word for word in range(first + 1, last) if self.roles[word] & Role.CONNECTOR), 0)
        return end if self._sort(first, end) & _LISTED and not all(self.common[first:end]) else 0

    def _remainder(self, first: int, last: int) -> list[tuple[int, int, int]]:
        named = [word for word in range(first, last) if self.reading.named[word]]
        if not named:
            return []
        match, sort = self.matches.get((named[0], named[-1] + 1), (-1, 0))
        described = sort & _NOUN and self.joined[first] and self._sort(first - 1, first) & _DEMONYM
        return [(named[0], named[-1] + 1, match if described else -1)]  # "a Nigerian Actress" has its noun

    def _says_nothing(self, first: int, last: int) -> bool:
        """A title, an honour, a letter, or one ordinary word with a capital."""
        if self.roles[last - 1] & (Role.TITLE | Role.HONOUR) and all(self.common[first : last - 1]):
            return True
        ordinary = self.common[first] and not self.reading.acronym[first]
        return last - first == 1 and (ordinary or self.reading.sizes[first] == 1)

    def _introduces_person(self, first: int, cut: int, last: int) -> bool:
        sort = self._sort(cut, last)
        if self.roles[cut - 1] & Role.TITLE:
            inside_name = cut - 1 > first and self._sort(first, cut) & _PERSON
            return not inside_name and bool(sort & _PERSON or not self.common[last - 1])
        full_name = last - cut > 1 and sort & _PERSON and sort & _FULL_NAME
        described = self.reading.lower_counts[cut - 1] > self.reading.capital_counts[cut - 1] / 2
        described |= self.reading.no_forename[cut - 1] and not self.roles[cut - 1] & Role.PARTICLE
        return bool(full_name and (described or self.reading.capital_nouns or self._sort(first, cut) & _DEMONYM))

    def _leading(self, first: int, last: int) -> list[Range]:
        """The name in "British Prime Minister" or "Former Apple Chief Executive"."""
        whole = bool(self._sort(first, last) & (_DEMONYM | _PUBLIC) and not self.roles[last - 1] & Role.TITLE)
        for start in range(first, last):
            for end in range(last - 1 + whole, start, -1):
                sort = self._sort(start, end)
                chosen = self.reading.acronym[start] or sort & _PUBLIC and self.reading.stressed[start]
                chosen = chosen and not self.roles[start] & Role.TITLE
                if sort & _FULL_NAME and (end - start > 1 or not self.common[start] or chosen):  # "US", "Republican"
                    return [(start, end)] if all(self.common[end : last - 1]) else []
            if not self.common[start]:
                break
        return []
