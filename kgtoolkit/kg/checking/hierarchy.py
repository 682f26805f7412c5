"""What lies within what: chains of places and classes, and places that exclude one another."""

from collections.abc import Iterable, Sequence

from kgtoolkit.kg.checking.claims import Fact
from kgtoolkit.kg.checking.relations import Relation
from kgtoolkit.kg.checking.view import GraphView, Node

Chains = dict[int, tuple[Fact, ...]]

CHAIN_DEPTH = 8
NARROWING = 4


class Hierarchy:
    """Lives until the view is refreshed."""

    def __init__(self, view: GraphView, relations: Sequence[Relation]) -> None:
        self.view = view
        self._within = tuple(relation.key for relation in relations if relation.contains)
        self._subclass = tuple(view.subclass_relations)
        # A chain only widens: from a country it goes on to the continent, not to whatever else the country is part of.
        breadth = {relation.key: relation.breadth for relation in relations if relation.contains}
        self._onward = {key: tuple(r for r in breadth if breadth[r] * NARROWING >= breadth[key]) for key in breadth}
        self._onward |= dict.fromkeys(self._subclass, self._subclass)
        self._single = {relation.key for relation in relations if relation.contains and relation.values == "one"}
        self._two_way = {relation.key for relation in relations if relation.symmetric}
        self.chaining = {relation.key for relation in relations if relation.chains}
        self._chains: dict[tuple[int, bool], Chains] = {}

    def load(self, keys: Iterable[int]) -> None:
        self.view.load(keys, self._within + self._subclass)

    def above(self, key: int, places: bool = True) -> Chains:
        """The entity and all that is broader, each with the shortest chain of facts that leads there."""
        if (chains := self._chains.get((key, places))) is None:
            chains = self._chains[key, places] = {key: ()}
            frontier = [(key, self._subclass + self._within * places)]
            for low, relations in frontier:
                for relation, high in self.view.steps(low, relations) if len(chains[low]) < CHAIN_DEPTH else ():
                    if (
                        high not in chains
                        and high in self.view.nodes
                        and (low == key or not self._spans(low, relation))
                    ):
                        chains[high] = (*chains[low], (low, relation, high))
                        frontier.append((high, self._onward[relation]))
        return chains

    def is_contained(self, key: int) -> bool:
        return bool(self.view.steps(key, self._within))

    def _spans(self, key: int, relation: int) -> bool:
        """Whether a place lies partly in each of several, as France in five continents. Its towns do not."""
        return relation in self._single and len(self.view[key].values[relation]) > 1

    def _rivals(self, mine: Chains, theirs: Chains, but: int = -1) -> tuple[Fact, ...]:
        """The chains to two places of a kind, if no place of that kind is above both (as when a border has moved)."""
        common = {class_ for key in mine.keys() & theirs.keys() for class_ in self.view[key].classes}
        for theirs_only in (key for key in theirs if key not in mine):
            for mine_only in (key for key in mine if key not in theirs and key != but):
                kinds = set(self.view[mine_only].classes).intersection(self.view[theirs_only].classes)
                if kinds and kinds.isdisjoint(common) and (facts := mine[mine_only] + theirs[theirs_only]):
                    return facts
        return ()

    def tie(self, a: Node, b: Node) -> Fact | None:
        """A fact that binds the two, other than one between equals such as a shared border."""
        for subject, value in ((a, b), (b, a)):
            for relation, values in subject.values.items():
                if value.key in values and relation not in self._two_way:
                    return subject.key, relation, value.key
        return None
