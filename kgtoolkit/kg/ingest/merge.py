"""Works out how staged parts change a stored graph. Both stores apply the same changes."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
from msgspec import structs

from kgtoolkit.kg.arrays import distinct, find, from_numpy, to_numpy
from kgtoolkit.kg.ingest.facts import Spool, combined, ordered
from kgtoolkit.kg.ingest.names import combine_names
from kgtoolkit.kg.ingest.parts import Parts
from kgtoolkit.kg.ingest.staging import connect, fill, threads
from kgtoolkit.kg.store import Keys
from kgtoolkit.kg.stores.draft import Draft
from kgtoolkit.kg.stores.manifest import GUESS, MAX_LISTED, WIKIDATA, Counts, Manifest, Triple
from kgtoolkit.kg.stores.stored import (
    GONE,
    SEGMENT,
    STORED_ENTITIES,
    STORED_FACTS,
    Change,
    StoredGraph,
    count,
)
from kgtoolkit.progress import track

_ALL = 1 << 40
_ID_ROWS = 1 << 20
"""So many ids take little memory."""
_PARTS_AT_ONCE = 16
_KEYED = ("subject", "relation", "object")
_FACT_COLUMNS = ", ".join(f'"{name}"' for name in STORED_FACTS.names)


@dataclass(frozen=True)
class Update:
    parts: Parts
    language: str
    removed: Sequence[Triple]
    exhaustive: Sequence[str] = ()
    """Sources that were read in full: what they no longer say is dropped."""


def merge(store: StoredGraph, update: Update, scratch: Path, drafted: Callable[[Draft], object] | None = None) -> int:
    """Publishes the update, unless it changes nothing. Returns how many records lost to a newer one.

    `drafted` gets a first load before it is published, if the store has all of it at hand.
    """
    before = store.manifest
    with connect(scratch) as db, ThreadPoolExecutor(threads() + 1) as pool:
        work = _Merge(db, pool, store, update, Spool(scratch, SEGMENT))
        held = store.write(work.changes())
    after = structs.replace(work.manifest, size=work.size, counts=before.counts + work.difference)
    if after.size and (work.changed != [] or after != before or before.unfinished):
        after = after.revised(None if before.unfinished or not before.revision else work.changed)
        if drafted and not before.size and len(held) * SEGMENT >= after.size:
            drafted(Draft(after, held))
        store.publish(after)
    return work.outdated


def _records(number: int, rows: pa.Table) -> Keys:
    """The records of a part's rows, numbered across all parts."""
    records = to_numpy(rows["record"]).astype(np.int64)
    return np.where(records < 0, records, (number << 32) + records)


