"""The few relations that have a special role. A graph other than Wikidata may name its own."""

from msgspec import Struct

WIKIDATA_ID = r"[QP]\d+"


class Vocabulary(Struct, frozen=True, forbid_unknown_fields=True):
    """Ids of relations, by role. Those that a graph lacks are ignored."""

    type: tuple[str, ...] = ("P31", "http://www.w3.org/1999/02/22-rdf-syntax-ns#type", "type", "instance of", "is a")
    subclass: tuple[str, ...] = ("P279", "http://www.w3.org/2000/01/rdf-schema#subClassOf", "subclass of")
    place: tuple[str, ...] = ("P131", "P17", "P30", "P361", "P276", "P706", "located in", "country", "part of")
    """A slice follows these to their end."""
    demonym: tuple[str, ...] = ("P1549", "demonym")
    constraint: tuple[str, ...] = ("P2302",)
    single_value: tuple[str, ...] = ("Q19474404", "Q52060874")
    """Values of a `constraint` fact which say that the relation takes one value."""
    symmetric: tuple[str, ...] = ("Q21510862",)
    """Values of a `constraint` fact which say that the relation holds both ways."""
