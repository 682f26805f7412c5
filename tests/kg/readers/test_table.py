import datetime
import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgtoolkit import InputError
from kgtoolkit.kg.ingest.triples import read_triples
from kgtoolkit.kg.readers.cells import Spelling

WD = "http://www.wikidata.org/entity/"


@pytest.mark.parametrize(
    "content",
    [
        "subject,relation,object\nX1,made by,3M\nX1,release year,2019\nX1,price,1299.5\nX1,launched,2019-05-24\n",
        'X1\tmade\xa0by\t3M\nX1\trelease year\t2019\nX1\tprice\t"1,299.50"\nX1\tlaunched\tMay 24th, 2019',
        "\ufeffOur lamps\r\n\r\nObject;Head;Predicate\r\n3M;X1;made by\r\n;;\r\n2019;X1;release year\r\n"
        "1.299,50;X1;price\r\n24.05.2019;X1;launched\r\n",
    ],
)
def test_a_table_of_names_gives_entities_dates_and_numbers(read, content):
    graph = read(content)
    assert {fact[1:] for fact in graph.facts} == {
        ("made by", "entity", "3M"),
        ("release year", "time", "2019"),
        ("price", "quantity", "1299.5"),
        ("launched", "time", "2019-05-24"),
    }
    assert graph.labels["X1"] == "X1"


def test_the_relation_decides_what_a_number_is(read):
    graph = read("A,wrote,1984\nA,wrote,Night\nB,wrote,Day\nB,price,1999\nB,founded,1999\nB,seats,12\nB,weight,2 kg\n")
    assert {(relation, kind) for _, relation, kind, _ in graph.facts} == {
        ("wrote", "entity"),
        ("price", "quantity"),
        ("founded", "time"),
        ("seats", "quantity"),
        ("weight", "quantity"),
    }
    assert {fact[2] for fact in read("1\t0\t2\n3\t0\t4\n5\t1\t6\n").facts} == {"entity"}


def test_rows_may_give_names_and_times(read):
    graph = read(
        "subject,relation,object,start\nmade_by,alias,built by,\np1,name,Lumo,\np1,made_by,Q7,2019\nF,demonym,Far,"
    )
    assert graph.labels.items() >= {"p1": "Lumo", "made_by": "made by", "Q7": "Q7"}.items()
    assert graph.aliases == {("made_by", "built by")}
    assert [(row["kind"], row["start"]) for row in graph.rows] == [(0, "2019"), (1, None)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("A,b,C\nA,launched,01/02/2024\n", "line 2: '01/02/2024' may have its day or its month first"),
        ("A,launched,43609\n", "line 1: '43609' under 'launched' looks like a spreadsheet's number"),
        ("A;price;1.234\n", "line 1: '1.234' may be 1234 or a fraction"),
        ("A,b,C\nD,e,F\nG,h", "line 3: the object is missing"),
        ("a,b,c,d\ne,f,g,h\n", "a table of 4 columns"),
        ("Just a sentence.\n", "a table of 1 column"),
    ],
)
def test_what_is_ambiguous_or_incomplete_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@settings(derandomize=True, max_examples=50)
@given(st.dates(datetime.date(1000, 1, 1)), st.decimals(-(10**9), 10**9, places=2))
def test_usual_spellings_read_alike(day, amount):
    for form in ("%Y-%m-%d", "%Y/%m/%d 00:00", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "%d-%b-%Y"):
        assert str(Spelling().value(day.strftime(form), years=False)) == day.isoformat()
    english = f"{amount:,}"
    for cell in (str(amount), english, english.replace(",", " "), english.translate(str.maketrans(",.", ".,"))):
        assert Spelling(";").value(cell, years=False).amount == Decimal(amount)


def test_kgtk_edges_keep_types_and_qualifiers(read):
    edges = [
        "id node1 label node2 rank",
        "a Q1 label 'Ada\\'s'@en|'Adas'@de ",
        "b Q1 P26 Q2 preferred",
        "c b P580 ^1965-01-01T00:00:00Z/9 ",
        "d Q1 P2048 +1.70[1.6,1.8]Q60 normal",
        "e Q1 P19 Q3 deprecated",
    ]
    graph = read("\n".join(edges).replace(" ", "\t"))
    assert graph.labels == {"Q1": "Ada's"}
    assert [(row["value"], row["rank"], row["start"]) for row in graph.rows] == [
        ("Q2", 2, "1965"),
        ("1.7 Q60", 1, None),
    ]


def test_wikidata5m_has_triples_and_ragged_aliases(read):
    assert read("Q1\tP19\tQ2\n").facts == {("Q1", "P19", "entity", "Q2")}
    graph = read('Q1\tAda\t"A, Q\tQuill\nQ2\tNorwick\n')
    assert (graph.labels, graph.aliases) == ({"Q1": "Ada", "Q2": "Norwick"}, {("Q1", '"A, Q'), ("Q1", "Quill")})


RESULT = {"town": f"{WD}Q1", "townLabel": "Norwick", "country": f"{WD}Q2", "countryLabel": "Q2", "population": "1500"}


@pytest.mark.parametrize(
    "content",
    [
        f"{','.join(RESULT)}\n{','.join(RESULT.values())}\n",
        "?" + "\t?".join(RESULT) + f'\n<{WD}Q1>\t"Norwick"@en\t<{WD}Q2>\t"Q2"\t"1500"^^<http://x/decimal>\n',
        json.dumps([RESULT]),
        json.dumps(
            {"head": {"vars": list(RESULT)}, "results": {"bindings": [{k: {"value": v} for k, v in RESULT.items()}]}}
        ),
    ],
    ids=["csv", "tsv", "json", "sparql"],
)
def test_a_querys_columns_become_relations(read, content):
    graph = read(content)
    assert graph.facts == {("Q1", "country", "entity", "Q2"), ("Q1", "population", "quantity", "1500")}
    assert graph.labels["Q1"] == "Norwick"


def test_any_file_streams_as_triples_of_ids(tmp_path):
    (tmp_path / "a").write_text(f"head,relation,tail\n{WD}Q1,P19,7\n")
    (tmp_path / "b").write_text('<a:s> <a:p> <a:o> .\n<a:s> <a:p> "text" .\n')
    assert [*read_triples(tmp_path / "a"), *read_triples(tmp_path / "b")] == [("Q1", "P19", "7"), ("a:s", "a:p", "a:o")]
