"""Learning how each relation behaves, from the graph's statistics and constraints."""

import re
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from msgspec import Struct
from msgspec.structs import replace

from kgtoolkit.kg.checking.relations import LISTED, Relation
from kgtoolkit.kg.checking.view import GraphView, Value
from kgtoolkit.kg.ingest.staging import connect
from kgtoolkit.kg.store import FACTS
from kgtoolkit.kg.values import Kind

MOST_RELATIONS = 600
SAMPLE = 2000
COMMON_CLASSES = 1500

# A small graph has too few facts to show that "located in" is containment, and no graph shows that "based in" names
# a place until some subject has a region as its value. The relation's own name settles those cases.
_WITHIN = re.compile(
    r"(is )?((located|situated|lies|contained) )?(in|within|inside)|(is )?part of"
    r"|(in )?(country|continent|region|state|province)|broader"
)
_AT_PLACE = re.compile(r".*\b(in|place|location|headquarters|birthplace|hometown)\b.*|town|city")

_TABLES = f"""
CREATE TABLE f AS SELECT subject::INT s, relation::INT r, object::INT o, kind, literal,
    "end" IS NOT NULL OR "at" IS NOT NULL AS dated FROM scanned WHERE kind <> {Kind.TEXT};
CREATE TABLE edge AS SELECT DISTINCT s, r, o FROM f WHERE o >= 0 AND o <> s;
CREATE TABLE held AS SELECT s, r, count(DISTINCT coalesce(literal, o::TEXT)) FILTER (NOT dated) n FROM f GROUP BY ALL;
CREATE TABLE described AS SELECT s, count(*) n FROM held GROUP BY s;
CREATE TABLE cited AS SELECT o, count(*) n FROM edge GROUP BY o;
CREATE TABLE sample AS SELECT s.s, r, s.o, s.literal FROM (
    SELECT r, unnest(min_by({{s: s, o: o, literal: literal}}, hash(s, o, literal), {SAMPLE})) s FROM f GROUP BY r);
"""
_CLASSES = """
CREATE TABLE member AS
WITH typed AS (SELECT s, o FROM edge WHERE list_contains($types, r))
SELECT s e, o AS class FROM typed
UNION ALL SELECT s, -(2 * r + 1) FROM held ANTI JOIN typed USING (s)
UNION ALL SELECT o, -(2 * arg_min(r, (s, r)) + 2) FROM edge ANTI JOIN held ON held.s = edge.o GROUP BY o
"""
_COUNTS = """
SELECT r, mode(kind), count(*), avg(dated::INT), count(*) / count(DISTINCT o),
    coalesce(median(try_cast(literal AS BIGINT)), 0) FROM f GROUP BY r ORDER BY count(*) DESC, r
"""
_SEVERAL = """
SELECT r, count(*), avg(several), avg(several) FILTER (place <= greatest(20, subjects / 10)) FROM (
    SELECT r, (held.n > 1)::INT several, count(*) OVER (PARTITION BY r) subjects,
        row_number() OVER (PARTITION BY r ORDER BY described.n DESC, hash(s)) place FROM held JOIN described USING (s))
GROUP BY r
"""
_UPWARD = """
SELECT x.r, avg((above.n > coalesce(below.n, 0))::INT), avg((held.s IS NOT NULL)::INT) FROM sample x
JOIN cited above ON above.o = x.o LEFT JOIN cited below ON below.o = x.s LEFT JOIN held ON held.s = x.o AND held.r = x.r
WHERE x.s <> x.o GROUP BY x.r
"""
# For x.r(s, o) and each relation that o has (or both have): how often it leads back to s, or to a value of s.
_REVERSED = """
SELECT x.r, held.r, count(edge.s), count(*) FROM sample x JOIN held ON held.s = x.o
LEFT JOIN edge ON edge.s = x.o AND edge.r = held.r AND edge.o = x.s WHERE x.s <> x.o GROUP BY ALL ORDER BY ALL
"""
_INHERITED = """
WITH x AS (SELECT DISTINCT s, r, o FROM sample WHERE s <> o AND list_contains($upward, r)),
both_have AS (SELECT x.r, a.r other, count(*) n FROM x
    JOIN held a ON a.s = x.s JOIN held b ON b.s = x.o AND b.r = a.r GROUP BY ALL),
agree AS (SELECT x.r, a.r other, count(DISTINCT (x.s, x.o)) n FROM x JOIN f a ON a.s = x.s
    JOIN f b ON b.s = x.o AND b.r = a.r AND b.o = a.o WHERE a.o >= 0 GROUP BY ALL)
SELECT r, other FROM agree JOIN both_have USING (r, other) WHERE agree.n >= 15 AND agree.n >= 0.9 * both_have.n
"""
_NESTED = """
WITH within AS (SELECT s, o FROM edge WHERE list_contains($within, r))
SELECT r, avg((o IN (SELECT s FROM within))::INT), avg((o IN (SELECT o FROM within))::INT) FROM sample GROUP BY r
"""
_REGIONS = """
WITH value AS (SELECT DISTINCT r, o FROM edge WHERE list_contains($chains, r)),
region AS (SELECT DISTINCT value.r, edge.o FROM value JOIN edge ON edge.s = value.o
    WHERE list_contains($within, edge.r)),
size AS (SELECT class, count(*) n FROM member SEMI JOIN cited ON cited.o = e GROUP BY class)
SELECT r, class, count(*), any_value(n)
FROM region JOIN member ON e = o JOIN size USING (class) GROUP BY ALL
"""
_COVERAGE = f"""
WITH size AS (SELECT class, count(*) n FROM member GROUP BY class ORDER BY n DESC, class LIMIT {COMMON_CLASSES})
SELECT class, r, count(held.s) / any_value(size.n) FROM size JOIN member USING (class) LEFT JOIN held ON held.s = e
GROUP BY ALL ORDER BY any_value(size.n) DESC, class, r
"""


