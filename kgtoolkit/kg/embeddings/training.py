"""One run of training: the learning rate's schedule, the time cap, early stopping and the checkpoint."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from safetensors import safe_open
from safetensors.torch import save_file

from kgtoolkit.kg.embeddings.learner import Learner
from kgtoolkit.kg.embeddings.ranking import Ranking
from kgtoolkit.kg.embeddings.triples import Rows
from kgtoolkit.progress import bar

COOLING = 0.5
"""The last share of a run, over which the rate falls to zero."""
CHECKS = 10
PATIENCE = 3
QUICK_COOLING = 0.1
NOISE = 0.003
"""Of validation MRR: a checkpoint replaces the final weights only if it is better by more."""
HURRIED_CHECK_SECONDS = 20
SCORES_A_STEP, WEIGHTS_A_STEP = 50_000, 20_000
"""What validation may score, and a checkpoint write, for each step of training: a small part of the time."""


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: str
    """Names the data and the settings. The checkpoint of another run is ignored."""

    def save(self, learner: Learner, step: int) -> None:
        aside = self.path.with_suffix(".part")  # always this name, so that killed runs do not pile up gigabytes
        save_file(learner.state(), aside, {"run": self.run, "step": str(step)})
        aside.replace(self.path)

    def load(self, learner: Learner) -> int:
        """Returns the number of steps behind the weights, 0 if there are none."""
        if not self.path.exists():
            return 0
        with safe_open(self.path, "pt") as file:
            if file.metadata()["run"] != self.run:
                return 0
            for name, weights in learner.state().items():
                weights.copy_(file.get_tensor(name))
            return int(file.metadata()["step"])


class Run:
    """Progress is the larger of the shares of the steps and of the seconds, so a capped run cools down in time too."""

    def __init__(
        self,
        learner: Learner,
        rows: Rows,
        epochs: float,
        seconds: float = math.inf,
        validation: Ranking | None = None,
        checkpoint: Checkpoint | None = None,
        rate: float = 1.0,
    ) -> None:
        self.learner, self.rows, self.validation, self.checkpoint = learner, rows, validation, checkpoint
        self.cap, self.rate = seconds, rate
        self.steps = math.ceil(epochs * learner.steps(len(rows)))
        self.step = self.first_step = checkpoint.load(learner) if checkpoint else 0
        self.seconds = 0.0
        self.stopped: Literal["epochs", "validation", "seconds"] = "epochs"
        self._progress, self._end = 0.0, 1.0
        self._checks, self._checked_at = CHECKS * self.step // self.steps, 0.0
        self._check_from = self.step + self._between_checks()
        self._best, self._misses = -math.inf, 0

    @property
    def epochs(self) -> float:
        return self.step / self.learner.steps(len(self.rows))

    def train(self, description: str) -> "Run":
        with bar(description, 1) as advance:
            start = time.perf_counter()
            self.learner.train(self.rows, lambda: self._pace(start, advance))
        if self.checkpoint:
            if self.validation and self._best > 0 and self._best > self.validation.mrr(self.learner) + NOISE:
                self.checkpoint.load(self.learner)
            elif self.stopped == "seconds":
                self.checkpoint.save(self.learner, self.step)
        return self

    def _pace(self, start: float, advance: Callable[[float], None]) -> float:
        before, self.seconds = self.seconds, time.perf_counter() - start
        by_steps, by_time = self.step / self.steps, self.seconds / self.cap
        progress = max(by_steps, by_time)
        advance(progress - self._progress)
        self._progress = progress
        last_step = self.seconds - before if self.step > self.first_step else 0
        if progress >= self._end or self.seconds + 2 * last_step >= self.cap:
            if self.stopped == "epochs" and by_steps < 1:
                self.stopped = "seconds"
            return 0.0
        hurried = by_time > by_steps and self.seconds < self._checked_at + HURRIED_CHECK_SECONDS
        due = int(CHECKS * progress) > self._checks and self.step >= self._check_from
        if due and not hurried and self.stopped == "epochs":
            self._check()
            self._checked_at = self.seconds = time.perf_counter() - start
        self.step += 1
        return self.rate * min(1, (1 - progress) / COOLING, (self._end - progress) / QUICK_COOLING)

    def _between_checks(self) -> int:
        scores = len(self.validation.queries) * self.validation.width if self.validation else 0
        weights = sum(each.numel() for each in self.learner.state().values())
        return max(scores // SCORES_A_STEP, weights // WEIGHTS_A_STEP // self.learner.slowness)

    def _check(self) -> None:
        self._checks, self._check_from = int(CHECKS * self._progress), self.step + self._between_checks()
        mrr = self.validation.mrr(self.learner) if self.validation else None
        if mrr is None or mrr > self._best:
            self._best, self._misses = mrr or 0.0, 0
            if self.checkpoint:
                self.checkpoint.save(self.learner, self.step)
            return
        self._misses += 1
        if self._misses == PATIENCE and self._progress + QUICK_COOLING < 1:
            self._end, self.stopped = self._progress + QUICK_COOLING, "validation"
