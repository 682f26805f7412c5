"""What both stores must do."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from wikidata_samples import WORLD, dump, facts, item

from kgtoolkit import InputError, Workspace
from kgtoolkit.kg.ingest import merge
from kgtoolkit.kg.store import ENTITIES, FACTS
from kgtoolkit.kg.stores import embedded, stored
from kgtoolkit.kg.stores.stored import count


@pytest.fixture(params=["embedded", "neo4j"])
def workspace(request, tmp_path, monkeypatch):
    for module in (stored, embedded, merge):
        monkeypatch.setattr(module, "SEGMENT", 16)
    store = request.getfixturevalue("neo4j_address") if request.param == "neo4j" else None
    workspace = Workspace(tmp_path / "workspace")
    workspace.ingest(dump(tmp_path / "world.json", *WORLD), store=store)
    yield workspace
    entities = pa.concat_tables(map(workspace.store.entity_segment, workspace.store.segments()))
    assert entities["key"].to_pylist() == list(range(workspace.store.size()))
    assert workspace.graph_counts() == count(entities, sum(map(len, workspace.store.scan_facts(["subject"]))))


def table(path, text):
    path.write_text(text)
    return path


def test_look_ups_give_typed_rows_in_order(workspace):
    store = workspace.store
    ada, missing, human, norwick = store.keys(["Q1", "Q999", "Q5", "Q10"])
    assert missing == -1
    entities = store.entities([norwick, ada, -1, ada, 10**6])
    assert entities.schema == ENTITIES
    assert entities.select(["id", "aliases", "title", "sitelinks"]).to_pylist() == [
        {"id": "Q1", "aliases": ["A. Quill"], "title": "Ada Quill", "sitelinks": 3},
        {"id": "Q10", "aliases": [], "title": "Norwick", "sitelinks": 2},
    ]
    assert [(f.relation, f.value, f.rank, f.start, f.end) for f in workspace.show("Q1").facts] == [
        ("P19", "Q10", "normal", None, None),
        ("P26", "Q3", "preferred", None, None),
        ("P26", "Q2", "normal", "1965", "1977-06-29"),
        ("P31", "Q5", "normal", None, None),
        ("P569", "1941-05-24", "normal", None, None),
        ("P2048", "1.71 Q60", "normal", None, None),
    ]
    assert store.facts([]).schema == store.facts([ada]).schema == store.facts_to([], 1).schema == FACTS
    assert store.facts_to([human], 2)["subject"].to_pylist() == store.keys(["Q1", "Q2"]).tolist()
    assert pa.Table.from_batches(store.scan_facts()) == store.facts(range(store.size()))
    with ThreadPoolExecutor(4) as threads:
        sizes = threads.map(lambda key: store.refresh() and len(store.facts([key])), range(store.size()))
        assert sum(sizes) == workspace.graph_counts().facts


def test_ingesting_again_changes_nothing_and_a_newer_record_replaces_the_older(workspace, tmp_path):
    revision = workspace.store.refresh()
    assert workspace.ingest(tmp_path / "world.json").added_facts == 0
    older = workspace.ingest(dump(tmp_path / "older.json", item("Q1", "Old", revision=4, P19="Q99")))
    assert sum(older.skipped.values()) == 1
    assert workspace.store.refresh() == revision

    workspace.ingest(table(tmp_path / "more.tsv", "Q1\tP31\tQ5\nQ1\tP19\tQ14\nQ1\talias\tThe Quill\n"))
    key = workspace.resolve("Q1")
    newer = item("Q1", "Ada Reed", revision=7, P19="Q12"), item("Q1", "Ada Between", revision=6, P19="Q11")
    workspace.ingest(dump(tmp_path / "newer.json", *newer))
    ada = workspace.show("Q1")
    assert (ada.label, ada.aliases) == ("Ada Reed", ["The Quill"])
    assert {(f.value, f.source) for f in ada.facts} == {("Q12", "wikidata"), ("Q14", "triples"), ("Q5", "triples")}
    assert workspace.store.changed_since(revision).tolist() == [key] == [workspace.resolve("Ada Reed")]
    assert workspace.store.changed_since("another graph's") is None


def test_edits_reach_other_readers_and_survive_every_ingest(workspace, tmp_path):
    reader = Workspace(workspace.path)
    before = facts(reader)
    workspace.edit(add=[("Ada Quill", "born in", "New Town")], remove=[("Ada Quill", "place of birth", "Norwick")])
    workspace.ingest(dump(tmp_path / "newer.json", {**WORLD[7], "lastrevid": 9}))
    assert facts(reader) == before
    reader.store.refresh()
    assert facts(reader) ^ before == {("Q1", "P19", "Q10"), ("Q1", "P19", "New Town")}
    workspace.edit(add=[("Q1", "P19", "Q10")], remove=[("Q1", "P19", "New Town")])
    assert facts(workspace) == before


def test_a_redirect_moves_facts_ids_and_removals_to_its_target(workspace, tmp_path):
    workspace.edit(add=[("Q13", "P31", "Q7")], remove=[("Q1", "P19", "Q10")])
    workspace.ingest(dump(tmp_path / "merged.json", {**item("Q30", "Norwick"), "redirects": {"from": "Q13"}}))
    assert workspace.show("Q13").id == "Q30"
    assert {fact for fact in facts(workspace) if {"Q13", "Q30"} & set(fact)} == {
        ("Q2", "P19", "Q30"),
        ("Q30", "P31", "Q7"),
    }
    workspace.ingest(dump(tmp_path / "again.json", {**item("Q30", "Norwick"), "redirects": {"from": "Q10"}}))
    workspace.ingest(tmp_path / "world.json")
    assert {fact for fact in facts(workspace) if fact[1] == "P19"} == {("Q2", "P19", "Q30")}


def test_names_resolve_in_any_case_and_an_ambiguous_one_lists_its_candidates(workspace):
    assert workspace.show("a. quill").id == workspace.show("q1").id == "Q1"
    with pytest.raises(InputError, match=r"names 2 entities.*\n +Q10 .*\n +Q13"):
        workspace.show("Norwick")
    with pytest.raises(InputError, match="no entity"):
        workspace.resolve("place of birth")


def test_names_stay_text(workspace, tmp_path):
    odd = "x`]->() DETACH DELETE a // $key 'é\""
    workspace.edit(add=[(odd, odd + " of", odd + "!")])
    assert [(fact.relation, fact.value) for fact in workspace.show(odd).facts] == [(odd + " of", odd + "!")]
