import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgtoolkit import Document, Link, Workspace
from kgtoolkit.linking import features

DYLAN, DULUTH, PARIS = ("Bob Dylan", "Q392"), ("Duluth", "Q485708"), ("Paris", "Q90")

CASES = {
    "Bob Dylan was born in Duluth.": [DYLAN, DULUTH],
    "Robert Zimmerman left.": [("Robert Zimmerman", "Q392")],
    "bob dylan was born in duluth": [("bob dylan", "Q392"), ("duluth", "Q485708")],
    "BOB DYLAN WAS BORN IN DULUTH": [("BOB DYLAN", "Q392"), ("DULUTH", "Q485708")],
    "He flew to Sao Paulo.": [("Sao Paulo", "Q174")],
    "He flew to Sa\u0303o Paulo.": [("Sa\u0303o Paulo", "Q174")],
    "It rains in St. John’s.": [("St. John’s", "Q2081")],
    "Bob Dylan’s home is Duluth.": [DYLAN, DULUTH],
    "🎸 Bob\nDylan sang.": [("Bob\nDylan", "Q392")],
    "Bob Dylan sang. Dylan left.": [DYLAN, ("Dylan", "Q392")],
    "Bob Allen Dylan sang.": [("Bob Allen Dylan", "Q392")],
    "The World Health Organization (WHO) met. Who knew?": [("World Health Organization", "Q7817"), ("WHO", "Q7817")],
    "Tell us about the U.S. today.": [("U.S.", "Q30")],
    "She writes C++ daily.": [("C++", "Q2407")],
    "The Beatles split, but the Beatles endure.": [("The Beatles", "Q1299"), ("Beatles", "Q1299")],
    "They sailed up the Nile River.": [("Nile River", "Q3392")],
    "They met Canadian Neil Young.": [("Canadian", "Q16"), ("Neil Young", "Q633")],
    "They met President Bob Dylan on Monday, 4 May 2020.": [DYLAN],
    "He is a French singer who speaks French.": [("French", "Q142"), ("French", "Q150")],
    "Two Canadians met a Scottish poet.": [("Canadians", "Q16"), ("Scottish", "Q22")],
    "He is a French-Canadian poet.": [("French", "Q142"), ("Canadian", "Q16")],
    "He is a French former poet.": [("French", "Q142")],
    "She is a Bavarian poet.": [("Bavarian", "Q980")],
    "Lyon is a city in France.": [("Lyon", "Q456"), ("France", "Q142")],
    "Bob Dylan was born in Paris.": [DYLAN, PARIS],
    "He lives in Paris, Texas.": [("Paris, Texas", "Q830149")],
    "Reading is good for you.": [],
    "They like reading, ga and fr, and the states of matter.": [],
    "Orla Dylan sang. Dylan left.": [("Orla Dylan", None), ("Dylan", None)],
    "She joined the Duluth Rowing Society.": [("Duluth Rowing Society", None)],
    "She joined the Bank of Duluth.": [("Bank of Duluth", None)],
    "In France it rains.": [("France", "Q142")],
    "Dylan sang. Bob Dylan left.": [("Dylan", "Q392"), DYLAN],
    "She joined the Paris Rowing Society.": [("Paris Rowing Society", None)],
    "He met Bob. Dylan Orvane did not.": [("Bob", None), ("Dylan Orvane", None)],
    "They met the US Ambassador.": [("US", "Q30")],
    "Lyon 2 Duluth 0": [("Lyon", "Q456"), DULUTH],
    "She joined Orvane Corp. in May.": [("Orvane Corp.", None)],
    "": [],
    "…": [],
}


@pytest.mark.parametrize("text", CASES)
def test_mentions(world, found, text):
    assert found(world, text) == CASES[text]


