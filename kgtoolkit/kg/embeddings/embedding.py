"""`embed`: decides whether to train, resume or update, then trains, measures and saves."""

import hashlib
import math
import uuid
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from kgtoolkit.errors import InputError
from kgtoolkit.kg.arrays import find
from kgtoolkit.kg.embeddings.calibration import Calibration, calibrate
from kgtoolkit.kg.embeddings.learner import make_learner
from kgtoolkit.kg.embeddings.ranking import Ranking, relation_kinds, summarise
from kgtoolkit.kg.embeddings.recipes import DEFAULT_MODEL, recipe_of
from kgtoolkit.kg.embeddings.report import Action, Embedded, Ranks, Space
from kgtoolkit.kg.embeddings.spaces import Spaces
from kgtoolkit.kg.embeddings.training import Checkpoint, Run
from kgtoolkit.kg.embeddings.triples import Mask, Rows, Triples, read_keys
from kgtoolkit.kg.embeddings.updating import focus, inherit
from kgtoolkit.kg.embeddings.vectors import Vectors
from kgtoolkit.kg.store import Store
from kgtoolkit.progress import say

HELD_SHARE, MAX_HELD = 0.05, 2000
ENOUGH = 100
"""Validation triples, for stopping early and for calibration."""
CHECK_CANDIDATES = 20_000
REPORT_SCORES = 400_000_000
"""Bounds held-out triples times entities, in the figures that nobody asked for."""
LAST_SHARE, LAST_RATE, LAST_EPOCHS, LAST_REPLAY = 0.03, 0.3, 5, 3
"""The last pass, which learns the held-out triples: its share of a time cap, its rate, its greatest length, and how
many other triples go with each."""


@dataclass(frozen=True)
class Request:
    model: str | None = None
    dim: int | None = None
    seconds: float | None = None
    epochs: float | None = None
    seed: int | None = None
    fresh: bool = False
    valid: Path | None = None
    test: Path | None = None
    valid_negatives: Path | None = None
    test_negatives: Path | None = None

    def __post_init__(self) -> None:
        for name, value in (("seconds", self.seconds), ("epochs", self.epochs)):
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"--{name} must be above 0, and is {value}")
        if not 0 <= (self.seed or 0) < 2**32:
            raise InputError(f"--seed must be from 0 to {2**32 - 1}, and is {self.seed}")
        for name, true, false in (
            ("valid", self.valid, self.valid_negatives),
            ("test", self.test, self.test_negatives),
        ):
            if false and not true:
                raise InputError(f"--{name}-negatives needs the true triples too: give --{name}")


