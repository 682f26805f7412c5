import pytest

from kgtoolkit.kg.values import Kind
from kgtoolkit.lm.grounded.writing.predicates import predicates_of


def phrasings(label, kind=Kind.ENTITY):
    for way in predicates_of(label, [], kind):
        subject, value = ("V", "S") if way.reverse else ("S", "V")
        rest = way.rest.replace("#", value)
        yield (
            f"the {way.noun} of {subject} is {value}"
            if way.noun
            else f"{subject} {way.verb.present if way.verb else 'is'} {rest}"
        )


@pytest.mark.parametrize(
    ("label", "kind", "wanted"),
    [
        ("made by", Kind.ENTITY, {"S is made by V", "V makes S", "S is manufactured by V", "the maker of S is V"}),
        ("MANUFACTURER", Kind.ENTITY, {"the manufacturer of S is V", "V produces S"}),
        ("manufactures", Kind.ENTITY, {"S manufactures V", "V is made by S"}),
        ("interactsWith", Kind.ENTITY, {"S interacts with V"}),
        ("head_office", Kind.ENTITY, {"the head office of S is V"}),
        ("headquarters", Kind.ENTITY, {"S is based in V"}),
        ("approval year", Kind.TIME, {"S is approved in V", "S is licensed in V"}),
        ("works_for", Kind.ENTITY, {"S works for V", "V employs S"}),
        ("insurer", Kind.ENTITY, {"S is insured by V"}),
        ("completion date", Kind.TIME, {"S is completed in V"}),
        ("weight", Kind.QUANTITY, {"S weighs V"}),
    ],
)
def test_a_relations_name_gives_its_phrasings(label, kind, wanted):
    assert wanted <= set(phrasings(label, kind))


def test_an_id_is_not_a_name():
    assert not predicates_of("http://example.org/p#12", [], Kind.ENTITY)