class Survey(Struct, frozen=True):
    relations: list[Relation]
    """Those with entities, dates or numbers as values, commonest first."""
    examples: dict[int, list[tuple[int, Value]]]
    """A sample of each relation's subjects and values."""
    coverage: dict[int, dict[int, float]]
    """For the commonest classes, the share of their members that have each relation."""


def survey(view: GraphView) -> Survey:
    columns = ["subject", "relation", "kind", "object", "literal", "end", "at"]
    scanned = pa.RecordBatchReader.from_batches(pa.schema(map(FACTS.field, columns)), view.store.scan_facts(columns))
    with TemporaryDirectory() as scratch, connect(Path(scratch), reorders=True) as database:

        def rows(query: str, **parameters: list[int]) -> list[tuple[Any, ...]]:
            return database.execute(query, parameters).fetchall()

        database.register("scanned", scanned)
        database.execute(_TABLES)
        rows(_CLASSES, types=view.type_relations)
        relations = _count(view, rows)
        relations = _nest(view, relations, rows)
        examples: dict[int, list[tuple[int, Value]]] = defaultdict(list)
        for subject, relation, entity, literal in rows("SELECT * FROM sample ORDER BY ALL"):
            examples[relation].append((subject, entity if literal is None else literal))
        coverage: dict[int, dict[int, float]] = defaultdict(dict)
        for class_, relation, share in rows(_COVERAGE):
            coverage[class_][relation] = share
    return Survey(relations, dict(examples), dict(coverage))


def _count(view: GraphView, rows: Any) -> list[Relation]:
    vocabulary = view.vocabulary
    constraints, unstated = view.known(vocabulary.constraint), view.known(vocabulary.constraint + vocabulary.demonym)
    single, two_way = set(view.known(vocabulary.single_value)), set(view.known(vocabulary.symmetric))
    open_ended = view.known(vocabulary.type + vocabulary.subclass)
    counts = [row for row in rows(_COUNTS) if row[0] not in unstated][:MOST_RELATIONS]
    view.load(row[0] for row in counts)
    several = {relation: rest for relation, *rest in rows(_SEVERAL)}
    sampled = {row[0]: min(row[2], SAMPLE) for row in counts}
    returns = {
        (a, b): hits / tries for a, b, hits, tries in rows(_REVERSED) if hits >= max(2, 0.15 * sampled.get(a, 0))
    }
    reverses = defaultdict(list)
    for (source, target), share in returns.items():
        if share >= (0.3 if source == target else 0.8) and returns.get((target, source), 0) >= 0.3:
            reverses[target].append(source)
    relations = []
    for key, kind, facts, dated, breadth, median in counts:
        rules = {value for _, value in view.steps(key, constraints)}
        subjects, overall, described = several[key]
        symmetric = key in reverses[key] or bool(rules & two_way)
        # A sparse graph gives most subjects one school or spouse. Its best-described subjects show the difference.
        one = subjects >= 4 and (described <= 0.05 or (overall <= 0.035 and described <= 0.11)) and not symmetric
        relations.append(
            Relation(
                key,
                view[key].id,
                view[key].label,
                Kind(kind),
                facts,
                "one" if (one and key not in open_ended) or rules & single else "partial",
                described,
                breadth,
                symmetric,
                changes=kind != Kind.TIME and (dated > 0.1 or (kind == Kind.QUANTITY and median > 2200)),
                reverses=tuple(sorted({*reverses[key], *[key] * symmetric})),
            )
        )
    return relations


def _nest(view: GraphView, relations: list[Relation], rows: Any) -> list[Relation]:
    """Containment points to better-cited entities, and hands its values down: a town has its county's country."""
    plain = {r.key: r for r in relations if r.kind == Kind.ENTITY and not r.symmetric}
    for key in view.known(view.vocabulary.type + view.vocabulary.subclass):
        plain.pop(key, None)
    shapes = {key: (upward, repeats) for key, upward, repeats in rows(_UPWARD) if key in plain and upward >= 0.85}
    inherited = [(key, other) for key, other in rows(_INHERITED, upward=list(shapes)) if other in shapes]
    within = {key for key, other in inherited if shapes[key][1] >= 0.5 and plain[key].several <= 0.25}
    within |= {other for key, other in inherited if key in within and plain[other].several <= 0.15}
    within |= {key for key, relation in plain.items() if _WITHIN.fullmatch(relation.label.lower())}

    chains = set(within)
    for key, placed, containing in rows(_NESTED, within=list(within)):
        named = key in plain and _AT_PLACE.fullmatch(plain[key].label.lower())
        if key in plain and placed >= 0.3 and (named or (containing >= 0.5 and plain[key].breadth >= 1.5)):
            chains.add(key)
    regions: dict[int, dict[int, tuple[int, int]]] = defaultdict(dict)
    for key, class_, containing, members in sorted(rows(_REGIONS, chains=list(chains), within=list(within))):
        regions[key][class_] = containing, members
    # A place lies in few others of a kind, so a short list of them is taken as complete until text shows otherwise.
    listed = {key for key in within if plain[key].values == "partial" and plain[key].several <= LISTED}
    relations = [replace(r, values="complete") if r.key in listed else r for r in relations]
    relations = [replace(r, changes=True) if r.key in within else r for r in relations]  # borders move
    return [replace(r, contains=r.key in within, chains=r.key in chains, regions=regions[r.key]) for r in relations]
