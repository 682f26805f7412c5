"""Wikipedia as a corpus: its XML dump and WikiExtractor's output. A hyperlink becomes a `Link` to its title."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any
from urllib.parse import unquote
from xml.etree import ElementTree

from kgtoolkit.documents import Document, Link
from kgtoolkit.errors import InputError
from kgtoolkit.files import as_text, check_text

Piece = tuple[str, str | None]
"""Some text, and the title that it links to."""

# WikiExtractor escapes its own tags unless it is told not to.
_ANCHOR = re.compile(r'(?:<|&lt;)a href="([^"<\n]*)"(?:>|&gt;)([^<\n]{0,500}?)(?:<|&lt;)/a(?:>|&gt;)')
_OPENING = re.compile(r'<doc id="([^"]*)"(?: \w+="[^"]*")*? title="(.*)">\s*')

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_HIDDEN = "ref|references|math|chem|gallery|timeline|score|syntaxhighlight|source|imagemap|pre|table"
_BLOCK = re.compile(
    rf"(?P<empty><(?:{_HIDDEN})\b[^<>]*/>)|(?P<open><(?P<tag>{_HIDDEN})\b[^<>]*>|\{{\{{|^[ :]*\{{\||\[\[)"
    rf"|(?P<close></(?P<end>{_HIDDEN})\s*>|\}}\}}|^ *\|\}}(?!\}})|\]\])",
    re.MULTILINE | re.IGNORECASE,
)
_CLOSERS = {"{{": "}}", "{|": "|}", "[[": "]]"}
_ELSEWHERE = re.compile(r"\[\[\s*(?:[^\W\d_]|[-_]){2,20}:(?! )|\[\[\s*(?:File|Image|Category):", re.IGNORECASE)
_MARKUP = re.compile(r"^=.*=[ \t]*$|^[*#:;]+ *|^-{4,}|'{2,5}|__[A-Z]+__|</?[a-zA-Z][^<>\n]*>", re.MULTILINE)
_EXTERNAL = re.compile(r"\[(?:https?:)?//[^\s\[\]]*+ ?([^\[\]\n]*+)\]")
_LEFTOVER = re.compile(r" ?\([ ,;]*\)|(?<=\()[ ,;]+|(?<=\n\n)\n+")
_WIKILINK = re.compile(r"\[\[([^\[\]|\n]*)(?:\|([^\[\]]*))?\]\]([a-z]*)")


def _document(identifier: str, title: str, pieces: Iterable[Piece]) -> Document:
    parts, links, length = [], [], 0
    for text, target in pieces:
        text = html.unescape(text)
        text = text if length else text.lstrip()
        if target and not target.startswith("#") and "://" not in target and (anchor := text.strip()):
            start = length + text.index(anchor)
            links.append(Link(start, start + len(anchor), target))
        parts.append(text)
        length += len(text)
    return Document(identifier, "".join(parts).rstrip(), tuple(links), title or None)


def _extracted_pieces(text: str) -> Iterator[Piece]:
    position = 0
    for anchor in _ANCHOR.finditer(text):
        yield text[position : anchor.start()], None
        yield anchor[2], html.unescape(unquote(anchor[1]))
        position = anchor.end()
    yield text[position:], None


def from_extracted(record: Mapping[str, Any]) -> Document:
    """One record of `wikiextractor --json --links`."""
    title = str(record.get("title") or "")
    return _document(str(record.get("id", title)), html.unescape(title), _extracted_pieces(record["text"]))


def read_extracted(stream: IO[bytes]) -> Iterator[Document]:
    """WikiExtractor's `<doc>` form, which is not well-formed XML."""
    opening, opened_at = None, 0
    lines: list[str] = []
    for number, line in enumerate(as_text(stream), 1):
        check_text(line, stream.name, number)
        if opening is None:
            opening, lines, opened_at = _OPENING.fullmatch(line), [], number
            if opening is None and line.strip():
                raise InputError(f'{stream.name}, line {number}: expected <doc id="…" title="…">')
        elif line.strip() == "</doc>":
            repeats_title = bool(lines) and html.unescape(lines[0].strip()) == html.unescape(opening[2])
            document = from_extracted({"id": opening[1], "title": opening[2], "text": "".join(lines[repeats_title:])})
            if document.text:
                yield document
            opening = None
        else:
            lines.append(line)
    if opening is not None:
        raise InputError(f"{stream.name}, line {opened_at}: this <doc> is never closed; the file may be cut short")


def _without_blocks(wikitext: str) -> str:
    """Drops templates, tables, notes, pictures and categories, which nest. One that is never closed stays as text."""
    opened: dict[str, list[int]] = {}
    dropped: list[tuple[int, int]] = []
    for mark in _BLOCK.finditer(wikitext):
        if mark["open"]:
            opened.setdefault((mark["tag"] or _CLOSERS[mark[0][-2:]]).lower(), []).append(mark.start())
        elif mark["empty"]:
            dropped.append(mark.span())
        elif starts := opened.get((mark["end"] or mark[0][-2:]).lower()):
            start = starts.pop()
            if mark[0] != "]]" or _ELSEWHERE.match(wikitext, start):
                dropped.append((start, mark.end()))
    kept, position = [], 0
    for start, end in sorted(dropped):
        kept.append(wikitext[position:start])
        position = max(position, end)
    return "".join(kept) + wikitext[position:]


def _wikitext_pieces(wikitext: str) -> Iterator[Piece]:
    text = _EXTERNAL.sub(r"\1", _without_blocks(_COMMENT.sub("", wikitext)))
    text = _LEFTOVER.sub("", _MARKUP.sub("", text))
    position = 0
    for link in _WIKILINK.finditer(text):
        target = link[1].strip().removeprefix(":")
        yield text[position : link.start()], None
        yield (link[2] or target) + link[3], html.unescape(target)
        position = link.end()
    yield text[position:], None


def read_dump(stream: IO[bytes]) -> Iterator[Document]:
    """The articles of a MediaWiki XML export, each in its last revision. Redirects and other pages are left out."""
    root = None
    try:
        for event, element in ElementTree.iterparse(stream, ("start", "end")):
            root = element if root is None else root
            if event == "end" and element.tag.rpartition("}")[2] == "page":
                texts = element.findall("{*}revision/{*}text")
                if texts and element.findtext("{*}ns", "0") == "0" and element.find("{*}redirect") is None:
                    title = element.findtext("{*}title", "")
                    document = _document(
                        element.findtext("{*}id", title), title, _wikitext_pieces(texts[-1].text or "")
                    )
                    if document.text:
                        yield document
                root.clear()
    except ElementTree.ParseError as error:
        cause = str(error).partition(":")[0]
        raise InputError(f"{stream.name}, line {error.position[0]}: not well-formed XML ({cause})") from None
