"""One model's figures on one set of labelled documents."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from msgspec import Struct

from kgtoolkit.evaluation.labels import Labelled, Swap
from kgtoolkit.evaluation.ranking import Ranking, interval
from kgtoolkit.results import Finding, Result

_GUESSES = 3


class Figures(Struct, frozen=True, kw_only=True, dict=True):
    """Percentages; None where the documents allow no such figure."""

    file: str
    method: str
    documents: int
    anomalous: int
    auroc: float | None
    auroc_interval: tuple[float, float] | None
    average_precision: float | None
    located: float | None
    """Of the documents with swaps: the oddest mention is a swapped one."""
    caught: float | None
    """Of the documents with swaps: a swapped mention is contradicted. In a set that marks no swaps, of the
    anomalous documents: any mention is."""
    corrected: float | None
    """Of the swapped mentions that are contradicted: the original is among the first three expected values."""
    false_alarms: float | None
    """Of the normal documents: a mention is contradicted."""
    documents_per_second: float

    @cached_property
    def curve(self) -> tuple[list[float], list[float]] | None:
        """The ROC curve's false and true positive rates. It is no part of the JSON."""
        return None


def swap_under(mention: Finding, swaps: Iterable[Swap]) -> Swap | None:
    return next((swap for swap in swaps if mention.start < swap.end and swap.start < mention.end), None)


def measure(
    file: str, method: str, labels: Sequence[Labelled], results: Sequence[Result], seconds: float, seed: int = 0
) -> Figures:
    pairs = list(zip(labels, results, strict=True))
    anomalous = sum(label.anomalous for label in labels)
    ranking = None
    if 0 < anomalous < len(labels):
        ranking = Ranking([label.anomalous for label in labels], [result.anomaly for result in results])

    swapped = [(label.swaps, result) for label, result in pairs if label.swaps]
    hits = [[(m, swap) for m in _contradicted(r) if (swap := swap_under(m, swaps))] for swaps, r in swapped]
    oddest = [(swaps, max(result.mentions, key=lambda m: m.anomaly, default=None)) for swaps, result in swapped]
    figures = Figures(
        file=file,
        method=method,
        documents=len(labels),
        anomalous=anomalous,
        auroc=ranking.auroc() if ranking else None,
        auroc_interval=interval(ranking.resampled(seed)) if ranking else None,
        average_precision=ranking.average_precision() if ranking else None,
        located=_percent(mention and swap_under(mention, swaps) for swaps, mention in oddest),
        caught=_percent(hits or (_contradicted(result) for label, result in pairs if label.anomalous)),
        corrected=_percent(swap.original in m.expected[:_GUESSES] for found in hits for m, swap in found),
        false_alarms=_percent(_contradicted(result) for label, result in pairs if not label.anomalous),
        documents_per_second=len(labels) / seconds,
    )
    vars(figures)["curve"] = ranking.curve() if ranking else None
    return figures


def _contradicted(result: Result) -> list[Finding]:
    return [mention for mention in result.mentions if mention.verdict == "contradicted"]


def _percent(outcomes: Iterable[object]) -> float | None:
    flags = list(map(bool, outcomes))
    return 100 * sum(flags) / len(flags) if flags else None
