import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from kgtoolkit import Document, InputError, Link, Workspace
from kgtoolkit.linking.arrays import map_arrays
from kgtoolkit.publishing import current


@pytest.fixture
def copy(world, tmp_path):
    return Workspace(shutil.copytree(world.path, tmp_path / "workspace"))


def linked(workspace, text, *links, subject=None):
    [mentions] = workspace.linker.link([Document("1", text, tuple(Link(*link) for link in links), subject)])
    return [(mention.text, mention.entity, mention.form) for mention in mentions]


def test_an_edit_links_at_once_without_a_rebuild(copy, found):
    assert found(copy, "Orla Venn sang.") == [("Orla Venn", None)]
    version = current(copy.names_folder / "index")
    Workspace(copy.path).edit(add=[("Orla Venn", "P19", "Q485708")])
    [(_, entity), duluth] = found(copy, "Orla Venn sang in Duluth.")
    assert copy.show(entity).label == "Orla Venn"
    assert duluth == ("Duluth", "Q485708")
    assert current(copy.names_folder / "index") == version


def test_a_new_label_replaces_the_old(copy, found, tmp_path):
    (tmp_path / "new.json").write_text('{"type":"item","id":"Q485708","labels":{"en":{"value":"Zenith Port"}}}')
    copy.ingest(tmp_path / "new.json")
    assert found(copy, "From Duluth to Zenith Port.") == [("Duluth", None), ("Zenith Port", "Q485708")]


def test_a_lost_index_is_built_again(copy, found):
    shutil.rmtree(copy.names_folder)
    assert found(copy, "In Duluth.") == [("Duluth", "Q485708")]


def test_a_first_load_is_indexed_as_it_is_written_and_as_the_stored_graph_would_be(ingested, monkeypatch):
    monkeypatch.setattr(Workspace, "_graph_changed", lambda _: None)
    workspace = ingested()
    folder = workspace.names_folder / "index"
    version = current(folder)
    drafted = {name: array.tobytes() for name, array in map_arrays(version).items()}
    workspace.linker.refresh()
    assert current(folder) == version
    shutil.rmtree(folder)
    Workspace(workspace.path).linker.refresh()
    assert {name: array.tobytes() for name, array in map_arrays(current(folder)).items()} == drafted


def test_given_links_are_kept(world):
    text = "The bard met Dylan in Paris 🎸."
    assert linked(world, text, (4, 8, "Q392"), (13, 18, "Q404"), (22, 27, "Q830149"), (28, 29, "Q633")) == [
        ("bard", "Q392", "given"),
        ("Dylan", None, "unknown"),
        ("Paris", "Q830149", "given"),
        ("🎸", "Q633", "given"),
    ]
    assert linked(world, "The Beatles sang.", (4, 11, "Q1299")) == [("Beatles", "Q1299", "given")]
    assert linked(world, "Orla sang. Orla left.", (0, 4, "Q392"))[1] == ("Orla", "Q392", "name")
    with pytest.raises(InputError, match="document 1: the link at 4-99"):
        linked(world, text, (4, 99, "Q392"))


@pytest.mark.parametrize(
    ("title", "entity"),
    [
        ("Duluth,_Minnesota", "Q485708"),
        ("bob Dylan#Life", "Q392"),
        ("Paris", "Q90"),
        ("Paris, Texas", "Q830149"),
        ("Nile (river)", "Q3392"),
        ("Nile (band)", None),
        ("Duluth", None),  # its article has another title
    ],
)
def test_a_link_may_name_a_title(world, title, entity):
    assert linked(world, "here", (0, 4, title))[0][1] == entity


def test_the_subject_settles_a_name(ingested):
    workspace = ingested({f"Q{n}": ("Springfield", "city", [], {}) for n in (1, 2)})
    for subject in ("Q1", "Q2"):
        assert linked(workspace, "Springfield is small.", subject=subject)[0][1] == subject


