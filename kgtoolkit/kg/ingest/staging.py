"""What staging needs beside the parts: their folders, and DuckDB to query them."""

import shutil
import time
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from kgtoolkit.files import Source, is_stdin
from kgtoolkit.kg.ingest.parts import Parts
from kgtoolkit.process import cores
from kgtoolkit.publishing import digest

_KEPT_SECONDS = 7 * 24 * 3600
"""How long the parts of an ingest that stopped wait for its rerun."""
_ONCE = "once-"
_INSERTED_BYTES = 1 << 26
MEMORY = "1500MB"
"""What DuckDB may hold before it spills to disk."""


def connect(scratch: Path, reorders: bool = False) -> duckdb.DuckDBPyConnection:
    """Unless it `reorders` them, joins run as written, with the right side in memory."""
    settings = {"memory_limit": MEMORY, "temp_directory": str(scratch / "spill"), "threads": str(threads())}
    db = duckdb.connect(config={**settings, "autoinstall_known_extensions": "false"})
    db.execute("SET enable_progress_bar = false")
    # What a query frees is given back at once, for Arrow to use.
    db.execute("SET allocator_flush_threshold = '1MB'; SET allocator_bulk_deallocation_flush_threshold = '1MB'")
    if not reorders:
        db.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
    return db


def threads() -> int:
    return min(cores(), 8)


def is_file(source: Source) -> bool:
    """Whether the source can be read again, as a pipe cannot."""
    return not is_stdin(source) and Path(source).is_file()


class Staging:
    """Hands out folders for parts. Those that a rerun could use outlive a failure."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._used: list[Path] = []

    def folder(self, name: str | None = None) -> Path:
        self._used.append(self._folder / (name or _ONCE + uuid.uuid4().hex))
        return self._used[-1]

    def __enter__(self) -> "Staging":
        self._sweep()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: Any) -> None:
        for folder in self._used if kind is None else ():
            shutil.rmtree(folder, ignore_errors=True)
        self._sweep()

    def _sweep(self) -> None:
        for folder in self._folder.glob("*/"):
            if folder.name.startswith(_ONCE) or time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)


def identity(file: Source) -> str:
    """The same for as long as the file is."""
    status = Path(file).stat()
    return digest([ascii(Path(file).resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns])


def fill(db: duckdb.DuckDBPyConnection, name: str, tables: Iterable[pa.Table]) -> None:
    """Makes a table out of one or more, many at a time."""
    statement, size = f"CREATE OR REPLACE TABLE {name} AS", 0
    held: list[pa.Table] = []

    def insert() -> None:
        db.register("held", pa.concat_tables(held).combine_chunks())
        db.execute(f"{statement} FROM held")
        db.unregister("held")

    for table in tables:
        if size > _INSERTED_BYTES:
            insert()
            statement, held, size = f"INSERT INTO {name}", [], 0
        held.append(table)
        size += table.get_total_buffer_size()
    insert()


def load(db: duckdb.DuckDBPyConnection, parts: Parts) -> None:
    """Makes the tables `names` and `statements`."""
    fill(db, "names", (part.table("names") for part in parts))
    fill(db, "statements", (part.statements() for part in parts))
