import json

import pytest

from kgtoolkit import Document, Workspace

# id: label, description, aliases, facts
WORLD = {
    "Q5": ("human", "", [], {}),
    "Q515": ("city", "large settlement", [], {}),
    "Q177220": ("singer", "person who sings", [], {}),
    "Q30": ("United States", "country in North America", ["U.S.", "US", "the States"], {"P1549": "American"}),
    "Q16": ("Canada", "country in North America", [], {"P1549": "Canadian"}),
    "Q142": ("France", "country in Europe", ["fr"], {"P1549": "French", "P36": "Q90", "P37": "Q150"}),
    "Q150": ("French", "Romance language", ["French language"], {}),
    "Q1000": ("Gabon", "country in Africa", ["ga"], {"P37": "Q150"}),
    "Q22": ("Scotland", "country of the United Kingdom", [], {}),
    "Q980": ("Bavaria", "state of Germany", [], {}),
    "Q1439": ("Texas", "state of the United States", [], {"P17": "Q30"}),
    "Q90": ("Paris", "capital of France", [], {"P17": "Q142", "P31": "Q515"}),
    "Q830149": ("Paris", "city in Texas", ["Paris, Texas"], {"P131": "Q1439", "P31": "Q515"}),
    "Q485708": ("Duluth", "city in Minnesota", [], {"P17": "Q30", "P31": "Q515"}),
    "Q174": ("São Paulo", "city in Brazil", [], {"P31": "Q515"}),
    "Q2081": ("St. John's", "city in Canada", [], {"P17": "Q16", "P31": "Q515"}),
    "Q161491": ("Reading", "town in England", [], {}),
    "Q494721": ("city of France", "kind of city", ["city in France"], {}),
    "Q456": ("Lyon", "city in France", [], {"P17": "Q142", "P31": "Q494721"}),
    "Q392": ("Bob Dylan", "American singer", ["Robert Zimmerman"], {"P31": "Q5", "P19": "Q485708", "P106": "Q177220"}),
    "Q633": ("Neil Young", "Canadian singer", [], {"P31": "Q5", "P27": "Q16", "P106": "Q177220"}),
    "Q7817": ("World Health Organization", "agency of the United Nations", [], {}),
    "Q1299": ("The Beatles", "English rock band", [], {}),
    "Q3392": ("Nile", "river in Africa", [], {}),
    "Q2407": ("C++", "programming language", [], {}),
    **{f"Q{9000 + n}": (f"Parisian {n}", "", [], {"P19": "Q90", "P1412": "Q150"}) for n in range(40)},
}


def statement(relation, value, language):
    content = {"type": "monolingualtext", "value": {"text": value, "language": language}}
    if value[1:].isdigit():
        content = {"type": "wikibase-entityid", "value": {"entity-type": "item", "id": value}}
    return [{"mainsnak": {"snaktype": "value", "property": relation, "datavalue": content}, "rank": "normal"}]


@pytest.fixture(scope="session")
def ingested(tmp_path_factory):
    """Makes a workspace from entities in the form of `WORLD`, with Wikipedia titles by id."""

    def make(world=WORLD, language="en", titles=()):
        def text(value):
            return {"language": language, "value": value}

        folder = tmp_path_factory.mktemp("linking")
        records = [
            {
                "type": "item",
                "id": entity,
                "labels": {language: text(label)},
                "descriptions": {language: text(description)} if description else {},
                "aliases": {language: [text(alias) for alias in aliases]},
                "claims": {relation: statement(relation, value, language) for relation, value in facts.items()},
                "sitelinks": {"enwiki": {"site": "enwiki", "title": titles[entity]}} if entity in titles else {},
            }
            for entity, (label, description, aliases, facts) in world.items()
        ]
        (folder / "graph.json").write_text("\n".join(map(json.dumps, records)))
        workspace = Workspace(folder / "workspace")
        workspace.ingest(folder / "graph.json", language=language)
        return workspace

    return make


@pytest.fixture(scope="session")
def world(ingested):
    """Shared: do not change it."""
    return ingested(titles={"Q485708": "Duluth, Minnesota"})


@pytest.fixture(scope="session")
def found():
    """The (text, entity) of each mention that a workspace finds in a text."""

    def find(workspace, text, **options):
        [mentions] = workspace.linker.link([Document("1", text)], **options)
        return [(mention.text, mention.entity) for mention in mentions]

    return find
