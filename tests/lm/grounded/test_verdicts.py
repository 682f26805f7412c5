from kgtoolkit.kg.checking.claims import Claim, Comparison, Fit
from kgtoolkit.kg.checking.relations import Relation
from kgtoolkit.kg.values import Kind
from kgtoolkit.lm.grounded.claims import Reading
from kgtoolkit.lm.grounded.verdicts import PARTIAL, UNCLEAR, review

SEAT = Relation(10, "seat", "seat", Kind.ENTITY, 9, "one", reverses=(11,))
SEAT_OF = Relation(11, "seat of", "seat of", Kind.ENTITY, 9, "partial", reverses=(10,))


def conflict(subject, relation, value, clarity=0.99):
    comparison = Comparison(Fit.DIFFERS, (7,), ((subject, relation.key, 7),))
    outcome = ("contradicted", Fit.DIFFERS.value) if relation.exclusive else ("unverified", PARTIAL)
    return Reading(subject, value, Claim(subject, relation, value), clarity, clarity, 0, 0, value, comparison, *outcome)


def test_the_less_clear_the_wording_the_odder_the_name_must_be():
    readings = [conflict(0, SEAT, 1, 0.99), conflict(0, SEAT, 2, 0.5), conflict(0, SEAT, 3, 0.5)]
    review(readings, [0, -9, 0, 5])
    assert [reading.verdict for reading in readings] == ["contradicted", "unverified", "contradicted"]
    assert readings[1].reason == UNCLEAR


def test_a_claim_read_both_ways_is_accused_once_at_the_odder_name():
    for wrong, place in (([3, -5], 0), ([-5, 3], 1)):
        readings = [conflict(0, SEAT, 1), conflict(1, SEAT_OF, 0)]
        review(readings, wrong)
        (accused,) = [reading for reading in readings if reading.verdict == "contradicted"]
        assert accused.place == place
        assert (0, SEAT.key, 7) in accused.comparison.evidence
