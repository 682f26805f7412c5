"""From the probabilities of a span's options to the one entity that it is linked to, or to none."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from kgtoolkit.documents import Candidate, Form
from kgtoolkit.kg.arrays import borders
from kgtoolkit.linking.arrays import Array, pair
from kgtoolkit.linking.features import Evidence
from kgtoolkit.linking.language import Role
from kgtoolkit.linking.ranker import Ranking
from kgtoolkit.linking.records import Kind
from kgtoolkit.linking.spans import Spans

_RUNNERS_UP, _LEAST_RUNNER_UP = 3, 0.01
_LEAST_CONFIDENCE = 0.25  # where namesakes share nearly all of the probability
_ENOUGH, _ENOUGH_FOR_PIECE = 0.42, 0.55


class Choice(Struct):
    """What has been decided about a span of words."""

    first: int
    last: int
    key: int = -1
    confidence: float = 0.0
    form: Form = "unknown"
    runners_up: tuple[Candidate, ...] = ()
    person: bool = False
    place: bool = False
    inside: bool = False  # it lies in the place that is named next
    tail: int = 0  # the code of the punctuation that ends the entity's name


def choose(choices: Sequence[Choice], ranking: Ranking) -> None:
    """Fills in the choice of each span that has options."""
    evidence, options = ranking.evidence, ranking.evidence.options
    chances = ranking.chances().round(4)
    order = np.lexsort((-chances, options.spans))
    leads = borders(options.spans[order])
    best = order[leads]
    none = 1 - np.bincount(options.spans, chances)[options.spans[best]]
    linked = (chances[best] >= _ENOUGH) | ((chances[best] >= _LEAST_CONFIDENCE) & (none < _LEAST_CONFIDENCE))

    linked &= ~evidence.piece[best] | (chances[best] >= _ENOUGH_FOR_PIECE)

    nouns = options.concept & ~(evidence.reading.named[evidence.last - 1] & (evidence.last - evidence.first > 1))
    shortened = (evidence.kind == Kind.ECHO) | (ranking.features["follows"] > 0.5)
    shortened &= ranking.features["follows_repeat"] == 0
    forms = np.select([nouns, evidence.demonym, shortened], ["concept", "demonym", "short"], "name")
    inside = (
        ranking.features["inside"] | ranking.features["unplaced"] | (evidence.spans.whole[evidence.of] > evidence.last)
    )
    columns = evidence.keys, chances, forms, evidence.person, evidence.place, inside, options.names["tail"]
    chosen = best[linked]
    starts = evidence.first[chosen] - _has_article(evidence, chosen)
    rows = zip(*(column[chosen].tolist() for column in columns), strict=True)
    for span, start, decided in zip(options.spans[chosen].tolist(), starts.tolist(), rows, strict=True):
        choice = choices[span]
        choice.first = start
        choice.key, choice.confidence, choice.form, choice.person, choice.place, choice.inside, choice.tail = decided
    for span in options.spans[best[~linked & nouns[best]]].tolist():
        choices[span].form = "concept"

    places = np.arange(len(order)) - np.flatnonzero(leads)[leads.cumsum() - 1]
    places -= linked[leads.cumsum() - 1]
    others = order[(places >= 0) & (places < _RUNNERS_UP) & (chances[order] >= _LEAST_RUNNER_UP)]
    keys = evidence.keys[others]
    candidates = map(Candidate, evidence.index.ids(keys), keys.tolist(), chances[others].tolist())
    for span, candidate in zip(options.spans[others].tolist(), candidates, strict=True):
        choices[span].runners_up += (candidate,)


def _has_article(evidence: Evidence, options: Array) -> Array:
    """Whether the "The" that opens the sentence is a part of each option's label."""
    reading, first = evidence.reading, evidence.first[options]
    led = reading.spaced[first] & (reading.has(Role.ARTICLE) & reading.capital & ~reading.telling)[first - 1]
    led &= np.append(0, evidence.spans.last)[evidence.of[options]] < first
    rows = np.flatnonzero(led)
    owners, names = evidence.index.bearers(reading.words.span_hashes(first[rows] - 1, evidence.last[options[rows]]))
    labels = pair(rows[owners], names["key"])[names["kind"] == Kind.LABEL]
    return np.isin(pair(np.arange(len(first)), evidence.keys[options]), labels)


def rejoin_pieces(choices: Sequence[Choice], spans: Spans) -> None:
    """Makes one unknown name of neighbouring pieces that are linked to nothing. The others are left with no words."""
    for span in np.flatnonzero(spans.start[1:] == spans.start[:-1])[::-1].tolist():
        left, right = choices[span], choices[span + 1]
        if left.key < 0 and right.key < 0:
            left.last, right.last, left.runners_up, left.form = right.last, right.first, (), "unknown"