def test_concepts_add_common_nouns_and_split_a_place_from_its_region(world):
    [mentions] = world.linker.link([Document("1", "A Canadian singer in Paris, Texas.")], concepts=True)
    assert [(m.text, m.entity, m.form) for m in mentions] == [
        ("Canadian", "Q16", "demonym"),
        ("singer", "Q177220", "concept"),
        ("Paris", "Q830149", "name"),
        ("Texas", "Q1439", "name"),
    ]


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        ("He left Lyon, France, in May.", [("Lyon, France", "Q456")]),
        ("He left Paris, Texas, United States.", [("Paris, Texas, United States", "Q830149")]),
        ("He left Lyon, Canada.", [("Lyon", "Q456"), ("Canada", "Q16")]),
        ("He saw Lyon, France and Gabon.", [("Lyon", "Q456"), ("France", "Q142"), ("Gabon", "Q1000")]),
        ("Sir Bob Dylan sang. Mr. Dylan left.", [("Sir Bob Dylan", "Q392"), ("Mr. Dylan", "Q392")]),
        ("They met Major General Bob Dylan.", [("Major General Bob Dylan", "Q392")]),
        ("He lives in Bavaria, France.", [("Bavaria, France", "Q980")]),  # the graph does not say where it lies
        ("They met Vice President Bob Dylan.", [DYLAN]),
        ("He lives in Duluth, Erewhon County.", [("Duluth, Erewhon County", "Q485708")]),
        ("He lives in Lyon, Erewhon, France.", [("Lyon, Erewhon, France", "Q456")]),
        ("He lives in Lyon, Erewhon, Canada.", [("Lyon, Erewhon", "Q456"), ("Canada", "Q16")]),
        ("A man of Duluth, Minn., left.", [("Duluth, Minn.", "Q485708")]),
        ("Born in Duluth, Orvane studied law.", [DULUTH, ("Orvane", None)]),
        ("He left Lyon, France's third city.", [("Lyon", "Q456"), ("France", "Q142")]),
        (
            "He saw Lyon, France, Canada, and Gabon.",
            [("Lyon", "Q456"), ("France", "Q142"), ("Canada", "Q16"), ("Gabon", "Q1000")],
        ),
    ],
)
def test_phrases_hold_a_place_s_regions_and_a_person_s_title(world, found, text, mentions):
    assert found(world, text, phrases=True) == mentions


def test_phrases_hold_a_common_noun_only_if_its_writer_gave_it_a_capital(ingested, found, monkeypatch):
    people = {f"Q{n}": (f"Person {n}", "", [], {"P101": "Q413"}) for n in range(1000, 1050)}
    workspace = ingested(people | {"Q413": ("physics", "natural science", [], {})})
    monkeypatch.setattr(features, "_OPEN_WORLD", 1)  # a small graph's texts may well mean a firm of that name
    assert found(workspace, "She has a degree in Physics.", phrases=True) == [("Physics", "Q413")]
    assert found(workspace, "She has a degree in Physics.") == []
    assert found(workspace, "Physics is hard, but she has a degree in physics.", phrases=True) == []


def test_a_phrase_leaves_a_given_link_as_it_is(world):
    text = "General Bob Dylan lives in Duluth, Erewhon County."
    document = Document("1", text, (Link(0, 7, "Q177220"), Link(35, 49, "Erewhon County")))
    [mentions] = world.linker.link([document], phrases=True)
    assert [mention.text for mention in mentions] == ["General", "Bob Dylan", "Duluth", "Erewhon County"]


def test_a_kind_of_thing_does_not_hide_the_name_in_it(ingested, found):
    canada = ("Canada", "country", [], {"P1549": "Canadian"})
    province = ("Canadian province", "", [], {})
    for typed in ({}, {"P31": "Q2"}):
        workspace = ingested({"Q1": canada, "Q2": province, "Q3": ("Ontario", "", [], typed)})
        assert found(workspace, "It lies in a Canadian province.") == [("Canadian", "Q1")]


