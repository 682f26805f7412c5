"""The entities that given links point at: by id, else by Wikipedia title."""

from collections.abc import Sequence

import numpy as np

from kgtoolkit.kg.store import Store
from kgtoolkit.linking.index import NameIndex
from kgtoolkit.linking.records import Kind, fame
from kgtoolkit.linking.words import name_hashes, short


def _canonical(title: str) -> str:
    title = " ".join(title.partition("#")[0].replace("_", " ").split())
    return title[:1].upper() + title[1:]


def _split(title: str) -> tuple[str, str]:
    """The name and the qualifier of "Mercury (planet)" or "Paris, Texas"."""
    name, _, qualifier = title.removesuffix(")").partition(" (") if title.endswith(")") else title.partition(", ")
    return name, qualifier


def resolve(targets: Sequence[str], store: Store, index: NameIndex) -> dict[str, int]:
    """The key of each target, or -1.

    A title is the entity with that sitelink. Failing that, it is the best-known entity with no other sitelink and that
    very label or alias, or with the name before its qualifier as label and the qualifier in its description.
    """
    targets = sorted(set(targets))
    found = store.keys(targets).tolist() if targets else []
    keys = {target: key if key < index.key_limit else -1 for target, key in zip(targets, found, strict=True)}
    missing = [target for target, key in keys.items() if key < 0]
    if not missing:
        return keys
    titles = [_canonical(target) for target in missing]
    names, qualifiers = zip(*map(_split, titles), strict=True)
    owners, bearers = index.bearers(name_hashes(titles + list(names)))
    whole = bearers["kind"] <= Kind.TRIMMED
    owners, named = owners[whole] % len(titles), bearers["key"][whole].astype(np.int64)
    entities = index.entities(named)
    rows = store.entities(named).select(["key", "label", "aliases", "title"]).to_pylist()
    records = {row["key"]: row for row in rows}
    last_words = short(name_hashes([qualifier.rpartition(" ")[2] for qualifier in qualifiers]))
    described = (entities["words"] == last_words[owners, None]).any(axis=1)
    best: dict[int, tuple[bool, float]] = {}
    for owner, key, renown, fits in zip(owners.tolist(), named.tolist(), fame(entities), described, strict=True):
        record, title = records[key], titles[owner]
        label = _canonical(record["label"] or "")
        sitelink = record["title"] == title
        labelled = label == title or (bool(qualifiers[owner]) and fits and label == names[owner])
        if sitelink or (labelled and not record["title"]) or title in map(_canonical, record["aliases"]):
            merit = (sitelink, renown + 3 * labelled)
            if merit > best.get(owner, (False, -1.0)):
                best[owner], keys[missing[owner]] = merit, key
    return keys