class Embedding:
    """One call of `embed`."""

    def __init__(self, store: Store, spaces: Spaces, request: Request) -> None:
        self.store, self.spaces, self.request = store, spaces, request
        self.revision = store.refresh()
        self.triples = Triples.from_store(store)
        files = {request.valid, request.test, request.valid_negatives, request.test_negatives}
        self.keys = {path: read_keys(path, store) for path in files if path}
        self._choose_model()

    def _choose_model(self) -> None:
        """What is not asked for stays as the vectors have it."""
        request, kept = self.request, self.spaces.all()
        self.model = (request.model or (kept[0].space.model if kept else DEFAULT_MODEL)).lower()
        fitting = (each for each in kept if each.space.model == self.model and request.dim in (None, each.space.dim))
        saved = next(fitting, None)
        self.recipe = recipe_of(self.model, saved.space.dim if saved else request.dim)
        self.old = Vectors(saved, self.store) if saved and not request.fresh else None
        self.epochs = request.epochs or (self.old.summary.epochs if self.old else None)
        if request.fresh and kept and not kept[0].space.finished:
            self.spaces.checkpoint.unlink(missing_ok=True)
        self.seed = request.seed if request.seed is not None else self.old.summary.seed if self.old else 0

    def run(self) -> Embedded:
        triples, request = self.triples, self.request
        if not len(triples.rows):
            return Embedded("nothing")
        given = self._given_in_graph()
        added, changed = self._changes(given)
        held = given.copy()
        if not request.valid:
            count = min(int(HELD_SHARE * added.sum()), MAX_HELD)
            if count >= ENOUGH:
                held[triples.hold_out(~given, added & ~given, count, self.seed)] = True
        self.learnt = triples.rows[~held] if held.any() else triples.rows
        self.usable = {path: self._usable(path) for path in self.keys}
        valid = self.usable[request.valid] if request.valid else triples.rows[held & ~given]

        learner = self.learner = make_learner(self.recipe, triples, self.learnt, self.seed)
        action: Action = "trained"
        rows = self.learnt
        if self.old:
            action = "updated" if len(changed) else "kept"
            inherit(learner, triples, self.old)
            rows = triples.rows[focus(learner, triples, changed, self.seed) & ~held]
        run = self._train(rows, valid, held) if len(rows) else None
        seconds = run.seconds if run else 0.0
        finished = self.old.summary.finished if self.old else run is not None and run.stopped != "seconds"

        calibration = self._calibration(valid)
        if not request.valid:
            valid = valid[: max(REPORT_SCORES // (len(triples.entities) * learner.slowness), ENOUGH)]
        valid_ranks = self._rank(valid, request.valid) if len(valid) else None
        tested = self._test(calibration) if given.any() else None  # before it is learnt
        if held.any() and run:
            seconds += self._learn_the_rest(held, run).seconds
        test_ranks, accuracy = tested or self._test(calibration)

        space = self._space(finished)
        if action == "kept" and not request.valid:
            self.spaces.make_latest(space := self.old.summary if self.old else space)
        else:
            self._save(space, calibration)
        if finished and action != "kept":
            self.spaces.checkpoint.unlink(missing_ok=True)
        action = "resumed" if run and run.first_step and not self.old else action
        epochs, stopped = (run.epochs, run.stopped) if run else (0.0, None)
        return Embedded(action, space, seconds, epochs, stopped, valid_ranks, test_ranks, accuracy)

    def _given_in_graph(self) -> Mask:
        """The graph's triples that are also validation or test triples, and so must wait until they are measured."""
        given = np.zeros(len(self.triples.rows) + 1, bool)
        for path in filter(None, (self.request.valid, self.request.test)):
            given[self.triples.locate(self.keys[path])] = True
        if given[:-1].mean() > 0.5:
            say("Most of the graph is among the validation or test triples: the figures show recall, not prediction.")
            given[:] = False
        return given[:-1]

    def _changes(self, given: Mask) -> tuple[Mask, Rows]:
        """The triples to learn, and the rows added or removed. Lets go of old vectors that cannot serve."""
        triples = self.triples
        if self.old:
            before, summary = self.old.triples, self.old.summary
            added = find(before.fingerprints, triples.fingerprints) < 0
            removed = before.rows[find(triples.fingerprints, before.fingerprints) < 0]
            changed = np.concatenate([triples.rows[added], triples.rows_of(before.keys_of(removed))])
            as_asked = summary.finished and self.seed == summary.seed and self.epochs == summary.epochs
            if (len(changed) or as_asked) and not (given & ~added).any() and not added.all():
                return added, changed
            self.old = None
        return np.ones(len(triples.rows), bool), triples.rows

    def _usable(self, path: Path) -> Rows:
        rows = self.triples.rows_of(self.keys[path])
        rows = rows[self.triples.covered(rows, self.learnt)]
        if not len(rows):
            raise InputError(f"{path}: none of its {len(self.keys[path]):,} triples uses only the graph's own ids")
        return rows

    def _ranking(self, rows: Rows, sample: int | None = None) -> Ranking:
        true = [self.usable[path] for path in (self.request.valid, self.request.test) if path]
        return Ranking(rows, [self.triples.rows, *true], len(self.triples.entities), sample)

    def _train(self, rows: Rows, valid: Rows, held: Mask) -> Run:
        epochs = self.epochs or self.recipe.epochs(len(self.triples.rows))
        seconds = (self.request.seconds or math.inf) * (1 - LAST_SHARE * bool(held.any()))
        validation = None
        if len(valid) >= ENOUGH:
            thinning = math.isqrt(self.learner.slowness)
            sample = np.random.default_rng(0).permutation(valid)[: max(MAX_HELD // thinning, ENOUGH)]
            validation = self._ranking(sample, CHECK_CANDIDATES // thinning)
        run = hashlib.sha256(repr((self.recipe, float(epochs), self.seed, self.old and self.old.summary)).encode())
        for array in (self.triples.fingerprints, held):
            run.update(array.data)
        checkpoint = Checkpoint(self.spaces.checkpoint, run.hexdigest())
        return Run(self.learner, rows, epochs, seconds, validation, checkpoint).train(f"Training {self.model}")

    def _learn_the_rest(self, held: Mask, run: Run) -> Run:
        """So that the vectors know every fact."""
        others = np.random.default_rng(self.seed).choice(self.learnt, LAST_REPLAY * held.sum())
        rows = np.concatenate([self.triples.rows[held], others])
        seconds = (self.request.seconds or math.inf) * LAST_SHARE
        epochs = min(max(run.epochs, 1), LAST_EPOCHS)
        return Run(self.learner, rows, epochs, seconds, rate=LAST_RATE).train("Learning the held-out facts")

    def _calibration(self, valid: Rows) -> Calibration:
        false = self.usable[self.request.valid_negatives] if self.request.valid_negatives else None
        enough = len(valid) >= ENOUGH or false is not None
        if self.old and not enough:
            before = self.old.calibration.weights
            return Calibration(
                np.vstack([before, before.mean(0)])[find(self.old.triples.relations, self.triples.relations)]
            )
        return calibrate(self.learner.score, self.triples, valid if enough else self.learnt, false, self.seed)

    def _rank(self, rows: Rows, path: Path | None) -> Ranks:
        skipped = len(self.keys[path]) - len(rows) if path else 0
        return summarise(self._ranking(rows).ranks(self.learner), self._kinds[rows[:, 1]], skipped)

    @cached_property
    def _kinds(self) -> NDArray[np.str_]:
        return relation_kinds(self.triples.rows, len(self.triples.relations))

    def _test(self, calibration: Calibration) -> tuple[Ranks | None, float | None]:
        test, negatives, accuracy = self.request.test, self.request.test_negatives, None
        if test is None:
            return None, None
        if negatives:
            degrees = self.triples.degrees(self.triples.rows)[0]
            true, false = (calibration.of(self.learner.score, self.usable[path], degrees) for path in (test, negatives))
            accuracy = float(np.concatenate([true > 0.5, false <= 0.5]).mean())
        return self._rank(self.usable[test], test), accuracy

    def _space(self, finished: bool) -> Space:
        triples = self.triples
        id = self.old.space if self.old else uuid.uuid4().hex[:12]
        counts = len(triples.entities), len(triples.relations), len(triples.rows)
        return Space(id, self.model, self.recipe.dim, *counts, self.seed, self.epochs, finished, self.revision)

    def _save(self, space: Space, calibration: Calibration) -> None:
        entities, relations = self.learner.vectors()
        if not all(torch.isfinite(table.sum()) for table in (entities, relations)):
            self.spaces.checkpoint.unlink(missing_ok=True)
            raise InputError(f"{self.model} diverged on this graph, and nothing was saved: try another --model")
        weights = {**self.learner.state(), "entity_vectors": entities, "relation_vectors": relations}
        arrays = {
            "keys.entities": self.triples.entities,
            "keys.relations": self.triples.relations,
            "triples": self.triples.rows,
            "degrees": self.triples.degrees(self.triples.rows)[0].astype(np.int32),
            **calibration.arrays(),
        }
        self.spaces.save(space, arrays | {name: each.contiguous().cpu().numpy() for name, each in weights.items()})