def test_a_name_after_a_title_keeps_its_lower_case_parts(ingested, found):
    workspace = ingested({"Q1": ("Orla Ki-vane", "", [], {})})
    assert found(workspace, "They met President Orla Ki-vane.") == [("Orla Ki-vane", "Q1")]
    assert found(workspace, "They met President Orla Ki-vane.", phrases=True) == [("President Orla Ki-vane", "Q1")]


@pytest.mark.parametrize(
    ("label", "written"),
    [
        ("Saint Orwick", "St. Orwick"),
        ("Orwick and Hestry", "Orwick & Hestry"),
        ("United Nations Orwick Council", "U.N. Orwick Council"),
        ("Orwick Schröder", "Orwick Schroeder"),
        ("Orwick Theatre", "Orwick Theater"),
        ("Orwick Division", "Division of Orwick"),
    ],
)
def test_a_name_is_found_in_its_other_spellings(ingested, found, label, written):
    assert found(ingested({"Q1": (label, "", [], {})}), f"They wrote to {written} today.") == [(written, "Q1")]


def test_a_town_s_name_is_its_team_s_in_a_match_report(ingested, found):
    towns = {f"Q{n}": (name, "town in England", [], {}) for n, name in enumerate(["Orwick", "Hestry"], 1)}
    workspace = ingested(towns | {"Q3": ("Orwick F.C.", "football club", [], {})})
    text = "The striker scored a goal for Orwick in the league match. He lives in Hestry."
    assert found(workspace, text) == [("Orwick", "Q3"), ("Hestry", "Q2")]
    assert found(workspace, "He was born in Orwick.") == [("Orwick", "Q1")]


def test_a_phrase_that_is_an_alias_holds_its_country(ingested, found):
    france = ("France", "country in Europe", [], {"P1549": "French"})
    workspace = ingested({"Q1": ("Lyon", "city", ["Lyon, France"], {}), "Q2": france})
    assert found(workspace, "He left Lyon, France.") == [("Lyon", "Q1"), ("France", "Q2")]
    assert found(workspace, "He left Lyon, France.", phrases=True) == [("Lyon, France", "Q1")]


def test_a_well_known_name_s_fragments_and_initials_are_candidates(ingested):
    players = {f"Q{n}": (f"Player {n}", "", [], {"P54": "Q1", "P118": "Q2"}) for n in range(3, 90)}
    names = {"Q1": ("Orwick Tigers", "football team", [], {}), "Q2": ("Hestry Football League", "league", [], {})}
    text = "The Tigers won the HFL, and he scored a goal for Orwick in the cup match."
    [mentions] = ingested(players | names).linker.link([Document("1", text)])
    assert [(mention.text, mention.candidates()[0].entity) for mention in mentions] == [
        ("Tigers", "Q1"),
        ("HFL", "Q2"),
        ("Orwick", "Q1"),
    ]


def test_a_name_may_be_spelt_with_or_without_its_abbreviations(ingested, found):
    workspace = ingested({"Q1": ("Saint Orwick", "town", [], {}), "Q2": ("Hestry League", "league", ["HFL"], {})})
    assert found(workspace, "He left St. Orwick for the H.F.L. then.") == [("St. Orwick", "Q1"), ("H.F.L.", "Q2")]


def test_in_a_large_graph_a_known_name_may_stand_beside_an_unknown_one(ingested, found, monkeypatch):
    monkeypatch.setattr("kgtoolkit.linking.features._OPEN_WORLD", 1)
    people = {f"Q{n}": (f"Bob Hestry{n}", "", [], {"P31": "Q5", "P27": "Q16"}) for n in range(100, 600)}
    workspace = ingested(people | {"Q16": ("Canada", "country", [], {"P1549": "Canadian"})})
    assert found(workspace, "He lost to the Canadian Bob Orvane.") == [("Canadian", "Q16"), ("Bob Orvane", None)]
    assert found(workspace, "He joined the Bank of Canada.") == [("Bank of Canada", None)]


