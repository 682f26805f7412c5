"""How much sooner `embed` reaches the test MRR that a tuned, stock PyKEEN reaches in four minutes.

    python benchmarks/embedding_speed.py DATA [--seconds 240]

Both train TransE at dimension 128 on CoDEx-M, on a GPU if there is one. `embed` runs from nothing under longer and
longer time caps until it is level.
"""

import argparse
import time
from contextlib import suppress
from pathlib import Path

import torch
from pykeen.models import TransE
from pykeen.training import SLCWATrainingLoop, TrainingCallback

from kgtoolkit import Workspace
from kgtoolkit.kg.embeddings.learner import make_learner
from kgtoolkit.kg.embeddings.pykeen_models import factory_of
from kgtoolkit.kg.embeddings.ranking import Ranking
from kgtoolkit.kg.embeddings.recipes import recipe_of
from kgtoolkit.kg.embeddings.triples import Triples, read_keys

WORK = Path(__file__).parent / "work" / "embedding-speed"
DIM = 128
RATIOS = (200, 140, 100, 70, 50, 35, 20, 10)


class Clock(TrainingCallback):
    def __init__(self, seconds):
        super().__init__()
        self.cap, self.start, self.seconds = seconds, None, 0.0

    def pre_batch(self, **kwargs):
        self.start = self.start or time.perf_counter()
        self.seconds = time.perf_counter() - self.start
        if self.seconds >= self.cap:
            raise TimeoutError


def stock_pykeen(workspace: Workspace, folder: Path, seconds: float) -> tuple[float, float]:
    """Its training time and MRR. Our ranking measures it, since PyKEEN's gives the same figure and takes minutes."""
    triples, recipe = Triples.from_store(workspace.store), recipe_of("transe", DIM)
    learner = make_learner(recipe, triples, triples.rows, seed=0)
    factory = factory_of(recipe, triples, triples.rows)
    tuned = {"scoring_fct_norm": 2, "entity_constrainer": None, "loss": "crossentropy"}
    model = TransE(triples_factory=factory, embedding_dim=DIM, random_seed=0, **tuned).to(learner.device)
    loop = SLCWATrainingLoop(
        model=model,
        triples_factory=factory,
        optimizer="adam",
        optimizer_kwargs={"lr": 0.01},
        negative_sampler_kwargs={"num_negs_per_pos": 32},
        automatic_memory_optimization=False,
    )
    clock = Clock(seconds)
    with suppress(TimeoutError):
        loop.train(factory, num_epochs=10**6, batch_size=1024, use_tqdm=False, pin_memory=False, callbacks=clock)
    trained = *model.entity_representations, *model.relation_representations
    with torch.no_grad():
        for ours, theirs in zip(learner.vectors(), trained, strict=True):
            ours.copy_(theirs())
    valid, test = (triples.rows_of(read_keys(folder / name, workspace.store)) for name in ("valid.tsv", "test.tsv"))
    return clock.seconds, Ranking(test, [triples.rows, valid], len(triples.entities)).mrr(learner)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seconds", type=float, default=240, help="for stock PyKEEN")
    arguments = parser.parse_args()
    folder, workspace = arguments.data / "link-prediction" / "codex-m", Workspace(WORK)
    workspace.ingest(folder / "train.tsv")
    seconds, target = stock_pykeen(workspace, folder, arguments.seconds)
    print(f"stock PyKEEN {seconds:6.1f} s  MRR {target:.4f}", flush=True)
    for ratio in RATIOS:
        files = {"valid": folder / "valid.tsv", "test": folder / "test.tsv"}
        ours = workspace.embed("transe", DIM, seconds=seconds / ratio, fresh=True, **files)
        print(f"kgtoolkit    {ours.train_seconds:6.1f} s  MRR {ours.test.mrr:.4f}", flush=True)
        if ours.test.mrr >= target:
            print(f"level {seconds / ours.train_seconds:.0f} times sooner (target 20, aim 50)")
            return
    print(f"not level in 1/{RATIOS[-1]} of the time")


if __name__ == "__main__":
    main()
