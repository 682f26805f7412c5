import pytest
from neo4j_server import Server, free_port
from wikidata_samples import WORLD, dump, facts, item

from kgtoolkit import InputError, KgtoolkitError, NotReadyError, Workspace
from kgtoolkit.kg.stores import neo4j_writer


def rows(workspace):
    store = workspace.store
    store.refresh()
    return store.entity_segment(0).to_pylist(), store.fact_segment(0).to_pylist(), store.manifest.counts


@pytest.fixture
def world(tmp_path):
    return dump(tmp_path / "world.json", *WORLD)


@pytest.fixture
def local(tmp_path, world):
    workspace = Workspace(tmp_path / "local")
    workspace.ingest(world)
    return workspace


@pytest.mark.parametrize("dynamic_types", [True, False])
def test_the_graph_looks_natural_and_other_data_is_left_alone(
    tmp_path, neo4j_address, cypher, monkeypatch, dynamic_types
):
    monkeypatch.setattr(neo4j_writer.Writer, "_takes_dynamic_types", dynamic_types)
    cypher("CREATE (:Entity {id: 'Q1', key: 7, name: 'mine'})-[:KNOWS]->(:Person)")
    workspace = Workspace(tmp_path / "workspace")
    workspace.ingest(dump(tmp_path / "items.json", *WORLD[7:]), store=neo4j_address)
    workspace.ingest(dump(tmp_path / "properties.json", *WORLD[:7]))
    query = (
        "MATCH ({name: 'Ada Quill'})-[r:PLACE_OF_BIRTH|DATE_OF_BIRTH|P19]->(b) RETURN type(r), b.name ORDER BY b.name"
    )
    assert cypher(query) == [["DATE_OF_BIRTH", "1941-05-24"], ["PLACE_OF_BIRTH", "Norwick"]]
    cypher("MATCH (a:KgEntity {id: 'Q1'}), (b:Person) CREATE (a)-[:LIKES]->(b)")
    workspace.ingest(dump(tmp_path / "newer.json", item("Q1", "Ada Quill", revision=9)))
    assert workspace.show("Q1").facts == []
    assert cypher("MATCH (a)-[r]->(:Person) RETURN a.name ORDER BY a.name") == [["Ada Quill"], ["mine"]]
    assert cypher("MATCH (n:KgValue) RETURN count(n)") == [[0]]


def test_a_graph_is_copied_there_and_back_and_never_over_another(local, tmp_path, neo4j_address, world):
    expected = rows(local)
    local.ingest(store=neo4j_address)
    assert (local.store_address(), rows(local)) == (neo4j_address, expected)
    local.edit(add=[("Q20", "P131", "Q12")])
    expected = rows(local)
    local.ingest(store="embedded")
    assert rows(local) == expected
    local.edit(remove=[("Q20", "P131", "Q12")])
    local.ingest(store=neo4j_address)
    assert ("Q20", "P131", "Q12") not in facts(local)

    other = Workspace(tmp_path / "other")
    other.edit(add=[("A", "likes", "B")])
    with pytest.raises(InputError, match="already holds another graph"):
        other.ingest(store=neo4j_address)
    other.ingest(store=f"{neo4j_address}?graph=other")
    sharer = Workspace(tmp_path / "sharer")
    sharer.ingest(store=neo4j_address)
    assert (facts(other), rows(sharer)) == ({("A", "likes", "B")}, rows(local))


def test_a_wrong_login_or_address_is_explained_and_not_remembered(local, neo4j_address, monkeypatch):
    with pytest.raises(KgtoolkitError, match="does not answer"):
        local.ingest(store=f"bolt://127.0.0.1:{free_port()}")
    with pytest.raises(InputError, match="takes no login"):
        local.ingest(store=neo4j_address.replace("//", "//neo4j:secret@"))
    monkeypatch.setenv("NEO4J_PASSWORD", "not this one")
    with pytest.raises(InputError, match="refused the login"):
        local.ingest(store=neo4j_address)
    assert local.store_address() == "embedded"


def interrupt(monkeypatch, commits, action):
    """Writes in small transactions, and acts before the one after so many that write the graph."""
    commit, seen = neo4j_writer.Writer._commit, []

    def counted(self, *queries):
        if any(query.rows for query in queries):
            seen.append(queries)
            if len(seen) == commits + 1:
                action()
        return commit(self, *queries)

    monkeypatch.setattr(neo4j_writer, "ROWS", 8)
    monkeypatch.setattr(neo4j_writer.Writer, "_commit", counted)


def press_ctrl_c():
    raise KeyboardInterrupt


@pytest.mark.parametrize("commits", [1, 3])
def test_a_rerun_completes_an_interrupted_update(local, tmp_path, neo4j_address, world, monkeypatch, commits):
    newer = dump(tmp_path / "newer.json", *(item(f"Q{n}", f"N{n}", revision=9, P19=f"Q{n + 30}") for n in range(1, 12)))
    workspace = Workspace(tmp_path / "workspace")
    workspace.ingest(world, store=neo4j_address)
    interrupt(monkeypatch, commits, press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        workspace.ingest(newer)
    assert workspace.show("Q1").facts
    workspace.ingest(newer)
    local.ingest(newer)
    assert rows(workspace) == rows(local)


def test_a_node_deleted_in_mid_write_is_an_error_and_shifts_no_fact(
    local, tmp_path, neo4j_address, world, cypher, monkeypatch
):
    interrupt(monkeypatch, 3, lambda: cypher("MATCH (n:KgEntity {id: 'Q2'}) DELETE n"))
    with pytest.raises(KgtoolkitError, match="is missing"):
        Workspace(tmp_path / "workspace").ingest(world, store=neo4j_address)
    query = "MATCH (a)-[r]->(b:KgEntity), (p:KgEntity {key: r.relation}) RETURN a.id, p.id, b.id"
    assert set() < set(map(tuple, cypher(query))) < facts(local)


def test_a_rerun_completes_a_first_load_that_a_restart_cut_short(
    local, tmp_path, neo4j_server, neo4j_address, world, monkeypatch
):
    interrupt(monkeypatch, 4, lambda: neo4j_server.stop(kill=True))
    workspace = Workspace(tmp_path / "workspace")
    try:
        with pytest.raises(KgtoolkitError, match="does not answer"):
            workspace.ingest(world, store=neo4j_address)
    finally:
        neo4j_server.start()
    with pytest.raises(NotReadyError, match="has not finished"):
        workspace.show("Q1")
    workspace.ingest(world)
    assert rows(workspace) == rows(local)


def test_neo4j_admin_imports_the_same_graph(local, tmp_path, neo4j_server, monkeypatch):
    local.edit(add=[("Q1", "alias", 'a "b";\nc\\'), ("Q1", "description", "two\nlines, é")])
    expected = rows(local)
    local.export(tmp_path / "files", neo4j_admin=True)
    server = Server(tmp_path / "server", quick=True)
    server.admin("database", "import", "full", "@import.args", cwd=tmp_path / "files")
    monkeypatch.setenv("NEO4J_PASSWORD", server.password)
    with server:
        imported = Workspace(tmp_path / "imported")
        imported.ingest(store=server.address)
        assert rows(imported) == expected
        server.stop(kill=True)
