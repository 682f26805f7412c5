from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgtoolkit import InputError, corpus
from kgtoolkit.corpus.wikipedia import from_extracted


def links(document):
    return [(document.text[link.start : link.end], link.entity) for link in document.links]


def page(title, text, extra="<ns>0</ns>"):
    revision = f"<revision><id>9</id><text>{escape(text)}</text></revision>"
    return f"<page><title>{title}</title>{extra}<id>7</id>{revision}</page>"


def dump(*pages):
    return f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/">{"".join(pages)}</mediawiki>'


def read(folder, content):
    (folder / "wiki").write_text(content, encoding="utf-8")
    return list(corpus.read(folder / "wiki"))


def test_a_dump_gives_each_articles_prose_and_links(tmp_path):
    wikitext = """{{Infobox|born={{date|1941}}|home=[[Malibu]]}}
[[File:Dylan.jpg|thumb|In [[Rome]]]]
'''Bob Dylan''' ({{IPA|x}}) is a [[singer]]s' [[Duluth, Minnesota|Duluth]]&nbsp;idol<ref name=a>[[Book]]</ref>.<!--x-->
== Life ==
{| class=t
| [[Cell]]
|}
He saw [[Alien: Covenant]]<ref name=a/> on [https://example.org a site].[[Category:Singers]][[fr:Bob]]"""
    others = page("Talk:Bob", "Hi", "<ns>1</ns>"), page("Dylan", "#REDIRECT [[Bob]]", "<ns>0</ns><redirect/>")
    [document] = read(tmp_path, dump(*others, page("Bob Dylan", wikitext)))
    assert (document.id, document.subject) == ("7", "Bob Dylan")
    assert document.text == "Bob Dylan is a singers' Duluth\xa0idol.\n\nHe saw Alien: Covenant on a site."
    assert links(document) == [("singers", "singer"), ("Duluth", "Duluth, Minnesota"), ("Alien: Covenant",) * 2]


@pytest.mark.parametrize(
    "anchor", ['<a href="AT%26T%20Inc.">AT&amp;T</a>', '&lt;a href="AT%26T%20Inc."&gt;AT&amp;T&lt;/a&gt;']
)
def test_extracted_text_is_read_escaped_or_not(tmp_path, anchor):
    [document] = read(tmp_path, f'<doc id="3" url="u?curid=3" title="Bell">\nBell\n\nR&amp;D at {anchor}.\n</doc>\n')
    assert document == from_extracted({"id": "3", "title": "Bell", "text": f"R&amp;D at {anchor}."})
    assert (document.text, links(document)) == ("R&D at AT&T.", [("AT&T", "AT&T Inc.")])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<mediawiki>\n<page><title>A", "line 2: not well-formed XML"),
        ('<doc id="1" url="u" title="A">\nText', "line 1: this <doc> is never closed"),
        ('<doc id="1" url="u" title="A">\n</doc>\nstray', "line 3: expected <doc"),
    ],
)
def test_a_damaged_file_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


MARKUP = [
    "[[",
    "]]",
    "{{",
    "}}",
    "|",
    "\n{|",
    "\n|}",
    "<ref>",
    "</ref>",
    "'''",
    "&amp;",
    "=",
    "\n",
    " ",
    "Ab",
    "é",
    ":",
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(MARKUP), max_size=30).map("".join))
def test_any_markup_gives_links_within_the_text(tmp_path_factory, wikitext):
    [document] = read(tmp_path_factory.getbasetemp(), dump(page("A", f"See [[B|here]]. {wikitext}")))
    assert links(document)[0] == ("here", "B")
    assert all(text and text == text.strip() for text, _ in links(document))
