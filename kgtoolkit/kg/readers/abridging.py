"""Cuts other languages out of a dump's line before it is decoded. They are half of its bytes.

JSON escapes the quotes within a string, so a search for `"labels":` can only find a key. What is not laid out exactly
as Wikibase writes it stays in the line. A cut in the wrong place leaves a string open, which no decoder accepts.
"""

from stringzilla import Str

from kgtoolkit.kg.readers.wikibase import MORE_SITELINKS, site_of

_LABELS, _SITELINKS, _MUL = b'"labels":', b'"sitelinks":{', b'"mul":{'
_MORE = f'}},"{MORE_SITELINKS}":%d'.encode()
_SPLICED = b'"id":"'
"""Among names or sitelinks, it shows that the line broke off and another entity began."""


class Abridger:
    def __init__(self, language: str) -> None:
        self._site, self._own = (f'"{key}":{{'.encode() for key in (site_of(language), language))

    def __call__(self, line: Str) -> bytes | Str:
        find = line.find
        if (first := find(_LABELS)) < 0:
            return line
        start = first + len(_LABELS)
        pieces: list[bytes | Str] = [line[:start]]
        for keys, following in (((self._own, _MUL), b',"descriptions":'), ((self._own,), b',"aliases":')):
            end = find(b"}}", start) if line.startswith(b'{"', start) else start  # or else it is empty
            if end < 0 or not line.startswith(following, end + 2):
                return line
            entries = []
            for key in keys:
                if (at := find(key, start, end)) >= 0:
                    stop = find(b'},"', at, end)
                    entries.append(line[at : (end if stop < 0 else stop) + 1])
            pieces += b"{", b",".join(entries), b"}", following
            start = end + 2 + len(following)
        if find(_SPLICED, first, start) >= 0:
            return line

        links = line.rfind(_SITELINKS, start) + len(_SITELINKS)
        if links < start or not line.startswith(b'"', links) or (end := find(b"}}", links)) < 0:
            return b"".join((*pieces, line[start:]))
        if find(_SPLICED, links, end) >= 0:
            return line
        at = find(self._site, links, end)  # no page's title holds a brace, so the braces mark out the sitelinks
        own = line[at : find(b"}", at) + 1] if at >= 0 else b""
        more = _MORE % (line.count(b"{", links, end) - (at >= 0))
        return b"".join((*pieces, line[start:links], own, more, line[end + 2 :]))
