import json

import pytest

from kgtoolkit import Workspace, sample
from kgtoolkit.kg.checking.claims import Claim, Fit
from kgtoolkit.kg.checking.compare import Comparer
from kgtoolkit.kg.checking.survey import survey
from kgtoolkit.kg.checking.view import GraphView

MORE = [
    ("Minnesota", "instance of", "state"),
    ("Minnesota", "country", "United States"),
    ("Bavaria", "instance of", "state"),
    ("Bavaria", "country", "Germany"),
    ("Munich", "located in", "Bavaria"),
    ("Hamburg", "located in", "Hamburg State"),
    ("Hamburg State", "instance of", "state"),
    ("Altona", "located in", "Hamburg"),
    ("singer", "subclass of", "musician"),
    *((a, "borders", b) for pair in (("France", "Spain"), ("France", "Italy")) for a, b in (pair, pair[::-1])),
]


class Graph:
    def __init__(self, workspace):
        self.workspace, self.view = workspace, GraphView(workspace.store, workspace.vocabulary)
        self.relations = {relation.label: relation for relation in survey(self.view).relations}

    def compare(self, subject, relation, value, **when):
        keys = self.workspace.store.keys([subject, value]).tolist()
        claim = Claim(keys[0], self.relations[relation], keys[1], value, **when)
        comparer = Comparer(self.view, list(self.relations.values()))
        comparer.load_claims([claim])
        found = comparer.compare(claim)
        return found.fit, [tuple(self.view[key].id for key in fact) for fact in found.evidence]


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checking")
    rows = [row for row in sample.GRAPH.read_text(encoding="utf-8").splitlines() if not row.startswith("country,alias")]
    (folder / "graph.csv").write_text("\n".join([*rows, *map(",".join, MORE)]), encoding="utf-8")
    workspace = Workspace(folder / "workspace")
    workspace.ingest(folder / "graph.csv")
    return Graph(workspace)


def test_the_survey_tells_single_values_from_lists(graph):
    values = {label: relation.values for label, relation in graph.relations.items()}
    assert (values["place of birth"], values["capital"], values["date of birth"]) == ("one",) * 3
    assert (values["occupation"], values["borders"], values["instance of"]) == ("partial",) * 3


def test_the_survey_finds_containment_chains_and_symmetry(graph):
    def having(trait):
        return {label for label, relation in graph.relations.items() if getattr(relation, trait)}

    assert having("contains") == {"country", "continent", "located in"}
    assert having("symmetric") == {"borders"}
    assert "place of birth" in having("chains")
    assert "capital" not in having("chains")


def test_a_broader_place_or_class_holds_with_its_chain(graph):
    chain = [("Bob Dylan", "place of birth", "Duluth"), ("Duluth", "country", "United States")]
    assert graph.compare("Bob Dylan", "place of birth", "United States") == (Fit.HOLDS, chain)
    chain = [("Bob Dylan", "occupation", "singer"), ("singer", "subclass of", "musician")]
    assert graph.compare("Bob Dylan", "occupation", "musician") == (Fit.HOLDS, chain)


@pytest.mark.parametrize(
    ("subject", "relation", "value", "fit"),
    [
        ("Bob Dylan", "place of birth", "Chicago", Fit.DIFFERS),
        ("Bob Dylan", "place of birth", "France", Fit.DIFFERS),
        ("Bob Dylan", "place of birth", "Bavaria", Fit.DIFFERS),
        ("Bob Dylan", "place of birth", "Minnesota", Fit.COMPATIBLE),
        ("Johannes Brahms", "place of birth", "Altona", Fit.COMPATIBLE),
        ("Bob Dylan", "place of birth", "Hibbing", Fit.UNKNOWN_VALUE),
        ("Bob Dylan", "place of death", "Chicago", Fit.SILENT),
        ("Nobody", "place of birth", "Chicago", Fit.UNKNOWN_SUBJECT),
        ("Altona", "country", "Germany", Fit.HOLDS),
        ("Altona", "country", "France", Fit.DIFFERS),
        ("France", "capital", "Europe", Fit.COMPATIBLE),
    ],
)
def test_a_value_differs_only_if_it_cannot_hold_beside_the_graphs(graph, subject, relation, value, fit):
    assert graph.compare(subject, relation, value)[0] is fit


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    def capital(city, **years):
        def snak(value, type_):
            return {"snaktype": "value", "datavalue": {"type": type_, "value": value}}

        times = {p: [snak({"time": f"+{y}-00-00T00:00:00Z", "precision": 9}, "time")] for p, y in years.items()}
        value = snak({"entity-type": "item", "id": city}, "wikibase-entityid")
        return {"mainsnak": value | {"property": "P36"}, "rank": "normal", "qualifiers": times}

    claims = {"P36": [capital("Q586", P580=1949, P582=1990), capital("Q64", P580=1990)]}
    records = [{"type": "item", "id": "Q183", "claims": claims}, {"type": "item", "id": "Q1055"}]
    folder = tmp_path_factory.mktemp("history")
    (folder / "graph.json").write_text("\n".join(map(json.dumps, records)))
    workspace = Workspace(folder / "workspace")
    workspace.ingest(folder / "graph.json")
    return Graph(workspace)


@pytest.mark.parametrize(
    ("city", "when", "fit"),
    [
        ("Q586", {"past": True}, Fit.HOLDS),
        ("Q586", {"past": True, "year": 1970}, Fit.HOLDS),
        ("Q586", {}, Fit.DIFFERS),
        ("Q64", {}, Fit.HOLDS),
        ("Q64", {"past": True, "year": 1970}, Fit.DIFFERS),
        ("Q1055", {"past": True}, Fit.OTHER_TIME),
        ("Q1055", {"past": True, "year": 1800}, Fit.OTHER_TIME),
    ],
)
def test_a_former_capital_is_not_false_of_its_time(history, city, when, fit):
    assert history.compare("Q183", "P36", city, **when)[0] is fit
