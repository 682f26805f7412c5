"""Finding an entity by its id or name, and describing it."""

import re

import numpy as np
from msgspec import Struct

from kgtoolkit.errors import InputError
from kgtoolkit.kg.arrays import to_numpy
from kgtoolkit.kg.store import PREFERRED, Keys, Store
from kgtoolkit.kg.stores.stored import StoredGraph
from kgtoolkit.kg.values import Kind

_OFFERED = 10


class NotFound(InputError):
    """The graph has no entity of that id or name."""


class Fact(Struct, frozen=True):
    subject: str
    relation: str
    value: str
    """An entity's id, or the canonical string of a text, time or quantity."""
    kind: str
    subject_label: str
    relation_label: str
    value_label: str
    rank: str
    start: str | None
    end: str | None
    at: str | None
    source: str


class Entity(Struct, frozen=True):
    id: str
    label: str | None
    description: str | None
    aliases: list[str]
    title: str | None
    sitelinks: int
    facts: list[Fact]


def as_id(text: str) -> str:
    """`q42` and Wikidata's IRIs give `Q42`."""
    match = re.fullmatch(r"(?:<?https?://www\.wikidata\.org/\S*[/:])?([QqPp]\d+)>?", text)
    return match[1].upper() if match else text


def resolve(store: StoredGraph, name: str, relation: bool | None = False) -> int:
    """The key of an id, else of a label, else of an alias. `relation=None` takes relations and entities alike."""
    name = name.encode(errors="replace").decode().strip()
    for key in store.keys([name, as_id(name)]):
        if key >= 0 and relation in (None, store.entities([key])["is_relation"][0].as_py()):
            return int(key)
    rows = [row for row in store.entities(store.named(name)).to_pylist() if relation in (None, row["is_relation"])]
    if not rows:
        raise NotFound(f"the graph has no {'relation' if relation else 'entity'} with the id or name {name!r}")
    labelled = [row for row in rows if (row["label"] or "").lower() == name.lower()]
    exact = [row for row in labelled if row["label"] == name]
    if len(best := exact or labelled or rows) == 1:
        return best[0]["key"]
    keys, facts = np.unique(to_numpy(store.facts([row["key"] for row in rows])["subject"]), return_counts=True)
    sizes = dict(zip(keys.tolist(), facts.tolist(), strict=True))
    rows.sort(key=lambda row: (row not in best, -row["sitelinks"], -sizes.get(row["key"], 0)))
    raise InputError(f"{name!r} names {len(rows)} entities; give the id of the one you mean:\n{offered(rows)}")


def offered(rows: list[dict]) -> str:
    """The first few of these `ENTITIES` rows, as lines to choose from."""
    lines = [f"  {row['id']}  {row['label'] or ''}  {row['description'] or ''}".rstrip() for row in rows[:_OFFERED]]
    return "\n".join(lines + [f"  and {len(rows) - _OFFERED} more"] * (len(rows) > _OFFERED))


def labels(store: Store, keys: Keys | list[int]) -> dict[int, tuple[str, str]]:
    """Each key's id, and its label or else its id again."""
    rows = store.entities(keys).select(["key", "id", "label"]).to_pylist()
    return {row["key"]: (row["id"], row["label"] or row["id"]) for row in rows}


def described(store: Store, rows: list[dict]) -> list[Fact]:
    """`FACTS` rows, in ids and names."""
    units = sorted({row["literal"].partition(" ")[2] for row in rows if row["kind"] == Kind.QUANTITY})
    unit_keys = dict(zip(units, store.keys(units).tolist(), strict=True))
    names = labels(store, [*unit_keys.values(), *(row[c] for row in rows for c in ("subject", "relation", "object"))])
    facts = []
    for row in rows:
        value, shown = names[row["object"]] if row["kind"] == Kind.ENTITY else (row["literal"],) * 2
        amount, _, unit = value.partition(" ")
        if row["kind"] == Kind.QUANTITY and unit_keys[unit] >= 0:
            shown = f"{amount} {names[unit_keys[unit]][1]}"
        (subject, subject_label), (relation, relation_label) = names[row["subject"]], names[row["relation"]]
        kind, rank = Kind(row["kind"]).name.lower(), "preferred" if row["rank"] == PREFERRED else "normal"
        rest = (row["start"], row["end"], row["at"], row["source"])
        facts.append(Fact(subject, relation, value, kind, subject_label, relation_label, shown, rank, *rest))
    return facts


def entity(store: Store, key: int) -> Entity:
    row = store.entities([key]).drop_columns(["key", "is_relation"]).to_pylist()[0]
    return Entity(**row, facts=described(store, store.facts([key]).to_pylist()))
