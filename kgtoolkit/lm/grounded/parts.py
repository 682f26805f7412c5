"""The known name inside an unknown one, as "Peru" is inside "Northern Highlands of Peru"."""

import re
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from kgtoolkit.documents import Document, Mention
from kgtoolkit.linking.linker import Linker

_WORD = re.compile(r"[^\s–-]+")
_OF = re.compile(r"(.+) of (?:the )?")
_LONGEST = 3
_CACHED = 200_000


class Parts:
    def __init__(self, linker: Linker) -> None:
        self._linker = linker
        self._found: dict[str, Mention | None] = {}

    def find(self, mentions: Iterable[Mention]) -> list[int]:
        """Looks into the unknown names among these, and returns the keys of what it finds."""
        if len(self._found) > _CACHED:
            self._found = {}
        unknown = {mention.text for mention in mentions if mention.key < 0 and mention.text[:1].isupper()}
        ends = [(name, *span) for name in sorted(unknown - self._found.keys()) for span in _ends(name)]
        self._found |= dict.fromkeys(unknown - self._found.keys())
        linked = self._linker.link([Document("", f"in {name[start:end]}") for name, start, end in ends]) if ends else []
        whole = [
            (name, replace(found[0], start=start, end=end))
            for (name, start, end), found in zip(ends, linked, strict=True)
            if found and found[0].key >= 0 and found[0].text == name[start:end]
        ]
        fame = self._linker.popularity([mention.key for _, mention in whole]).tolist()
        for _, position in sorted(zip(fame, range(len(whole)), strict=True)):
            name, self._found[name] = whole[position]
        return [part.key for name in unknown if (part := self._found[name])]

    def inside(self, mention: Mention) -> Mention | None:
        """The best-known name at either end of an unknown one. Its offsets index that name."""
        return self._found.get(mention.text) if mention.key < 0 else None

    def split(self, mentions: list[Mention], is_place: Callable[[int], bool]) -> list[Mention]:
        """Cuts an unknown "Northern Highlands of Peru" in two, since what lies there lies in Peru. The text's first
        name stays whole: the text is about it, and not about the place."""
        first = next((mention.text for mention in mentions if mention.form not in ("demonym", "concept")), "")
        pieces = []
        for mention in mentions:
            part = self.inside(mention) if mention.text != first else None
            head = part and part.end == len(mention.text) and _OF.fullmatch(mention.text, 0, part.start)
            if part and head and is_place(part.key):
                pieces += [replace(mention, end=mention.start + head.end(1), text=head[1]), _within(mention, part)]
            else:
                pieces.append(mention)
        return pieces

    def exposed(self, mentions: Sequence[Mention]) -> list[Mention]:
        """The mentions, with each unknown name narrowed to the known one inside it."""
        return [_within(mention, part) if (part := self.inside(mention)) else mention for mention in mentions]


def _within(mention: Mention, part: Mention) -> Mention:
    return replace(part, start=mention.start + part.start, end=mention.start + part.end)


def _ends(name: str) -> list[tuple[int, int]]:
    words = list(_WORD.finditer(name))
    sizes = range(1, min(len(words), _LONGEST + 1))
    runs = [run for size in sizes for run in (words[:size], words[-size:])]
    return [(run[0].start(), run[-1].end()) for run in runs if run[0][0][0].isupper() and run[-1][0][0].isupper()]
