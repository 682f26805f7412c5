"""What the judge knows of each mention: what was claimed of it, and how well it fits with the others."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kgtoolkit.documents import Document, Mention
from kgtoolkit.kg.checking.claims import Fit
from kgtoolkit.kg.checking.compare import Comparer
from kgtoolkit.kg.checking.view import Node
from kgtoolkit.lm.detector import Knowledge
from kgtoolkit.lm.grounded.claims import Reading
from kgtoolkit.lm.grounded.company import Company
from kgtoolkit.lm.grounded.inputs import Floats
from kgtoolkit.lm.grounded.parts import Parts
from kgtoolkit.lm.grounded.sections import CONCEPT, KINDS, NAMES, Section

_OUTCOMES = 9
_WORD = re.compile(r"\w{3,}")
_NEIGHBOURS = 60


class _Profile(Struct, gc=False):
    """An entity's surroundings: itself first, then its values, what contains it, and what its description names."""

    keys: NDArray[np.int64]
    weights: Floats  # (3, keys): how closely it is tied to each; how telling it is to share each; which are places
    types: NDArray[np.int64]
    vector: Floats
    traits: tuple[float, ...]
    names: frozenset[str]


class Clues:
    def __init__(self, knowledge: Knowledge, company: Company) -> None:
        self._knowledge, self._company = knowledge, company
        self.forget()

    def forget(self) -> None:
        """Call when the graph has changed."""
        self._profiles: dict[int, _Profile] = {}
        self.parts = Parts(self._knowledge.linker)

    def prepare(self, mentions: Sequence[Mention], comparer: Comparer) -> None:
        """Profiles the entities that these mentions name."""
        view, linker, vectors = comparer.view, self._knowledge.linker, self._knowledge.vectors
        keys = {*self.parts.find(mentions), *(mention.key for mention in mentions)} - self._profiles.keys() - {-1}
        comparer.load(keys)
        nodes = [view[key] for key in sorted(keys)]
        if not nodes:
            return
        own = np.array([node.key for node in nodes], np.int64)
        described = linker.link([Document("", node.description[:300]) for node in nodes])
        ties = [
            _ties(node, [m.key for m in found if m.key >= 0], comparer)
            for node, found in zip(nodes, described, strict=True)
        ]
        near = np.array([key for tied in ties for key in tied], np.int64)
        strength, place = np.array([pair for tied in ties for pair in tied.values()], np.float32).T
        telling = np.exp(-0.35 * linker.popularity(near))
        weights, types = np.stack([strength, telling, place * telling**0.5]).astype(np.float32), linker.types(near)
        directions = vectors.of(own) if vectors else np.zeros((len(nodes), 1), np.float32)
        directions = directions / (np.linalg.norm(directions, axis=1, keepdims=True) + 1e-9)
        start = 0
        for node, tied, vector, fame in zip(nodes, ties, directions, linker.popularity(own).tolist(), strict=True):
            part, start = slice(start, start + len(tied)), start + len(tied)
            traits = (fame, np.log1p(len(node.neighbours)), bool(node.description), np.log1p(place[part].sum()))
            names = frozenset(_WORD.findall(f"{node.label} {node.description}".lower()))
            self._profiles[node.key] = _Profile(near[part], weights[:, part], types[part], vector, traits, names)

    def subject_matter(self, section: Section, size: int) -> Floats:
        """(1, size): the sum of the named entities' vectors, padded or cut to fit. One more view of the topic."""
        total = np.zeros((1, size), np.float32)
        for mention in section.mentions:
            if mention.key >= 0:
                vector = self._profiles[mention.key].vector[:size]
                total[0, : len(vector)] += vector
        return total

    def plausibility(self, readings: Sequence[Reading]) -> list[float]:
        """What the embeddings make of each claim; NaN where they cannot say."""
        vectors = self._knowledge.vectors
        if not vectors or not readings:
            return [np.nan] * len(readings)
        triples = [
            (r.claim.subject, r.claim.relation.key, r.claim.value if isinstance(r.claim.value, int) else -1)
            for r in readings
        ]
        return vectors.plausibility(*np.array(triples, np.int64).T).tolist()

    def of(self, section: Section, swapped: Floats, readings: Sequence[Reading], plausible: Sequence[float]) -> Floats:
        """(mentions, clues). `swapped` holds the reader's logits."""
        mentions, kinds = self.parts.exposed(section.mentions), section.kinds
        words = Counter(_WORD.findall(section.text.lower()))
        topic = next((position for position, kind in enumerate(kinds) if kind in NAMES), 0)
        own = []
        for position, mention in enumerate(mentions):
            parts = _WORD.findall(mention.text.lower())
            profile = self._profiles.get(mention.key)
            context = profile.names.difference(parts) if profile else frozenset()
            echoed = sum(word in words for word in context if len(word) > 3)
            own.append(
                (
                    mention.confidence,
                    mention.key >= 0,
                    bool(mention.runners_up),
                    position == topic,
                    position / len(mentions),
                    len(mentions) ** -0.5,
                    min(len(parts), 4),
                    sum(words[word] > 1 for word in parts) / (len(parts) or 1),
                    min(echoed, 4),
                    echoed / (len(context) or 1),
                    bool(profile and profile.names.issuperset(parts)),
                    *(profile.traits if profile else (0, 0, 0, 0)),
                )
            )
        blocks = [
            np.array(own, np.float32),
            np.eye(KINDS, dtype=np.float32)[kinds],
            swapped[: len(mentions), None],
            _outcomes(len(mentions), readings, plausible),
            self._closeness(mentions, kinds, topic),
        ]
        return np.concatenate(blocks, axis=1, dtype=np.float32)

    def _closeness(self, mentions: list[Mention], kinds: list[int], topic: int) -> Floats:
        """Each measure of closeness: to the topic, to the closest name, to names on average, to the names either
        side, and to the common nouns."""
        linked = [position for position, mention in enumerate(mentions) if mention.key >= 0]
        table = np.zeros((len(kinds), 9 * 6 + 4), np.float32)
        if not linked:
            return table
        keys = np.array([mentions[position].key for position in linked], np.int64)
        profiles = [self._profiles[key] for key in keys.tolist()]
        count, sizes = len(keys), [len(profile.keys) for profile in profiles]
        near, columns = np.unique(np.concatenate([profile.keys for profile in profiles]), return_inverse=True)
        tied = np.zeros((3, count, len(near)), np.float32)
        tied[:, np.repeat(np.arange(count), sizes), columns] = np.concatenate([p.weights for p in profiles], axis=1)
        itself, types = near.searchsorted(keys), np.empty(len(near), np.int64)
        types[columns] = np.concatenate([profile.types for profile in profiles])

        direct, shared = tied[0][:, itself], tied[1:] @ tied[1:].transpose(0, 2, 1)
        # What the others are tied to, of this one's type, that the text leaves out: the name it may have displaced.
        absent = (types[:, None] == types[itself]) & (types[:, None] >= 0)
        absent[itself] = False
        displaced = np.minimum(tied[0] @ absent.astype(np.float32), 1).T
        vectors, together = np.stack([profile.vector for profile in profiles]), self._company.together(keys)
        alone = together.diagonal()
        measures = np.stack(
            [
                direct**0.5,
                direct.T**0.5,
                np.log1p(30 * shared[0]),
                np.log1p(30 * shared[1]),
                displaced,
                vectors @ vectors.T,
                np.log1p(together),
                together / np.sqrt(np.outer(alone + 1, alone + 1)),
                types[itself][:, None] == types[itself],
            ],
            dtype=np.float32,
        )
        others = keys[:, None] != keys
        measures *= others
        common = np.array([kinds[position] == CONCEPT for position in linked])
        names, order = np.flatnonzero(~common), np.arange(count)
        sides = np.zeros((4, count, count), np.float32)
        if topic in linked:
            sides[0, :, linked.index(topic)] = 1
        sides[1] = (others & ~common) / np.maximum((others & ~common).sum(1, keepdims=True), 1)
        if len(names):
            sides[2, order, names[np.maximum(names.searchsorted(order) - 1, 0)]] = 1
            sides[3, order, names[np.minimum(names.searchsorted(order, "right"), len(names) - 1)]] = 1
        pooled = [
            np.einsum("mij,sij->ism", measures, sides).reshape(count, -1),
            (measures * ~common).max(2).T,
            (measures * common).max(2).T,
            np.stack([np.log1p(alone), np.log1p(count - others.sum(1)), sides[0].sum(1), sides[1].max(1)], axis=1),
        ]
        table[linked] = np.concatenate(pooled, axis=1)
        return table


