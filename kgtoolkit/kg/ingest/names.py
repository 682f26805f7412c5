"""One entity's names, out of what several rows or sources say of it."""

from itertools import groupby
from operator import itemgetter

import msgspec
import pyarrow as pa

from kgtoolkit.kg.stores.manifest import EDIT, GUESS, TRIPLES, Manifest
from kgtoolkit.kg.stores.stored import STORED_ENTITIES

_COLUMNS = ("key", "label", "description", "aliases", "title", "sitelinks", "version", "sources", "said")
_SCHEMA = pa.schema([STORED_ENTITIES.field(name) for name in _COLUMNS])


class _Names(msgspec.Struct, array_like=True, gc=False):
    label: str | None
    description: str | None
    aliases: list[str]
    title: str | None
    sitelinks: int
    version: int


_decode = msgspec.json.Decoder(dict[int, _Names]).decode


def _sum(several: list[_Names]) -> _Names:
    """The first label, description and title stand; further labels are aliases."""
    label = next((each.label for each in several if each.label), None)
    names = dict.fromkeys(name for each in several for name in (each.label, *each.aliases))
    return _Names(
        label,
        next((each.description for each in several if each.description), None),
        [name for name in names if name and name != label],
        next((each.title for each in several if each.title), None),
        max(each.sitelinks for each in several),
        max(each.version for each in several),
    )


def combine_names(sayings: pa.Table, manifest: Manifest) -> pa.Table:
    """`sayings` come by key and then in the order read. Their `mask` holds the sources that no longer count."""
    guess = manifest.bit(GUESS)
    precedence = {manifest.bit(TRIPLES): 1, manifest.bit(EDIT): 2, guess: 3}  # whole records come first
    rows = []
    columns = [sayings[name].to_pylist() for name in (*_COLUMNS, "mask")]
    for key, group in groupby(zip(*columns, strict=True), itemgetter(0)):
        by_source: dict[int, list[_Names]] = {}
        for _, *names, sources, said, mask in group:
            for source, each in (_decode(said) if said else {sources: _Names(*names)}).items():
                if not source & mask:
                    by_source.setdefault(source, []).append(each)
        order = sorted(by_source, key=lambda source: (precedence.get(source, 0), source))
        summed = {source: _sum(by_source[source][: 1 if source == guess else None]) for source in order}
        if any(each.label for source, each in summed.items() if source != guess):
            summed.pop(guess, None)
        said = msgspec.json.encode(summed).decode() if len(summed) > 1 else None
        rows.append((key, *msgspec.structs.astuple(_sum(list(summed.values()))), sum(summed), said))
    return pa.table(list(map(list, zip(*rows, strict=True))), schema=_SCHEMA) if rows else _SCHEMA.empty_table()
