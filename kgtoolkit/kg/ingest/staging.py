"""Batches on disk between reading and merging. A part that was written whole is not read again after a stop."""

import hashlib
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import duckdb
import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kgtoolkit.files import Source, is_stdin
from kgtoolkit.kg.readers.batch import NAMES, STATEMENTS, Batch

_REPEATED = ["subject", "relation", "source"]
MEMORY = "1500MB"
"""What DuckDB may hold before it spills to disk."""


def connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    settings = {"memory_limit": MEMORY, "temp_directory": str(scratch / "spill"), "threads": str(min(cores(), 8))}
    db = duckdb.connect(config={**settings, "autoinstall_known_extensions": "false"})
    # DuckDB judges a list of files by its first. Joins run as written instead, with the right side in memory.
    db.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'; SET enable_progress_bar = false")
    return db


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_file(source: Source) -> bool:
    """Whether the source can be read again, as a pipe cannot."""
    return not is_stdin(source) and Path(source).is_file()


def digest(settings: object) -> str:
    return hashlib.sha256(msgspec.json.encode(settings, order="deterministic")).hexdigest()[:24]


def identity(file: Source) -> str:
    """The same for as long as the file is."""
    status = Path(file).stat()
    return digest([ascii(Path(file).resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns])


def write_table(path: Path, table: pa.Table) -> None:
    with path.open("wb") as file:
        pq.write_table(table, file, compression="lz4", write_statistics=False, use_dictionary=_REPEATED)
        file.flush()
        os.fsync(file.fileno())


class Note(msgspec.Struct):
    """Written last, so it marks its part as whole."""

    skipped: dict[str, int]
    lines: int


@dataclass(frozen=True)
class Part:
    folder: Path
    number: int

    def path(self, what: str) -> Path:
        return self.folder / f"{self.number:09d}.{what}"

    def is_written(self) -> bool:
        try:
            self.note()
        except (FileNotFoundError, msgspec.DecodeError):
            return False
        return True

    def note(self) -> Note:
        return msgspec.json.decode(self.path("json").read_bytes(), type=Note)

    def write(self, batch: Batch) -> None:
        write_table(self.path("names"), batch.names.append_column("row", pa.array(np.arange(len(batch.names)))))
        write_table(self.path("statements"), batch.statements)
        self.path("json").write_bytes(msgspec.json.encode(Note(batch.skipped, batch.lines)))

    def read(self) -> Batch:
        names, statements = (pq.ParquetFile(self.path(what)).read() for what in ("names", "statements"))
        return Batch(names.select(NAMES.names), statements.select(STATEMENTS.names), Counter(self.note().skipped))


class Parts(list[Part]):
    """In the order read."""

    def skipped(self) -> Counter[str]:
        return sum((Counter(part.note().skipped) for part in self), Counter())

    def register(self, db: duckdb.DuckDBPyConnection) -> None:
        """Makes the views `names` and `statements`, in which `record` and `position` number rows across all parts."""
        record = "* REPLACE (if(record < 0, -1, (file_index::BIGINT << 32) + record) AS record)"
        position = ", (file_index::BIGINT << 32) + row AS position"
        for what, columns in (("names", record + position), ("statements", record)):
            db.execute(f"CREATE OR REPLACE VIEW {what} AS SELECT {columns} FROM {parquet(self, what)}")


def parquet(parts: list[Part], what: str) -> str:
    """SQL that reads these files, whatever characters their folder's name holds."""
    special = str.maketrans({"'": "''", "[": "[[]", "*": "[*]", "?": "[?]"})
    files = ", ".join(f"'{str(part.path(what)).translate(special)}'" for part in parts)
    return f"read_parquet([{files}], hive_partitioning = false)"
