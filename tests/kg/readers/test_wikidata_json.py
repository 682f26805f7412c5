import bz2
import gzip
import json

import pytest
from wikidata_samples import claim, item, time

from kgtoolkit import InputError

ENTITIES = [item("Q1", 'a "b"\t\\', P19="Q2"), item("Q2", "Norwick")]
LINES = [json.dumps(entity) for entity in ENTITIES]
DUMP = "[\n" + ",\n".join(LINES) + "\n]\n"


@pytest.mark.parametrize(
    "content",
    [
        DUMP,
        "\ufeff" + DUMP.replace("\n", "\r\n"),
        "[\n" + ",\n".join(LINES) + ",\n",
        "\n\n".join(LINES),
        json.dumps(ENTITIES),
        json.dumps(ENTITIES, indent=1),
        "\n".join(json.dumps(entity, indent=1) for entity in ENTITIES),
        json.dumps({"entities": {"Q9": {"id": "Q9", "missing": ""}} | {each["id"]: each for each in ENTITIES}}),
        gzip.compress(DUMP[:50].encode()) + gzip.compress(DUMP[50:].encode()),
        bz2.compress(DUMP[:50].encode()) + bz2.compress(DUMP[50:].encode()),
    ],
    ids=range(10),
)
def test_every_shape_gives_the_same_graph(read, content):
    graph = read(content)
    assert (graph.labels, graph.facts) == ({"Q1": 'a "b"\t\\', "Q2": "Norwick"}, {("Q1", "P19", "entity", "Q2")})


def test_values_get_their_canonical_strings_and_the_rest_is_counted(read):
    dates = [
        time("+2012-02-30"),
        time("+1941-00-00"),
        time("-0044-03-15", calendar="Q1985786"),
        time("+00000001940-01-01", 8),
    ]
    entity = item(
        "Q1",
        P1=[*dates, time("+2012-13-01")],
        P2=[{"entity-type": "item", "numeric-id": 7}, claim("Q8", "deprecated"), claim(None)],
        P3=[
            {"amount": "-0.50", "unit": "1"},
            {"latitude": 1.5, "precision": None},
            claim("0001", datatype="external-id"),
        ],
        P4=[
            {"text": "Farlander", "language": "en"},
            {"text": "Farländer", "language": "de"},
            claim("x", datatype="string"),
        ],
    )
    graph = read(json.dumps(entity) + '\n{"id": "L1", "type": "lexeme"}')
    values = ["2012-02-30", "1941", "-0044-03-15 Julian", "1940/8", "Q7", "-0.5", "Farlander", "x"]
    assert [row["value"] for row in graph.rows] == values
    assert sorted(graph.skipped.values()) == [1, 1, 1, 1, 1, 2]


def test_a_language_falls_back_on_mul(read):
    entity = {**item("Q1"), "labels": {"mul": {"value": "Ada"}, "de": {"value": "Adda"}}, "aliases": [], "claims": []}
    assert read(json.dumps(entity)).labels == {"Q1": "Ada"}
    german = read(json.dumps(entity), language="de")
    assert (german.labels, german.aliases) == ({"Q1": "Adda"}, {("Q1", "Ada")})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (DUMP[:-20], "line 3: Input data was truncated"),
        ('{"id": "1", "text": "A document."}\n', "line 1: not a Wikidata entity"),
        (gzip.compress(DUMP.encode())[:-12], "cut short"),
        (b"PK\x03\x04\x00", "not UTF-8 text"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
