"""The prose of HTML and Markdown, without code blocks, scripts or menus. Offsets index that prose."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from io import BufferedReader

from kgtoolkit.corpus.fields import Record, Wanted, checked
from kgtoolkit.corpus.text import whole_text
from kgtoolkit.documents import Document
from kgtoolkit.errors import InputError

_NOT_PROSE = set("title script style pre nav footer svg math template noscript textarea select button".split())
_BLOCKS = re.compile(
    "address|article|aside|blockquote|caption|d[dlt]|details|div|fig(ure|caption)|footer|form|h[1-6r]|header|li|main"
    "|[ou]l|p|pre|section|summary|t(able|[dhr])"
)
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\n\w+ ?[:=].*?\n\1\n", re.DOTALL)
_SPACES = re.compile(r"[ \t\n\f]+")


class _Prose(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.paragraphs: list[list[str]] = [[]]
        self._hiding: str | None = None
        self._depth = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        # A footnote's number would run into the name before it; a power, as in km², has no class or id.
        is_note = tag == "sup" and any(name in ("class", "id") for name, _ in attrs)
        if not self._hiding and (tag in _NOT_PROSE or is_note):
            self._hiding = tag
        self._depth += tag == self._hiding
        self._boundary(tag)

    def handle_endtag(self, tag: str) -> None:
        self._depth -= tag == self._hiding
        if not self._depth:
            self._hiding = None
        self._boundary(tag)

    def handle_data(self, data: str) -> None:
        if not self._hiding:
            self.paragraphs[-1].append(data)

    def _boundary(self, tag: str) -> None:
        if tag == "br":
            self.paragraphs[-1].append(" ")
        elif _BLOCKS.fullmatch(tag):
            self.paragraphs.append([])


def html_prose(html: str) -> str:
    parser = _Prose()
    parser.feed(html)
    parser.close()
    paragraphs = (_SPACES.sub(" ", "".join(parts)).strip() for parts in parser.paragraphs)
    return "\n\n".join(filter(None, paragraphs))


def markdown_prose(markdown: str) -> str:
    from markdown_it import MarkdownIt

    return html_prose(MarkdownIt().enable(["table", "strikethrough"]).render(_FRONT_MATTER.sub("", markdown)))


def read_html(stream: BufferedReader, wanted: Wanted) -> Iterator[Record | InputError]:
    yield checked(Document(stream.name, html_prose(whole_text(stream))), stream.name)


def read_markdown(stream: BufferedReader, wanted: Wanted) -> Iterator[Record | InputError]:
    yield checked(Document(stream.name, markdown_prose(whole_text(stream))), stream.name)