def _ties(node: Node, described: list[int], comparer: Comparer) -> dict[int, tuple[float, bool]]:
    """For each entity near this one, how close the tie is and whether it places this one."""
    ties = {node.key: (1.0, True)}
    for relation, values in sorted(node.values.items(), key=lambda item: -len(item[1])):
        if relation not in comparer.view.type_relations:
            tie = (1 / len(values), relation in comparer.chaining)
            ties.update((value, tie) for value in values[:_NEIGHBOURS] if isinstance(value, int))
    ties.update((key, (0.7, True)) for key in (*described, *comparer.above(node.key)) if ties.get(key, (0,))[0] < 0.7)
    return ties


def _outcomes(mentions: int, readings: Sequence[Reading], plausible: Sequence[float]) -> Floats:
    """For each mention as a value and as a subject: the likeliest reading with each outcome, and what the
    embeddings think of the likeliest that the graph does not settle."""
    table = [[0.0] * (2 * (_OUTCOMES + 3) + 2) for _ in range(mentions)]
    for reading, plausibility in zip(reversed(readings), reversed(plausible), strict=True):
        outcome, chance = _outcome(reading), reading.probability
        for position, side in ((reading.value, 0), (reading.subject, _OUTCOMES + 3)):
            row = table[position]
            row[side + outcome] = chance
            row[-2 + (outcome > 0)] += reading.clarity * (outcome < 5)
            if outcome and plausibility == plausibility:
                logit = np.log((plausibility + 1e-4) / (1.0001 - plausibility))
                row[side + _OUTCOMES : side + _OUTCOMES + 3] = chance * logit, chance * plausibility, chance
    return np.array(table, np.float32)


def _outcome(reading: Reading) -> int:
    fit, relation = reading.comparison.fit, reading.claim.relation
    if reading.verdict != "unverified":
        return 0 if reading.verdict == "supported" else 1
    if fit is Fit.DIFFERS:
        return 2 if relation.exclusive else 3 if relation.several < 0.3 else 4
    if fit in (Fit.COMPATIBLE, Fit.OTHER_TIME):
        return 5 if fit is Fit.COMPATIBLE else 2
    return 6 if fit is Fit.SILENT else 7 if fit is Fit.UNKNOWN_VALUE else 8
