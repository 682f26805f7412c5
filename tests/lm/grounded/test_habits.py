from kgtoolkit import Document, sample
from kgtoolkit.lm.grounded.habits import observe


def test_a_corpus_that_is_often_wrong_does_not_turn_single_values_into_lists(trained):
    rows = [line.split(",") for line in sample.GRAPH.read_text(encoding="utf-8").splitlines()]
    born = [(person, town) for person, relation, town in rows if relation == "place of birth"]
    texts = [f"{person} was born in {town}." for person, town in born] * 2
    texts += [f"{person} was born in Mombasa." for person, _ in born] * 2
    examiner = trained.detector()._examiner
    examined = list(examiner.examine([Document("", text) for text in texts]))
    relations, wrong = observe(trained.relations(), examined, examiner._checker.comparer)
    (birth,) = [relation for relation in relations if relation.label == "place of birth"]
    assert birth.missed > 0.35 * birth.stated
    assert birth.values == "one"
    assert len(wrong) > len(born)
    assert all("Mombasa" in texts[position] for position in wrong)
