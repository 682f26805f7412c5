import pytest

from kgtoolkit.kg.ingest.reading import FileReader
from kgtoolkit.kg.ingest.selection import Selection
from kgtoolkit.kg.readers.batch import Reading
from kgtoolkit.kg.values import Kind


class Read:
    def __init__(self, parts):
        batches = [part.read() for part in parts]
        self.rows = [row for batch in batches for row in batch.statements.to_pylist()]
        self.facts = {(r["subject"], r["relation"], Kind(r["kind"]).name.lower(), r["value"]) for r in self.rows}
        self.names = [row for batch in batches for row in batch.names.to_pylist()]
        self.labels = {
            r["id"]: r["label"]
            for r in sorted(self.names, key=lambda r: (r["source"] != "guess", r["is_relation"]))
            if r["label"]
        }
        self.aliases = {(row["id"], alias) for row in self.names for alias in row["aliases"]}
        self.skipped = parts.skipped()


@pytest.fixture
def read(tmp_path_factory):
    """What the readers make of a file's content, before any store."""

    def read(content, name="graph", language="en"):
        folder = tmp_path_factory.mktemp("read")
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Read(FileReader(folder / name, folder / "parts", Reading(language)).stage(Selection()))

    return read
