"""Files for `neo4j-admin database import`, which fills an empty database far quicker than Bolt can."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from kgtoolkit.errors import InputError
from kgtoolkit.kg.stores import neo4j_layout as layout
from kgtoolkit.kg.stores.stored import StoredGraph
from kgtoolkit.progress import say, track

ARGUMENTS = "import.args"
_BETWEEN_ALIASES = "\x1f"
_TYPES = {
    **dict.fromkeys(("key", "sitelinks", "home", "version", "sources", "relation"), ":long"),
    **dict.fromkeys(("is_relation", "preferred"), ":boolean"),
    "aliases": ":string[]",
}
_ROWS = 50_000


def _cell(value: Any) -> str:
    """An empty cell is no property, and a quoted one is a text."""
    if isinstance(value, list):
        value = _BETWEEN_ALIASES.join(alias.replace(_BETWEEN_ALIASES, " ") for alias in value)
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    return "" if value is None else str(value).lower()


@contextmanager
def _file(path: Path, *columns: str) -> Iterator[Callable[[dict[str, Any]], object]]:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(name + _TYPES.get(name, "") for name in columns) + "\n")
        yield lambda row: file.write(",".join(_cell(row.get(name)) for name in columns) + "\n")


def write_import_files(store: StoredGraph, folder: Path) -> int:
    """Returns how many facts it wrote."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: name a new or empty folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as aside:  # a stop leaves the folder empty
            _write(store, Path(aside))
            for path in Path(aside).iterdir():
                path.rename(folder / path.name)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror or error})") from None
    say(
        f"In {folder}, before the new server's first start, run `neo4j-admin database import full @{ARGUMENTS}`.\n"
        "Then start the server and run `kgtoolkit ingest --store bolt://HOST`."
    )
    return store.manifest.counts.facts


def _write(store: StoredGraph, folder: Path) -> None:
    manifest, labels = store.manifest, layout.Labels("")
    types = {}
    with _file(folder / "entities.csv", ":ID", *layout.NODE.values()) as write:
        for start in track(store.segments(), "Writing entities", len(store.segments())):
            for node in layout.properties(store.entity_segment(start)).to_pylist():
                write({":ID": node["key"], **node})
                if node["is_relation"]:
                    types[node["key"]] = layout.relationship_type(node["id"], node["name"])
    ends = ":START_ID", ":END_ID", ":TYPE"
    next_value = store.size()
    with (
        _file(folder / "facts.csv", *ends, "relation", "sources", "preferred", "start", "end", "at") as write,
        _file(folder / "values.csv", ":ID", "name", "kind") as write_value,
    ):
        for start in track(store.segments(), "Writing facts", len(store.segments())):
            for fact in (row for batch in store.fact_segment(start).to_batches(_ROWS) for row in batch.to_pylist()):
                if fact["kind"]:
                    write_value({":ID": next_value, **layout.value(fact)})
                    fact["object"], next_value = next_value, next_value + 1
                link = zip(ends, (fact["subject"], fact["object"], types[fact["relation"]]), strict=True)
                write(dict(link) | layout.relationship(fact))
    with _file(folder / "graph.csv", ":ID", "revision", "manifest") as write:
        copied = msgspec.structs.replace(manifest, copied_at=manifest.revision)
        write({":ID": next_value, "revision": manifest.revision, "manifest": msgspec.json.encode(copied).decode()})
    arguments = [
        *(
            f"--nodes={label}={name}.csv"
            for label, name in ((labels.entity, "entities"), (labels.value, "values"), (labels.graph, "graph"))
        ),
        *("--relationships=facts.csv", "--id-type=integer", "--multiline-fields=true", "--array-delimiter=U+001F"),
    ]
    (folder / ARGUMENTS).write_text("\n".join(arguments) + "\n")