def test_a_name_may_leave_out_its_middle(ingested, found):
    team = ("Orwick national football team", "", [], {})
    workspace = ingested({"Q1": ("Orla Hestry Venn", "", [], {"P31": "Q5"}), "Q2": team})
    text = "Orla Venn plays for the Orwick national team."
    assert found(workspace, text) == [("Orla Venn", "Q1"), ("Orwick national team", "Q2")]


def test_a_wikidata_item_is_a_candidate_for_the_names_that_it_commonly_goes_by(ingested):
    workspace = ingested({"Q19020": ("Academy Awards", "annual awards for films", [], {})})
    [[mention]] = workspace.linker.link([Document("1", "The film won an Oscar.")])
    assert (mention.text, mention.candidates()[0].entity) == ("Oscar", "Q19020")


def test_a_name_may_be_in_the_other_number(ingested, found):
    workspace = ingested({"Q1": ("Orwick Awards", "film awards", [], {})})
    assert found(workspace, "She won an Orwick Award.") == [("Orwick Award", "Q1")]


def test_namesakes_share_the_confidence(ingested):
    twins = {f"Q{n}": ("Springfield", "city", [], {}) for n in (1, 2, 3)} | {"Q4": ("Duluth", "city", [], {})}
    [[doubtful, sure]] = ingested(twins).linker.link([Document("1", "He moved from Springfield to Duluth.")])
    assert doubtful.confidence < 0.4 < 0.9 < sure.confidence
    assert {doubtful.entity, *(rival.entity for rival in doubtful.runners_up)} == {"Q1", "Q2", "Q3"}


def test_a_graph_of_plain_names(tmp_path, found):
    rows = ["X200,made by,Hestry Audio", "Arvo 5 Pro,made by,Hestry Audio", "Arvo,is a,brand", "warfarin,treats,clots"]
    (tmp_path / "graph.csv").write_text("\n".join(["subject,relation,object", *rows]))
    workspace = Workspace(tmp_path / "workspace")
    workspace.ingest(tmp_path / "graph.csv")
    assert found(workspace, "The X200 and the X200 Pro.") == [("X200", "X200"), ("X200 Pro", None)]
    assert found(workspace, "The Arvo 5 Pro beats the Arvo 6.") == [("Arvo 5 Pro", "Arvo 5 Pro"), ("Arvo 6", None)]
    assert found(workspace, "The Arvo 6 Pro is new.") == [("Arvo 6 Pro", None)]
    assert found(workspace, "Hestry Audio grew, and Hestry hired.")[1] == ("Hestry", "Hestry Audio")
    assert found(workspace, "Warfarin is a brand? Take warfarin.") == [
        ("Warfarin", "warfarin"),
        ("warfarin", "warfarin"),
    ]


@pytest.mark.parametrize(
    ("language", "names", "text"),
    [
        ("es", ["Gabriel García Márquez", "Bogotá", "Como"], "Como Gabriel García Márquez, vivió en Bogota."),
        ("de", ["Thomas Mann", "Lübeck", "Die"], "Die Mutter sah den Autor Thomas Mann in Lübeck."),
        ("zh", ["鲁迅", "绍兴", "生"], "鲁迅出生于绍兴。"),
    ],
)
def test_other_languages(ingested, found, language, names, text):
    world = {f"Q{n}": (name, "", [], {"P31": "Q5"} if n == 1 else {}) for n, name in enumerate(names, 1)}
    assert [entity for _, entity in found(ingested(world, language), text) if entity] == ["Q1", "Q2"]


