import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgtoolkit import InputError
from kgtoolkit.kg.readers.wikibase_rdf import rdf_time

PREFIXES = "".join(
    f"@prefix {prefix}: <http://{iri}> .\n"
    for prefix, iri in {
        "": "example.org/",
        "rdfs": "www.w3.org/2000/01/rdf-schema#",
        "skos": "www.w3.org/2004/02/skos/core#",
        "owl": "www.w3.org/2002/07/owl#",
        "xsd": "www.w3.org/2001/XMLSchema#",
        "schema": "schema.org/",
    }.items()
)
WIKIBASE = (
    PREFIXES
    + "@prefix wikibase: <http://wikiba.se/ontology#> .\n"
    + "".join(
        f"@prefix {prefix}: <http://www.wikidata.org/{path}/> .\n"
        for prefix, path in {
            "wd": "entity",
            "s": "entity/statement",
            "v": "value",
            "data": "wiki/Special:EntityData",
            "wdt": "prop/direct",
            "p": "prop",
            "ps": "prop/statement",
            "psv": "prop/statement/value",
            "pqv": "prop/qualifier/value",
        }.items()
    )
)


def test_ordinary_rdf_gives_names_values_and_readable_relations(read):
    text = """:lamp rdfs:label "Lumo"@en, "Lampe"@de ; skos:altLabel "L\\t1" ; :madeBy :Bright_Co ; :price 12.50 ;
        :releaseYear 2019 ; :launched "2019-05-24"^^xsd:date ; :part [ :colour "red" ] .
        :madeBy a owl:FunctionalProperty ; skos:altLabel "built by" ."""
    graph = read(PREFIXES + text)
    named = {(graph.labels[r], kind, graph.labels.get(v, v)) for _, r, kind, v in graph.facts if not v.startswith("_:")}
    assert named == {
        ("made by", "entity", "Bright Co"),
        ("price", "quantity", "12.5"),
        ("release year", "time", "2019"),
        ("launched", "time", "2019-05-24"),
        ("colour", "text", "red"),
        ("property constraint", "entity", "Q19474404"),
    }
    assert graph.labels["http://example.org/lamp"] == "Lumo"
    assert graph.aliases == {("http://example.org/lamp", "L\t1"), ("http://example.org/madeBy", "built by")}
    assert read(PREFIXES + text).facts == graph.facts


def test_the_full_form_keeps_ranks_times_units_sitelinks_and_redirects(read):
    graph = read(
        WIKIBASE
        + """v:y wikibase:timeValue "1965-01-01T00:00:00Z"^^xsd:dateTime ; wikibase:timePrecision 9 .
        data:Q1 schema:about wd:Q1 ; schema:version 5 .
        <https://en.wikipedia.org/wiki/Ad%C3%A1_Q> schema:about wd:Q1 ; schema:name "Adá Q"@en .
        wd:Q1 a wikibase:Item ; rdfs:label "Ada"@mul ; schema:name "Ada"@mul ; wdt:P26 wd:Q3 ;
            p:P26 s:a, s:b, s:c ; p:P569 s:d ; p:P2048 s:e ; p:P19 s:f .
        s:a ps:P26 wd:Q2 ; wikibase:rank wikibase:NormalRank ; pqv:P580 v:y .
        s:b ps:P26 wd:Q3 ; wikibase:rank wikibase:PreferredRank .
        s:c ps:P26 wd:Q4 ; wikibase:rank wikibase:DeprecatedRank .
        s:d ps:P569 "-0043-03-13T00:00:00Z"^^xsd:dateTime ; psv:P569 v:d .
        s:e ps:P2048 "+1.70"^^xsd:decimal ; psv:P2048 v:e .  s:f ps:P19 [] .
        v:d wikibase:timeValue "-0043-03-13T00:00:00Z"^^xsd:dateTime ; wikibase:timePrecision 11 ;
            wikibase:timeCalendarModel wd:Q1985786 .
        v:e wikibase:quantityUnit wd:Q60 .  wd:Q9 owl:sameAs wd:Q1 ."""
    )
    assert sorted((row["value"], row["rank"], row["start"], row["source"]) for row in graph.rows) == [
        ("-0044-03-15 Julian", 1, None, "wikidata"),
        ("1.7 Q60", 1, None, "wikidata"),
        ("Q2", 1, "1965", "wikidata"),
        ("Q3", 2, None, "wikidata"),
    ]
    assert {(row["id"], row["label"], row["title"], row["sitelinks"], row["redirect"]) for row in graph.names} == {
        ("Q1", "Ada", "Adá Q", 1, None),
        ("Q9", None, None, 0, "Q1"),
    }


def test_a_truthy_first_of_january_is_a_year(read):
    start = "<http://www.wikidata.org/entity/Q1> <http://www.wikidata.org/prop/direct/P569>"
    lines = (
        f'{start} "{day}T00:00:00Z"^^<http://www.w3.org/2001/XMLSchema#dateTime> .\n'
        for day in ("1941-01-01", "1941-05-24")
    )
    assert read("".join(lines)).facts == {("Q1", "P569", "time", "1941"), ("Q1", "P569", "time", "1941-05-24")}


@settings(derandomize=True, max_examples=50)
@given(st.dates(datetime.date(1901, 1, 1), datetime.date(2099, 12, 31)))
def test_the_julian_calendar_is_now_thirteen_days_behind(day):
    assert str(rdf_time(day.isoformat(), julian=True)) == f"{day - datetime.timedelta(13)} Julian"


@pytest.mark.parametrize("name", ["graph.nt", "graph.ttl"])
def test_bad_syntax_is_refused_with_its_line(read, name):
    with pytest.raises(InputError, match=f"{name}, line 2: "):
        read('<a:s> <a:p> <a:o> .\n<a:s> <a:p> "\\z" .\n', name)
