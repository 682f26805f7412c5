"""Cuts other languages out of a dump's line before it is decoded. They are half of its bytes.

JSON escapes the quotes within a string, so a search for `"labels":` can only find a key. What is not laid out exactly
as Wikibase writes it stays in the line. A cut in the wrong place leaves a string open, which no decoder accepts.
"""

from stringzilla import Str

from kgtoolkit.kg.readers.wikibase import MORE_SITELINKS, site_of

_LABELS, _SITELINKS = b'"labels":', b'"sitelinks":{'
_MORE = f'}},"{MORE_SITELINKS}":%d'.encode()
_SPLICED = b'"id":"'
"""Among names or sitelinks, it shows that the line broke off and another entity began."""


class Abridger:
    def __init__(self, language: str) -> None:
        self._site = f'"{site_of(language)}":{{'.encode()
        own, mul = f'"{language}":'.encode(), b'"mul":'
        # For each map: the entries to keep, what stands between entries, what ends the last, and the next key.
        self._maps = (
            ((own + b"{", mul + b"{"), b'},"', b"}}", b',"descriptions":'),
            ((own + b"{",), b'},"', b"}}", b',"aliases":'),
            ((own + b"[", mul + b"["), b'],"', b"]}", b',"claims":'),
        )

    def __call__(self, line: memoryview) -> bytes | memoryview:
        text = Str(line)
        find = text.find
        if (first := find(_LABELS)) < 0:
            return line
        start = first + len(_LABELS)
        pieces: list[bytes | memoryview] = [line[:start]]
        for keys, between, closing, following in self._maps:
            end = find(closing, start) if text.startswith(b'{"', start) else start  # or else it is empty
            if end < 0 or not text.startswith(following, end + 2):
                return line
            entries = []
            for key in keys:
                if (at := find(key, start, end)) >= 0:
                    stop = find(between, at, end)
                    entries.append(line[at : (end if stop < 0 else stop) + 1])
            pieces += b"{", b",".join(entries), b"}", following
            start = end + 2 + len(following)
        if find(_SPLICED, first, start) >= 0:
            return line

        links = text.rfind(_SITELINKS, start) + len(_SITELINKS)
        if links < start or not text.startswith(b'"', links) or (end := find(b"}}", links)) < 0:
            return b"".join((*pieces, line[start:]))
        if find(_SPLICED, links, end) >= 0:
            return line
        at = find(self._site, links, end)  # no page's title holds a brace, so the braces mark out the sitelinks
        own = line[at : find(b"}", at) + 1] if at >= 0 else b""
        more = _MORE % (text.count(b"{", links, end) - (at >= 0))
        return b"".join((*pieces, line[start:links], own, more, line[end + 2 :]))
