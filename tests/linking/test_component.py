import pickle
from importlib.metadata import entry_points

import pytest
import spacy
from spacy.tokens import DocBin

TEXT = "Bob Dylan met Orla Venn in Duluth."
LINKS = [("Bob Dylan", "Q392"), ("Duluth", "Q485708")]


def links(doc):
    return [(entity.text, entity.kb_id_) for entity in doc.ents]


@pytest.fixture
def pipeline(world):
    def make(language="en", **config):
        nlp = spacy.blank(language)
        nlp.add_pipe("kgtoolkit_linker", config={"workspace": str(world.path), **config})
        return nlp

    return make


def test_the_component_is_found_by_its_entry_point(pipeline):
    assert "kgtoolkit_linker" in entry_points(group="spacy_factories").names
    doc = pipeline()(TEXT)
    assert links(doc) == LINKS
    assert min(doc.spans["kgtoolkit"].attrs["scores"]) > 0.9
    assert links(pipeline()("")) == []


def test_unknown_names_are_added_on_request(pipeline):
    assert links(pipeline("xx", unknown=True)(TEXT))[1] == ("Orla Venn", "NIL")


def test_a_users_entities_are_kept_and_linked(pipeline):
    nlp = pipeline()
    patterns = {"PERSON": "Orla Venn", "ORG": "the World Health Organization", "GPE": "Duluth"}
    ruler = nlp.add_pipe("entity_ruler", first=True)
    ruler.add_patterns([{"label": label, "pattern": text} for label, text in patterns.items()])
    doc = nlp("Orla Venn, of the World Health Organization, saw Duluth Harbour and Paris.")
    assert [(entity.text, entity.label_, entity.kb_id_) for entity in doc.ents] == [
        ("Orla Venn", "PERSON", "NIL"),
        ("the World Health Organization", "ORG", "Q7817"),
        ("Duluth", "GPE", "Q485708"),
        ("Paris", "ENTITY", "Q90"),
    ]


def test_a_users_own_id_stays(pipeline):
    nlp = pipeline()
    doc = nlp.make_doc(TEXT)
    doc.ents = [doc.char_span(0, 9, "PERSON", "mine")]
    assert links(nlp(doc)) == [("Bob Dylan", "mine"), LINKS[1]]


def test_a_mention_inside_a_token_splits_it(pipeline):
    nlp = pipeline()
    text = "Trains run Duluth|Paris|Lyon daily."
    assert len(nlp.make_doc(text)) == 5
    doc = nlp(text)
    assert (doc.text, links(doc)) == (text, [LINKS[1], ("Paris", "Q90"), ("Lyon", "Q456")])
    assert not doc.has_annotation("DEP")


def test_it_follows_a_trained_component(pipeline):
    nlp = pipeline()
    nlp.add_pipe("parser", first=True).add_label("dep")
    nlp.initialize()
    doc = nlp("Trains run Duluth|Paris daily.")
    assert links(doc) == [LINKS[1], ("Paris", "Q90")]
    assert doc.has_annotation("DEP")


def test_pipelines_and_documents_can_be_saved_and_sent_to_processes(pipeline, tmp_path):
    nlp = pipeline()
    [restored] = DocBin().from_bytes(DocBin(docs=[nlp(TEXT)]).to_bytes()).get_docs(nlp.vocab)
    nlp.to_disk(tmp_path)
    assert links(restored) == links(spacy.load(tmp_path)(TEXT)) == LINKS
    assert links(pickle.loads(pickle.dumps(nlp))(TEXT)) == LINKS
    assert [links(doc) for doc in nlp.pipe([TEXT] * 4, n_process=2, batch_size=1)] == [LINKS] * 4