PIECES = [
    "Bob",
    "Dylan",
    "Paris",
    "Texas",
    "French",
    "of",
    "the",
    "U.S.",
    "singer",
    "Mr.",
    "de",
    "and",
    "a",
    "12",
    "東",
    "🎸",
    "\ud800",
]
PIECES += [" "] * 10 + [", ", ". ", "\n", "-", "’s", '"', "\u0301", "(", "C++"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(TEXTS, min_size=1, max_size=4), st.sampled_from([{}, {"concepts": True}, {"phrases": True}]))
def test_mentions_are_ordered_spans_that_do_not_depend_on_the_batch(world, texts, options):
    documents = [Document("1", text) for text in texts]
    for document, mentions in zip(documents, world.linker.link(documents, **options), strict=True):
        assert [mentions] == world.linker.link([document], **options)
        reached = 0
        for mention in mentions:
            assert reached <= mention.start < mention.end
            assert document.text[mention.start : (reached := mention.end)] == mention.text


@pytest.mark.parametrize("texts", [("Lyon, Texas and", "Paris"), ("Bob Dylan and", "Duluth"), ("In 1990", "91 Duluth")])
def test_a_text_that_breaks_off_does_not_run_on_into_the_next(world, texts):
    documents = [Document("1", text) for text in texts]
    assert world.linker.link(documents) == [world.linker.link([document])[0] for document in documents]


@pytest.mark.parametrize(
    ("label", "name", "meant"),
    [
        ("Tim Orvane", "Timothy Alan Orvane", True),
        ("Bill Orvane", "William Alan Orvane", True),
        ("Émile Orvane", "Alan Emilio Orvane", True),
        ("Martin Orvane", "Coretta Alan Orvane", False),
        ("Oscar Orvane", "Coretta Alan Orvane", False),
    ],
)
def test_a_name_at_birth_is_no_candidate_for_a_relative(ingested, label, name, meant):
    workspace = ingested({"Q1": (label, "singer", [], {"P31": "Q5"})})
    text = (
        f"{name} is a singer who has made many records, and who has toured for years with a band of five old friends."
    )
    [[mention]] = workspace.linker.link([Document("1", text)])
    assert [candidate.entity for candidate in mention.candidates()] == ["Q1"] * meant


def test_a_name_with_of_ends_before_a_comma(ingested, found):
    people = {f"Q{n}": (f"Person {n}", "", [], {"P19": "Q1"}) for n in range(100, 120)}
    places = {
        "Q1": ("Orwick", "city", ["Orwick, Hestry"], {}),
        "Q2": ("Hestry", "region", [], {}),
        "Q3": ("Metropolitan City of Orwick", "province", [], {}),
    }
    text = "It lies in the Metropolitan City of Orwick, Hestry."
    assert found(ingested(people | places), text) == [("Metropolitan City of Orwick", "Q3"), ("Hestry", "Q2")]


def test_a_town_that_is_the_subject_is_no_part_of_the_region_before_it(ingested, found):
    people = {f"Q{n}": (f"Person {n}", "", [], {"P19": "Q2"}) for n in range(100, 120)}
    workspace = ingested(people | {"Q1": ("Orwick", "city", [], {}), "Q2": ("Hestry", "state", [], {"P36": "Q1"})})
    text = "In Hestry, Orwick lies on the river."
    assert found(workspace, text, phrases=True) == [("Hestry", "Q2"), ("Orwick", "Q1")]


def test_a_title_after_a_bracket_and_a_comma_keeps_its_first_word(world, found):
    assert found(world, "She was in Orvane (2003), The Hestry (2005).") == [("Orvane", None), ("The Hestry", None)]


def test_a_title_before_an_unknown_name_is_no_common_noun(ingested, found):
    people = {f"Q{n}": (f"Person {n}", "", [], {"P106": "Q1"}) for n in range(100, 150)}
    workspace = ingested(people | {"Q1": ("sheriff", "officer of the law", [], {})})
    [mentions] = workspace.linker.link([Document("1", "He played Sheriff Orla Orvane.")], concepts=True)
    assert mentions[0].text == "Sheriff"
    assert found(workspace, "He played Sheriff Orla Orvane.", phrases=True) == [("Orla Orvane", None)]
