import pytest
from wikidata_samples import facts

from kgtoolkit import InputError, Workspace
from kgtoolkit.kg.options import OwnGraph

SHOP = """CREATE (lamp:Product {id: 1, sku: 'L-1', name: 'Lumo Lamp', nicknames: ['Lumo'], price: 1999,
        releaseYear: 2019, launched: date('2019-05-24'), colour: 'red', secret: 'x', place: point({x: 1, y: 2})}),
    (maker:Company {id: 1, name: 'Brightco'}), (fan:Product {name: 'Whirl Fan'}), (:Audit {name: 'log'}),
    (lamp)-[:MADE_BY {since: 2020}]->(maker), (fan)-[:MADE_BY]->(maker), (lamp)-[:SEEN_WITH]->(fan)"""


def test_labels_become_types_and_properties_values_and_nothing_is_written(tmp_path, neo4j_address, cypher):
    cypher(SHOP)
    last_write = "SHOW DATABASE neo4j YIELD lastCommittedTxn"
    before = cypher(last_write), cypher("MATCH (n) RETURN properties(n)")
    workspace = Workspace(tmp_path)
    options = OwnGraph(alias_property="nicknames", exclude=("Audit", "SEEN_WITH", "secret", "sku"))
    assert sum(workspace.ingest(neo4j_address, own_graph=options).skipped.values()) == 1
    assert {(f.relation_label, f.value_label, f.kind, f.start) for f in workspace.show("Lumo").facts} == {
        ("type", "product", "entity", None),
        ("made by", "Brightco", "entity", "2020"),
        ("price", "1999", "quantity", None),
        ("release year", "2019", "time", None),
        ("launched", "2019-05-24", "time", None),
        ("colour", "red", "text", None),
    }
    assert workspace.graph_counts().entities == 5
    assert (cypher(last_write), cypher("MATCH (n) RETURN properties(n)")) == before
    with pytest.raises(InputError, match="no node has the property 'skew'"):
        workspace.ingest(neo4j_address, own_graph=OwnGraph(id_property="skew"))


def test_ingesting_again_drops_what_was_deleted_there_even_from_the_same_database(tmp_path, neo4j_address, cypher):
    cypher(SHOP)
    workspace, options = Workspace(tmp_path), OwnGraph(id_property="sku")
    first = workspace.ingest(neo4j_address, store=neo4j_address, own_graph=options)
    workspace.edit(add=[("L-1", "sold in", "Farland")])
    cypher("MATCH (n:Product {name: 'Whirl Fan'}) DETACH DELETE n")
    cypher("MATCH (n:Product) SET n.price = 12.5")
    again = workspace.ingest(neo4j_address.replace("bolt", "neo4j"), own_graph=options)
    assert (again.entities, again.added_entities) == (first.entities, -1)
    assert {fact[1:] for fact in facts(workspace) if fact[1] in ("price", "sold in", "SEEN_WITH")} == {
        ("price", "12.5"),
        ("sold in", "Farland"),
    }
    with pytest.raises(InputError, match="no entity"):
        workspace.show("Whirl Fan")