def test_links_teach_aliases_that_outlive_the_index(copy, found):
    corpus = [Document(str(n), f"Zenith City had {n} mills.", (Link(0, 11, "Q485708"),)) for n in range(3)]
    assert found(copy, "He left Zenith City.") == [("Zenith City", None)]
    copy.linker.learn(corpus)
    learnt = copy.linker.link([Document("1", "He left Zenith City.")])
    assert learnt[0][0].entity == "Q485708"
    copy.linker.learn(iter(corpus))
    assert copy.linker.refresh()[1].anchors["count"].tolist() == [3]
    shutil.rmtree(copy.names_folder / "index")
    assert Workspace(copy.path).linker.link([Document("1", "He left Zenith City.")]) == learnt


def test_links_teach_which_namesake_is_meant(ingested, found):
    workspace = ingested({f"Q{n}": ("Springfield", "city", [], {}) for n in (1, 2)})
    workspace.linker.learn([Document("1", f"Springfield {n}", (Link(0, 11, "Q2"),)) for n in range(5)])
    assert found(workspace, "He left Springfield.") == [("Springfield", "Q2")]


def test_text_teaches_which_words_are_common(copy, found):
    assert found(copy, "Glorbing is fun.") == [("Glorbing", None)]
    copy.linker.learn([Document("1", "We went glorbing."), Document("2", "")])
    assert found(copy, "Glorbing is fun.") == []


def test_a_very_long_document_is_linked_in_parts_with_nothing_lost(world, monkeypatch):
    sentence = "Neil Young left Duluth. The bard. He stayed. "
    links = tuple(Link(24 + n * len(sentence), 36 + n * len(sentence), "Q392") for n in range(9))

    def spans():
        [mentions] = world.linker.link([Document("1", sentence * 9, links)])
        return [(mention.start, mention.end, mention.entity) for mention in mentions]

    whole = spans()
    monkeypatch.setattr("kgtoolkit.linking.linker.PART_CHARACTERS", 80)
    assert spans() == whole
    assert len(whole) == 27


def test_popularity_and_types(world):
    paris, texan, city = world.store.keys(["Q90", "Q830149", "Q515"])
    famous, obscure, nothing = world.linker.popularity([paris, texan, -1])
    assert famous > obscure > nothing == 0
    assert world.linker.types([paris, city, -1]).tolist() == [city, -1, -1]


def test_threads_share_a_linker(world):
    documents = [Document(str(n), f"Bob Dylan {chr(0x400 + n)} left Paris.") for n in range(40)]
    linker = Workspace(world.path).linker
    with ThreadPoolExecutor(4) as pool:
        assert [mentions for [mentions] in pool.map(lambda d: linker.link([d]), documents)] == linker.link(documents)


def test_batches_on_two_threads_keep_their_order_and_their_spans(world, monkeypatch):
    documents = [Document(str(n), f"{'then ' * n}the bard left Paris.") for n in range(9)]
    spans = [[(5 * n + 4, 5 * n + 8)] for n in range(9)]
    together = world.linker.link(documents, spans=spans)
    monkeypatch.setattr("kgtoolkit.linking.linker._BATCH_CHARACTERS", 50)
    assert world.linker.link(documents, spans=spans) == together
    assert [[mention.text for mention in mentions] for mentions in together] == [["bard", "Paris"]] * 9


def test_linking_after_an_edit_imports_nothing_heavy(copy):
    copy.edit(add=[("Orla Venn", "P19", "Q485708")])
    script = """
import sys, kgtoolkit
[[mention]] = kgtoolkit.Workspace(sys.argv[1]).linker.link([kgtoolkit.Document("1", "Orla Venn", subject="Paris")])
assert mention.entity and not {"torch", "spacy", "pandas", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, copy.path], check=True)


@pytest.mark.parametrize(("name", "offer"), [("sao paulo", "Q174  São Paulo"), ("Beatles", "Q1299  The Beatles")])
def test_show_offers_what_a_name_may_stand_for(world, name, offer):
    with pytest.raises(InputError, match=f"no entity .*perhaps you mean:\n  {offer}"):
        world.show(name)


@pytest.mark.parametrize("name", ["Erewhon", "?", " ", "\ud800"])
def test_show_offers_nothing_for_a_name_like_no_other(world, name):
    with pytest.raises(InputError, match="no entity with the id or name '.*'$"):
        world.show(name)
