"""A slice of a dump: the entities asked for, their namesakes and neighbours, and the chains above them all.

A dump is in no order, so this takes three passes: an outline of everything, the records of the entities asked for,
and then the records of the whole slice.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import duckdb
import msgspec
import numpy as np
import pyarrow as pa

from kgtoolkit.errors import InputError
from kgtoolkit.kg.ingest.corpus_names import Names
from kgtoolkit.kg.ingest.parts import Parts
from kgtoolkit.kg.ingest.reading import FileReader
from kgtoolkit.kg.ingest.selection import Selection, fingerprints
from kgtoolkit.kg.ingest.staging import connect, is_file, load
from kgtoolkit.kg.options import Slice
from kgtoolkit.kg.values import Kind
from kgtoolkit.kg.vocabulary import Vocabulary
from kgtoolkit.progress import say


def chains(vocabulary: Vocabulary) -> tuple[str, ...]:
    """The relations that a slice follows to their end."""
    return (*vocabulary.type, *vocabulary.subclass, *vocabulary.place)


def stage_files(
    readers: Sequence[FileReader], slice: Slice, names: Names | None, vocabulary: Vocabulary, scratch: Path
) -> Parts:
    def stage(selection: Selection, title: str) -> Parts:
        return Parts(part for reader in readers for part in reader.stage(selection, title))

    whole = Selection(relations=slice.properties)
    if not readers or not (slice.classes or slice.min_sitelinks or slice.entities or names):
        return stage(whole, "Reading")
    if not all(is_file(reader.source) for reader in readers):
        if slice.entities or names:
            raise InputError("a slice for a corpus or for ids takes several passes, so it needs a file and not a pipe")
        say("A pipe is read once, so this slice has no subclasses, namesakes or neighbours; name a file to keep them")
        return stage(Selection(slice.properties, False, vocabulary.type, slice.classes, slice.min_sitelinks), "Reading")

    scratch.mkdir(parents=True)
    with connect(scratch) as db:
        load(db, stage(Selection((*chains(vocabulary), *vocabulary.demonym), outline=True), "Pass 1 of 3:"))
        db.execute(
            """CREATE TABLE links AS SELECT subject, relation, value FROM statements
            WHERE kind = 0 AND list_contains($1, relation)
            UNION ALL SELECT id, NULL, redirect FROM names WHERE redirect IS NOT NULL""",
            [chains(vocabulary)],
        )
        _find_seeds(db, slice, names, vocabulary)
        load(db, stage(msgspec.structs.replace(whole, wanted=_save(db, "seeds", readers[0].folder)), "Pass 2 of 3:"))
        db.execute(f"""
            CREATE TABLE slice AS WITH RECURSIVE found(id) AS (
                (FROM seeds UNION FROM namesakes UNION SELECT value FROM statements WHERE kind = {Kind.ENTITY:d}
                    UNION SELECT split_part(value, ' ', 2) FROM statements WHERE kind = {Kind.QUANTITY:d})
                UNION SELECT value FROM links JOIN found ON id = subject
            ) FROM found""")
        return stage(msgspec.structs.replace(whole, wanted=_save(db, "slice", readers[0].folder)), "Pass 3 of 3:")


def _find_seeds(db: duckdb.DuckDBPyConnection, slice: Slice, names: Names | None, vocabulary: Vocabulary) -> None:
    """Makes the tables `seeds` and `namesakes` from the outline."""
    lists = {
        "classes": slice.classes,
        "asked": slice.entities,
        "spans": list(names.spans) if names else [],
        "types": vocabulary.type,
        "subclasses": vocabulary.subclass,
    }
    for name, values in lists.items():
        db.register(name, pa.table({"value": pa.array(values, pa.string())}))
    db.execute("CREATE VIEW called AS SELECT id, unnest(list_prepend(label, aliases)) AS name FROM names")
    tests = []
    if slice.classes:
        tests.append("""
            WITH RECURSIVE kinds(id) AS (FROM classes
                UNION SELECT subject FROM links JOIN kinds ON id = value WHERE relation IN (FROM subclasses))
            SELECT subject FROM links WHERE relation IN (FROM types) AND value IN (FROM kinds)""")
    if slice.min_sitelinks:
        tests.append(f"SELECT id FROM names WHERE sitelinks >= {slice.min_sitelinks:d}")
    if slice.entities or names:
        tests.append(f"""
            FROM asked UNION SELECT id FROM called WHERE name IN (FROM spans)
            UNION SELECT id FROM names WHERE title IN (FROM spans)
            UNION SELECT subject FROM statements WHERE kind = {Kind.TEXT:d} AND value IN (FROM spans)""")
    db.execute(f"""
        CREATE TABLE seeds AS SELECT DISTINCT id FROM ({" INTERSECT ".join(f"({test})" for test in tests)}) found(id);
        INSERT INTO seeds SELECT redirect FROM names SEMI JOIN seeds USING (id) WHERE redirect IS NOT NULL;
        CREATE TABLE namesakes AS SELECT DISTINCT id FROM called
        WHERE name IN (SELECT label FROM names SEMI JOIN seeds USING (id))""")
    if not db.sql("FROM seeds LIMIT 1").fetchall():
        raise InputError("no entity passes the filters; --class and --entity take ids, such as Q5")


def _save(db: duckdb.DuckDBPyConnection, table: str, folder: Path) -> str:
    """The file's name follows from its content, so that a rerun finds the parts that were staged for it."""
    batches = db.sql(f"FROM {table}").to_arrow_reader()
    marks = np.unique(np.concatenate([fingerprints(batch[0].to_pylist()) for batch in batches]))
    path = folder / f"{hashlib.sha256(marks.data).hexdigest()[:24]}.npy"
    np.save(path, marks)
    return str(path)
