"""Short forms that refer back to a name earlier in the same text: surnames, first or last words, and acronyms."""

from msgspec import Struct

from kgtoolkit.documents import Candidate, Form
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.reading import Reading
from kgtoolkit.linking.words import COMMA, DIGIT


class Choice(Struct):
    """What has been decided about a span of words."""

    first: int
    last: int
    key: int = -1
    confidence: float = 0.0
    form: Form = "unknown"
    runners_up: tuple[Candidate, ...] = ()
    person: bool = False
    place: bool = False
    inside: bool = False  # it lies in the place that is named next
    established: bool = False  # the span is the very name of a well-known entity
    tail: int = 0  # the code of the punctuation that ends the entity's name


class References:
    """The names of one text so far, by the short forms that each may take."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.surnames: dict[bytes, Choice] = {}
        self.repeats: dict[bytes, Choice] = {}
        self.parts: dict[bytes, Choice] = {}
        self.acronyms: dict[str, Choice] = {}

    def follow(self, choice: Choice) -> None:
        """Points the choice at the latest name that it shortens, if there is one."""
        if choice.form in ("concept", "demonym"):
            return
        spelling = self._spelling(choice.first, choice.last)
        earlier = None if choice.form == "given" else self._antecedent(choice, spelling)
        if earlier is None:
            self._remember(choice, spelling)
            return
        same = self._spelling(earlier.first, earlier.last) == spelling
        choice.key, choice.confidence, choice.runners_up = earlier.key, earlier.confidence, earlier.runners_up
        choice.form, choice.person, choice.tail = "name" if same else "short", earlier.person, earlier.tail * same

    def _spelling(self, first: int, last: int) -> bytes:
        return self.reading.words.hashes[first:last].tobytes()

    def _antecedent(self, choice: Choice, spelling: bytes) -> Choice | None:
        reading, first = self.reading, choice.first
        if (written := reading.words.spelling(first, choice.last)).isupper():
            earlier = self.acronyms.get(written.replace(".", ""))
            if earlier and (earlier.last == first or not choice.established):
                return earlier
        if earlier := self.surnames.get(spelling):
            place = reading.spaced[first] and reading.roles[first - 1] & Role.BEFORE_PLACE
            # "George Washington never lived in Washington."
            rival = not choice.person and choice.key >= 0 and (place or choice.established and earlier.key < 0)
            if not rival and (earlier.key >= 0 or choice.key < 0 or choice.last - first == 1):
                return earlier
        if earlier := self.repeats.get(spelling):
            doubtful = choice.confidence < 0.85 if earlier.key < 0 else not choice.established
            if earlier.form == "given" or doubtful:
                return earlier
        if (earlier := self.parts.get(spelling)) and reading.capital[first]:
            forename = earlier.person and not choice.established
            if choice.key < 0 or choice.person or forename or (earlier.key >= 0 and choice.confidence < 0.9):
                return earlier
        return None

    def _remember(self, choice: Choice, spelling: bytes) -> None:
        reading, first, last = self.reading, choice.first, choice.last
        roles, common = reading.roles, reading.common
        if choice.confidence > 0.7 or (choice.key < 0 and reading.named[first] and not common[first]):
            self.repeats[spelling] = choice
        if last - first < 2 or not reading.capital[first]:
            return
        end = last - 1 if last - first > 2 and roles[last - 1] & Role.SUFFIX else last
        plain = not (roles[first:end] & (Role.CONNECTOR | Role.ARTICLE)).any()
        ordinary = reading.lower_counts[end - 1] >= 20 and common[end - 1]
        personal = not ordinary or (reading.forenames[first] >= 5 and not roles[end - 1] & Role.GENERIC)
        if choice.person or (choice.key < 0 and plain and personal and not reading.number[end - 1]):
            for start in range(max(first + 1, end - 3), end):
                self.surnames[self._spelling(start, end)] = choice
            self.parts[spelling[:8]] = choice
            for word in range(first + 1, end - 1):  # a middle name, or the first of two surnames
                self.parts.setdefault(self._spelling(word, word + 1), choice)
        elif choice.key >= 0 and plain and not (reading.words.flags[first + 1 : end] & DIGIT).any():
            if not common[first]:
                self.parts.setdefault(spelling[:8], choice)  # "Hestry" for Hestry Audio
            if not ordinary and not reading.gaps[first + 1 : end].max() & COMMA:
                self.parts.setdefault(self._spelling(end - 1, end), choice)  # "Sabres" for the Buffalo Sabres
        if not choice.person:
            initials = [reading.words.text[start] for start in reading.words.starts[first:last].tolist()]
            self.acronyms["".join(initials).upper()] = self.acronyms["".join(filter(str.isupper, initials))] = choice
