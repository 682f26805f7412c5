"""Revising what the graph's statistics say of each relation by what held-out text does."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from kgtoolkit.kg.checking.claims import Fit
from kgtoolkit.kg.checking.compare import Comparer
from kgtoolkit.kg.checking.relations import LISTED, Relation
from kgtoolkit.kg.values import Kind
from kgtoolkit.lm.grounded.examiner import Examined
from kgtoolkit.lm.grounded.verdicts import CLEAR, doubt_about, namesakes

MISREAD = 0.05
"""About this share of clear claims on single-valued relations conflict with the graph even in correct text."""
UNEVEN = 2.5
"""A corpus's errors fall on some relations this many times as often as on the average one."""
ENOUGH = 50


def observe(
    relations: list[Relation], documents: Sequence[Sequence[Examined]], comparer: Comparer
) -> tuple[list[Relation], set[int]]:
    """The revised relations and, if the corpus itself is often wrong, the positions of the documents that seem so.

    A list is complete if text seldom states a value outside it, and a single value is not the only one if text often
    states another. A relation that text keeps in the present tense is one that changes.
    """
    sections = [(position, part) for position, parts in enumerate(documents) for part in parts]
    clear = [(n, part, r) for n, part in sections for r in part.readings if r.clarity >= CLEAR and not r.denied]
    comparer.load_claims([claim for _, part, r in clear for claim in (r.claim, *namesakes(part.section, r))])
    held = [reading.claim for _, _, reading in clear if reading.comparison.fit is Fit.HOLDS]
    conflicts = [
        (position, reading.claim)
        for position, part, reading in clear
        if reading.comparison.fit is Fit.DIFFERS and not doubt_about(part.section, reading, part.readings, comparer)
    ]
    claims = held + [claim for _, claim in conflicts]
    stated, past = Counter(c.relation.key for c in claims), Counter(c.relation.key for c in claims if c.past)
    missed = Counter(claim.relation.key for _, claim in conflicts)

    # What text gets wrong of single values measures the corpus's own errors, which say nothing of the lists.
    single = [relation.key for relation in relations if relation.values == "one"]
    tried, errors = (sum(counts[key] for key in single) for counts in (stated, missed))
    wrong = max(errors / tried - MISREAD, 0) if tried >= ENOUGH else 0.0
    classing = {*comparer.view.type_relations, *comparer.view.subclass_relations}
    revised = [
        r if r.key in classing else _revise(r, stated[r.key], missed[r.key], past[r.key], UNEVEN * wrong)
        for r in relations
    ]
    exclusive = {relation.key for relation in revised if relation.exclusive}
    return revised, {n for n, claim in conflicts if wrong > MISREAD and claim.relation.key in exclusive}


def _revise(relation: Relation, stated: int, missed: int, past: int, allowance: float) -> Relation:
    values = relation.values
    if missed >= 4 and missed > (0.35 + allowance) * stated:
        values = "partial"
    short = values == "partial" and relation.several <= LISTED and not relation.symmetric
    if short and stated >= 30 and missed + 3 <= (0.1 + allowance) * stated:
        values = "complete"
    changes = relation.changes or (relation.kind != Kind.TIME and stated >= 8 and past < 0.25 * stated)
    return replace(relation, values=values, changes=changes, stated=stated, missed=missed)
