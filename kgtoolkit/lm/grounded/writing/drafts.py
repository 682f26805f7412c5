"""Text under construction, with its mentions and the claims between them."""

import re
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from kgtoolkit.documents import Mention
from kgtoolkit.lm.grounded.sections import Section, section

_SLOT = re.compile("\ue000(\\d+)\ue001")


class Said(Struct, frozen=True):
    """A claim between two slots, or, in `Written`, between two positions among the section's mentions."""

    subject: int
    relation: int
    value: int
    negated: bool = False
    doubtful: bool = False
    """Whether the words may or may not make this claim, so that training should count neither answer as wrong."""


class Written(Struct, frozen=True):
    section: Section
    claims: list[Said]


class Draft:
    def __init__(self) -> None:
        self._slots: list[Mention] = []

    def add(self, mention: Mention) -> int:
        self._slots.append(mention)
        return len(self._slots) - 1

    def __getitem__(self, slot: int) -> Mention:
        return self._slots[slot]

    def finish(self, text: str, claims: Iterable[Said]) -> Written:
        """Fills the slots in. A date or number has key -1 and is found again in the text, as when scoring."""
        done, linked, starts = "", [], {}
        for index, piece in enumerate(_SLOT.split(text)):
            if index % 2:
                mention = self._slots[int(piece)]
                starts[int(piece)], piece = len(done) + len(mention.text), mention.text
                if mention.key >= 0 or mention.form == "name":
                    linked.append(replace(mention, start=len(done), end=len(done) + len(piece)))
            done += piece
        made = section(done, linked)
        ends = {mention.end: position for position, mention in enumerate(made.mentions)}
        at = {slot: ends[end] for slot, end in starts.items() if end in ends}
        kept = [claim for claim in claims if claim.subject in at and claim.value in at]
        return Written(made, [replace(claim, subject=at[claim.subject], value=at[claim.value]) for claim in kept])


def mark(slot: int) -> str:
    """What stands for a slot in a draft's text."""
    return f"\ue000{slot}\ue001"
