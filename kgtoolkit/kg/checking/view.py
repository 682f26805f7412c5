"""A cache of entities with their facts, filled a batch at a time, that follows the store's revision."""

from collections.abc import Collection, Iterable

import numpy as np
from msgspec import Struct

from kgtoolkit.kg.store import Keys, Store
from kgtoolkit.kg.vocabulary import Vocabulary

Value = int | str
"""An entity's key, or a literal's canonical string."""

CACHED_FACTS = 1_500_000
_ENTITY_COST = 10  # an entity's names take about as much memory as this many facts


class Period(Struct, frozen=True, gc=False):
    start: str | None
    end: str | None
    at: str | None


class Node(Struct, gc=False):
    key: int
    id: str
    label: str
    description: str
    aliases: list[str]
    values: dict[int, list[Value]]
    """By relation, best first."""
    periods: dict[tuple[int, Value], list[Period]]
    neighbours: Keys
    """The entities among its values, sorted."""
    classes: tuple[int, ...] = ()
    """Its types. Where the graph gives none, the roles that it plays stand in: see `role`."""


def role(relation: int | Keys, as_value: bool) -> int | Keys:
    """The stand-in class of whatever is the subject, or the value, of a relation. Negative, unlike a type's key."""
    return -(2 * relation + 1 + as_value)


class GraphView:
    def __init__(self, store: Store, vocabulary: Vocabulary) -> None:
        self.store = store
        self.vocabulary = vocabulary
        self.nodes: dict[int, Node] = {}
        self._followed: dict[tuple[int, ...], set[int]] = {}
        self._cost = 0
        self._revision: str | None = None
        self._units: dict[str, str] = {}
        self.type_relations: list[int] = []
        self.subclass_relations: list[int] = []
        self.refresh()

    def __getitem__(self, key: int) -> Node:
        return self.nodes[key]

    def refresh(self, force: bool = False) -> bool:
        """Call between batches. Says whether it dropped what was loaded."""
        revision = self.store.refresh()
        if force or revision != self._revision or self._cost > CACHED_FACTS:
            self.nodes, self._cost, self._revision = {}, 0, revision
            self._units, self._followed = {"": ""}, {}
            self.type_relations = self.known(self.vocabulary.type)
            self.subclass_relations = self.known(self.vocabulary.subclass)
            return True
        return False

    def known(self, ids: Iterable[str]) -> list[int]:
        """The keys of those ids that the graph has."""
        return [key for key in self.store.keys(list(ids)).tolist() if key >= 0]

    def unit_name(self, unit: str) -> str:
        """A quantity's unit is an entity's id, or already a name."""
        if unit not in self._units:
            labels = self.store.entities(self.known([unit]))["label"].to_pylist()
            self._units[unit] = next(filter(None, labels), unit)
        return self._units[unit]

    def load(self, keys: Iterable[int], upward: tuple[int, ...] = ()) -> None:
        """Loads these entities, and whatever they reach along the `upward` relations."""
        followed = self._followed.setdefault(upward, {-1})
        frontier = set(keys) - followed
        while frontier:
            if missing := [key for key in frontier if key not in self.nodes]:
                self._fetch(sorted(missing))
            followed |= frontier
            frontier = {above for key in frontier for _, above in self.steps(key, upward)} - followed

    def steps(self, key: int, relations: Collection[int]) -> list[tuple[int, int]]:
        """The entity's facts along these relations, as (relation, entity)."""
        values = self.nodes[key].values
        return [(r, value) for r in relations if r in values for value in values[r] if isinstance(value, int)]

    def _fetch(self, keys: list[int]) -> None:
        nothing = np.empty(0, np.int64)
        nodes = {key: Node(key, str(key), str(key), "", [], {}, {}, nothing) for key in keys}
        entities = self.store.entities(keys)
        columns = (entities[name].to_pylist() for name in ("key", "id", "label", "description", "aliases"))
        for key, id_, label, description, aliases in zip(*columns, strict=True):
            nodes[key] = Node(key, id_, label or id_, description or "", aliases, {}, {}, nothing)

        facts = self.store.facts(keys)
        columns = (
            facts[name].to_pylist() for name in ("subject", "relation", "object", "literal", "start", "end", "at")
        )
        for subject, relation, entity, literal, start, end, at in zip(*columns, strict=True):
            node, value = nodes[subject], entity if literal is None else literal
            held = node.values.setdefault(relation, [])
            held.append(value)
            if start or end or at:
                node.periods.setdefault((relation, value), []).append(Period(start, end, at))

        for node in nodes.values():
            node.values = {r: list(dict.fromkeys(held)) if len(held) > 1 else held for r, held in node.values.items()}
            near = {value for held in node.values.values() for value in held if isinstance(value, int)}
            node.neighbours = np.array(sorted(near), np.int64)
        self.nodes.update(nodes)
        self._classify(nodes.values())
        self._cost += len(facts) + _ENTITY_COST * len(keys)

    def _classify(self, nodes: Collection[Node]) -> None:
        for node in nodes:
            types = tuple(value for _, value in self.steps(node.key, self.type_relations))
            node.classes = types or tuple(int(role(relation, False)) for relation in node.values)
        if bare := [node.key for node in nodes if not node.classes]:
            facts = self.store.facts_to(bare, 1)
            for key, relation in zip(facts["object"].to_pylist(), facts["relation"].to_pylist(), strict=True):
                self.nodes[key].classes = (int(role(relation, True)),)