class _Merge:
    def __init__(
        self, db: duckdb.DuckDBPyConnection, threads: Executor, store: StoredGraph, update: Update, spool: Spool
    ) -> None:
        self._db, self._store, self._parts = db, store, update.parts
        self._threads, self._new_facts = threads, spool
        self.size = store.size()
        self.difference = Counts()
        self.changed: list[int] | None = []
        fill(db, "names", self._each_part(self._names))
        sources = sorted({source for part in update.parts for source in part.note.sources})
        manifest = store.manifest.with_sources([*update.exhaustive, *sources])
        self.manifest: Manifest = structs.replace(manifest, language=update.language, removed=tuple(update.removed))
        self._exhaustive = sum(map(manifest.bit, set(update.exhaustive)))
        self._load("bits", source=list(manifest.sources), bit=[manifest.bit(each) for each in manifest.sources])
        self._outdated = self._drop_outdated_records()
        self.outdated = len(self._outdated)
        self._ids_before = np.cumsum([0, *(part.note.ids for part in update.parts)])
        """For each part, and for the end: how many ids the parts before it list."""
        fill(db, "mentions", self._each_part(self._mentions))
        self._assign_keys()
        moved = self._follow_redirects()
        self._key_the_names()
        self._key_the_facts()
        self._carry_over(moved)
        self._key_removals()

    def _load(self, name: str, **columns: object) -> None:
        self._db.register(name, pa.table(columns))

    def _fetch(self, query: str) -> pa.Table:
        return self._db.sql(query).to_arrow_table()

    def _batches(self, query: str) -> Iterator[pa.RecordBatch]:
        with self._db.cursor() as cursor:
            yield from cursor.sql(query).to_arrow_reader(_ID_ROWS)

    def _each_part(self, work: Callable[[int], pa.Table]) -> Iterator[pa.Table]:
        """Works on a few parts at once."""
        numbers = range(len(self._parts))
        for first in numbers[::_PARTS_AT_ONCE]:
            yield from self._threads.map(work, numbers[first : first + _PARTS_AT_ONCE])

    def _names(self, number: int) -> pa.Table:
        """`record` and `position` number rows across all parts."""
        names = self._parts[number].table("names")
        records, positions = map(from_numpy, (_records(number, names), (number << 32) + np.arange(len(names))))
        return names.drop_columns("record").append_column("record", records).append_column("position", positions)

    def _drop_outdated_records(self) -> Keys:
        """Of a Wikidata entity's records, the one of the highest version counts, and else the last one read."""
        self._db.execute("""
            CREATE TABLE outdated AS
            WITH records AS (SELECT id, source, version, record FROM names WHERE record >= 0),
                repeated AS (SELECT id, source FROM records GROUP BY ALL HAVING count(*) > 1)
            SELECT record FROM records SEMI JOIN repeated USING (id, source)
            QUALIFY row_number() OVER (PARTITION BY id, source ORDER BY version DESC, record DESC) > 1
            UNION SELECT record FROM records
            WHERE source = 'wikidata' AND id IN (SELECT id FROM names WHERE redirect <> id)""")
        query = f"SELECT id, version, record FROM names WHERE record >= 0 AND source = '{WIKIDATA}' AND {self.size} > 0"
        for records in self._batches(query):
            keys = self._store.find(records["id"].to_pylist())
            self._db.register("records", records.append_column("key", pa.array(keys)))
            self._db.register("stored", self._store.stored_entities(np.unique(keys[keys >= 0])))
            self._db.execute("""
                INSERT INTO outdated SELECT record FROM records JOIN stored USING (key)
                WHERE records.version BETWEEN 1 AND stored.version - 1 OR home NOT IN (key, -1)""")
        self._db.execute("CREATE VIEW current_names AS FROM names ANTI JOIN outdated USING (record)")
        return to_numpy(self._fetch("SELECT DISTINCT record FROM outdated ORDER BY 1")["record"])

    def _has_outdated(self, number: int) -> bool:
        first, last = self._outdated.searchsorted([number << 32, (number + 1) << 32])
        return first < last

    def _current_facts(self, number: int) -> pa.Table:
        facts = self._parts[number].table("facts")
        if self._has_outdated(number):
            return facts.filter(from_numpy(find(self._outdated, _records(number, facts)) < 0))
        return facts

    def _mentions(self, number: int) -> pa.Table:
        """The ids that current facts use. `place` numbers them across all parts."""
        places = np.arange(*self._ids_before[number : number + 2])
        ids = self._parts[number].table("ids").append_column("place", from_numpy(places))
        if self._has_outdated(number):
            facts = self._current_facts(number)
            used = np.unique([to_numpy(facts[name]) for name in _KEYED])
            return ids.take(from_numpy(used[used >= 0]))
        return ids

    def _assign_keys(self) -> None:
        self._db.execute("""
            CREATE TABLE mentioned AS SELECT id, bool_or(is_relation) AS is_relation FROM (
                SELECT id, is_relation FROM current_names
                UNION ALL SELECT redirect, false FROM current_names WHERE redirect IS NOT NULL
                UNION ALL SELECT id, is_relation FROM mentions
            ) GROUP BY id ORDER BY is_relation DESC, strlen(id), id;
            CREATE TABLE ids (id VARCHAR, is_relation BOOLEAN, key INTEGER, home INTEGER)""")
        for ids in self._batches("FROM mentioned"):
            keys = self._store.find(ids["id"].to_pylist()) if self._store.size() else np.full(len(ids), -1)
            homes = self._store.homes(keys)
            new = keys < 0
            keys[new] = np.arange(self.size, self.size + new.sum())
            self.size += int(new.sum())
            homes = np.where(homes == GONE, keys, homes)
            self._load("keyed", id=ids["id"], is_relation=ids["is_relation"], key=keys, home=homes)
            self._db.execute("INSERT INTO ids FROM keyed")
        self._db.execute("DROP TABLE mentioned")

    def _follow_redirects(self) -> Keys:
        """Fills the table `moved`, and returns its keys."""
        homes: dict[int, int] = {}

        def end(key: int) -> int:
            while key in homes:
                key = homes[key]
            return key

        for key, home, target in self._db.sql("""
            SELECT old.key, old.home, new.home FROM ids new JOIN (
                FROM ids JOIN (SELECT id, redirect FROM current_names WHERE redirect IS NOT NULL) USING (id)
            ) old ON new.id = redirect ORDER BY old.key, new.key""").fetchall():
            if home != key:
                homes[key] = home
            elif end(target) != key:
                homes.setdefault(key, target)
        keys = np.array(sorted(homes), np.int64)
        self._load("moved", key=keys, home=np.array([end(key) for key in keys.tolist()], np.int64))
        self._db.execute("UPDATE ids SET home = moved.home FROM moved WHERE moved.key = ids.home")
        return keys

    def _key_the_names(self) -> None:
        self._db.execute("""
            CREATE TABLE new_names AS
            SELECT home::BIGINT AS key, label, description, aliases, title, sitelinks, version, bit AS sources,
                NULL::VARCHAR AS said, record >= 0 AS whole,
                if(n.is_relation AND source = 'guess', -2, position) AS position  -- "made by" beats "madeBy"
            FROM current_names n JOIN ids USING (id) JOIN bits USING (source) WHERE redirect IS NULL;
            DROP TABLE names;
            CREATE TABLE touched AS SELECT key::BIGINT AS key FROM ids""")
        if self.size > SEGMENT:  # apart from the join, so that each has all the memory
            self._db.execute(f"CREATE OR REPLACE TABLE new_names AS FROM new_names ORDER BY key // {SEGMENT}")

    def _key_the_facts(self) -> None:
        homes = np.empty(self._ids_before[-1], np.int32)
        for batch in self._batches("SELECT place, home FROM mentions JOIN ids USING (id)"):
            homes[to_numpy(batch["place"])] = to_numpy(batch["home"])
        self._db.execute("DROP TABLE mentions")

        def keyed(number: int) -> pa.Table:
            first, last = self._ids_before[number : number + 2]
            facts, keys = self._current_facts(number), np.append(homes[first:last], np.int32(-1))  # no object stays -1
            bits = np.array([self.manifest.bit(source) for source in self._parts[number].note.sources], np.int64)
            made = {name: keys.take(to_numpy(facts[name])) for name in _KEYED}
            made["sources"] = bits.take(to_numpy(facts["source"]))
            columns = [from_numpy(made[name]) if name in made else facts[name] for name in STORED_FACTS.names]
            return pa.table(columns, schema=STORED_FACTS)

        for facts in self._each_part(keyed):
            self._new_facts.add(facts)

    def _carry_over(self, moved: Keys) -> None:
        """Hands what was said of redirects to their targets, and notes the stored keys that may change."""
        store, others = self._store, ~self.manifest.bit(WIKIDATA)
        moved = moved[moved < store.size()]
        self._db.register("stored", store.stored_entities(moved))
        self._db.register("own", store.stored_facts(moved))
        self._db.register("incoming", store.stored_facts_to(moved, _ALL))
        handed = self._fetch(f"""
            SELECT own.* REPLACE (home AS subject, sources & {others} AS sources)
            FROM own JOIN moved ON key = subject WHERE sources & {others} <> 0""")
        self._new_facts.add(handed.cast(STORED_FACTS))
        self._db.execute(f"""
            INSERT INTO new_names
                SELECT moved.home, label, description, aliases, title, sitelinks, 0, sources, said, false, 0
            FROM stored JOIN moved USING (key) WHERE sources <> 0 AND sources & {others} = sources;
            INSERT INTO touched SELECT subject FROM incoming UNION SELECT home FROM moved
                UNION SELECT home FROM ids WHERE home <> key""")
        for start in store.segments() if self._exhaustive else ():
            self._db.register("stored", store.entity_segment(start))
            self._db.execute(f"INSERT INTO touched SELECT key FROM stored WHERE sources & {self._exhaustive} <> 0")

    def _key_removals(self) -> None:
        removed = self.manifest.removed
        ids = sorted({id for each in removed for id in (each.subject, each.relation, each.value)})
        self._load("stored", id=pa.array(ids, pa.string()), key=self._store.keys(ids))
        kinds = pa.array([each.kind for each in removed], pa.int8())
        texts = {
            name: pa.array([getattr(each, name) for each in removed], pa.string())
            for name in ("subject", "relation", "value")
        }
        self._load("triples", kind=kinds, **texts)
        self._db.execute("""
            CREATE TABLE removed AS
            WITH keyed AS (SELECT id, coalesce(home, key) AS key FROM stored LEFT JOIN moved USING (key) WHERE key >= 0
                UNION SELECT id, home FROM ids SEMI JOIN stored USING (id))
            SELECT s.key AS subject, r.key AS relation, if(kind = 0, o.key, -1) AS object,
                if(kind = 0, '', value) AS text
            FROM triples JOIN keyed s ON s.id = subject JOIN keyed r ON r.id = relation
            LEFT JOIN keyed o ON o.id = value;
            INSERT INTO touched SELECT subject FROM removed""")

    def changes(self) -> Iterator[Change]:
        starts = self._db.sql(f"SELECT DISTINCT key // {SEGMENT} * {SEGMENT} FROM touched ORDER BY 1").fetchall()
        for (start,) in track(starts, "Storing the graph", len(starts)):
            within = f"BETWEEN {start} AND {start + SEGMENT - 1}"
            query = f"SELECT DISTINCT key FROM touched WHERE key {within} AND key < {self._store.size()} ORDER BY key"
            known = to_numpy(self._fetch(query)["key"])
            old_entities, old_facts = self._store.stored_entities(known), self._store.stored_facts(known)
            self._db.register("old_entities", old_entities)
            self._db.register("old_facts", old_facts)
            # For each key, the sources whose earlier word no longer counts.
            self._db.execute(f"""
                CREATE OR REPLACE TABLE dropped AS
                SELECT key, if(moved.key IS NULL, coalesce(mask, 0) | {self._exhaustive}, -1) AS mask FROM old_entities
                LEFT JOIN (SELECT key, bit_or(sources) AS mask FROM new_names WHERE whole AND key {within} GROUP BY key)
                USING (key) LEFT JOIN moved USING (key)""")
            entities, facts = self._merged(start, within)
            subjects = distinct(to_numpy(facts["subject"]))
            pa.default_memory_pool().release_unused()
            if len(known):
                entities, subjects = self._differing(entities, facts)
                facts = facts.filter(np.isin(to_numpy(facts["subject"]), subjects))
            keys = to_numpy(entities["key"])
            replaced = int(np.isin(to_numpy(old_facts["subject"]), subjects).sum())
            before = count(old_entities.filter(np.isin(known, keys)), replaced)
            self.difference += count(entities, len(facts)) + Counts(-before.entities, -before.relations, -before.facts)
            if len(changed := distinct(np.sort(np.append(keys, subjects)))):
                listed = self.changed is not None and len(self.changed) + len(changed) <= MAX_LISTED
                self.changed = [*(self.changed or ()), *changed.tolist()] if listed else None
                yield Change(entities, subjects, facts)

    def _merged(self, start: int, within: str) -> tuple[pa.Table, pa.Table]:
        """DuckDB works out the segment's entities while its facts are sorted."""
        batches, stating = self._stated(start), np.zeros(SEGMENT, bool)
        for subjects in (to_numpy(batch["subject"]) for batch in batches):
            stating[subjects - start] = True
        entities = self._threads.submit(self._entities, within, start + np.flatnonzero(stating))
        facts = ordered(batches, self._threads)
        return entities.result(), facts

    def _stated(self, start: int) -> list[pa.RecordBatch]:
        """A segment's facts, old and new, in no order and perhaps repeated."""
        kept = self._fetch("""
            SELECT old_facts.* REPLACE (sources & ~mask AS sources) FROM old_facts JOIN dropped ON key = subject
            WHERE sources & ~mask <> 0""")
        facts = [*kept.cast(STORED_FACTS).to_batches(), *self._new_facts.take(start)]
        if self._db.sql("FROM moved UNION ALL BY NAME FROM removed LIMIT 1").fetchall():
            self._db.register("stated", combined(facts, self._threads))
            resolved = self._fetch("""
                FROM (SELECT stated.* REPLACE (coalesce(home, object) AS object)
                    FROM stated LEFT JOIN moved ON key = object) f
                ANTI JOIN removed r ON f.subject = r.subject AND f.relation = r.relation
                    AND f.object = r.object AND coalesce(literal, '') = text""")
            self._db.unregister("stated")
            return resolved.cast(STORED_FACTS).to_batches()
        return facts

    def _entities(self, within: str, subjects: Keys) -> pa.Table:
        guess = self.manifest.bit(GUESS)
        self._db.execute(f"""
            CREATE OR REPLACE VIEW sayings AS
            WITH said AS NOT MATERIALIZED (
                SELECT key, label, description, aliases, title, sitelinks, version, sources, said, -1 AS position, mask
                FROM old_entities JOIN dropped USING (key) WHERE sources & ~mask <> 0
                UNION ALL SELECT * EXCLUDE whole, 0 FROM new_names WHERE key {within}
            ), guessed AS (
                SELECT key, arg_min(label, (position, label)) AS label FROM said WHERE sources = {guess}
                AND key NOT IN (SELECT key FROM said WHERE sources <> {guess} AND label IS NOT NULL AND said IS NULL)
                GROUP BY key
            )
            FROM said WHERE sources <> {guess}
            UNION ALL SELECT key, label, NULL, [], NULL, 0, 0, {guess}, NULL, 0, 0 FROM guessed;
            CREATE OR REPLACE TABLE several AS
            SELECT key FROM sayings GROUP BY key HAVING count(*) > 1 OR count(said) > 0""")
        several = self._fetch("FROM sayings SEMI JOIN several USING (key) ORDER BY key, position")
        self._db.register("combined", combine_names(several, self.manifest))
        self._load("gone", key=self._gone(within, subjects))
        entities = self._fetch(f"""
            WITH old AS (SELECT key, id, is_relation, home FROM old_entities), new AS (FROM ids WHERE key {within})
            SELECT key, coalesce(old.id, new.id) AS id,
                coalesce(old.is_relation OR new.is_relation, false) AS is_relation,
                if(key IN (FROM gone), {GONE}, coalesce(moved.home, new.home, old.home)) AS home
            FROM old FULL JOIN new USING (key) LEFT JOIN moved USING (key) ORDER BY key""")
        # The names are most of the bytes, which a join and a sort would each copy.
        named = self._fetch(f"""
            SELECT key % {SEGMENT} AS place, * EXCLUDE key FROM (
                SELECT * EXCLUDE (position, mask) FROM sayings ANTI JOIN several USING (key) UNION ALL FROM combined)
            UNION ALL SELECT {SEGMENT}, NULL, NULL, [], NULL, 0, 0, 0, NULL""")
        places = to_numpy(named["place"])
        rows = np.full(SEGMENT + 1, places.argmax())  # the last is for those with no names
        rows[places] = np.arange(len(places))
        named = named.take(from_numpy(rows[to_numpy(entities["key"]) % SEGMENT]))
        columns = [(entities if name in entities.column_names else named)[name] for name in STORED_ENTITIES.names]
        return pa.table(columns, STORED_ENTITIES.names).cast(STORED_ENTITIES)

    def _gone(self, within: str, subjects: Keys) -> Keys:
        """What an exhaustive source has deleted, and no other source speaks of."""
        unnamed = self._fetch(f"""
            SELECT key FROM old_entities WHERE sources <> 0 AND sources & ~{self._exhaustive} = 0 AND NOT is_relation
            AND key NOT IN (SELECT home FROM ids WHERE home {within}) ORDER BY key""")
        keys = to_numpy(unnamed["key"])
        keys = keys[~np.isin(keys, subjects)] if len(keys) else keys
        incoming = self._store.stored_facts_to(keys, _ALL)
        return np.setdiff1d(keys, to_numpy(incoming["object"])[to_numpy(incoming["sources"]) & ~self._exhaustive != 0])

    def _differing(self, entities: pa.Table, facts: pa.Table) -> tuple[pa.Table, Keys]:
        """The entity rows that are not as stored, and the subjects whose facts are not."""
        self._db.register("merged_entities", entities)
        self._db.register("merged_facts", facts)
        subjects = self._fetch(f"""
            SELECT DISTINCT subject::BIGINT AS subject FROM (FROM merged_facts UNION ALL FROM old_facts)
            GROUP BY {_FACT_COLUMNS} HAVING count(*) = 1 ORDER BY 1""")
        differing = self._fetch("FROM merged_entities EXCEPT FROM old_entities ORDER BY key").cast(STORED_ENTITIES)
        return differing, to_numpy(subjects["subject"])
