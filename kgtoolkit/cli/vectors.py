"""Commands on entity vectors."""

from pathlib import Path
from typing import Annotated

import typer

from kgtoolkit.cli.app import JsonOption, WorkspaceOption, app, print_json
from kgtoolkit.kg.embeddings.report import Embedded, Ranked, Ranks
from kgtoolkit.progress import printable, say
from kgtoolkit.workspace import Workspace
from kgtoolkit.workspace.vectors import TOP

EntityArgument = Annotated[str, typer.Argument(help="An id or a name.")]
RelationArgument = Annotated[str, typer.Argument(help="A relation's id or name.")]
TopOption = Annotated[int, typer.Option(metavar="N", help="How many to list.")]


@app.command()
def embed(
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="transe (the default, unless the vectors have another), distmult, complex, rotate, transe-original, "
            "or another PyKEEN model.",
        ),
    ] = None,
    dim: Annotated[int | None, typer.Option(metavar="N", help="Numbers in a vector.")] = None,
    seconds: Annotated[float | None, typer.Option(metavar="N", help="Train for at most this long.")] = None,
    epochs: Annotated[
        float | None, typer.Option(metavar="N", help="Passes over the graph; by default its size decides.")
    ] = None,
    valid: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Triples to stop early on; else some are held out.")
    ] = None,
    test: Annotated[Path | None, typer.Option(metavar="FILE", help="Triples to report on.")] = None,
    valid_negatives: Annotated[
        Path | None, typer.Option(metavar="FILE", help="False triples to calibrate plausibility on.")
    ] = None,
    test_negatives: Annotated[
        Path | None, typer.Option(metavar="FILE", help="False triples to report accuracy on.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start a new space, and do not update the old.")] = False,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Makes the run repeatable.")] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train entity vectors, or update them after the graph has changed."""
    embedded = Workspace(workspace).embed(
        model,
        dim,
        seconds=seconds,
        epochs=epochs,
        seed=seed,
        fresh=fresh,
        valid=valid,
        test=test,
        valid_negatives=valid_negatives,
        test_negatives=test_negatives,
    )
    if as_json:
        print_json(embedded)
    else:
        _print_embedded(embedded)


def _print_embedded(embedded: Embedded) -> None:
    if (space := embedded.space) is None:
        print("There is nothing to embed: no fact in the graph joins two entities.")
        return
    what = f"{space.model} vectors of dimension {space.dim} for {space.entities:,} entities"
    if embedded.action == "kept":
        print(f"The {what} are up to date. --fresh trains new ones.")
    else:
        print(f"{embedded.action.capitalize()} {what}: {embedded.epochs:.1f} epochs, {embedded.train_seconds:.1f} s.")
    if embedded.stopped == "validation":
        print("Training stopped early, when validation no longer improved.")
    if not space.finished:
        print("The time cap cut training short: run `kgtoolkit embed` again to go on.")
    if embedded.valid or embedded.test:
        print(f"\n{'':10}{'triples':>9}{'MRR':>8}{'of tails':>10}{'of heads':>10}{'hits@1':>8}{'hits@10':>9}")
    for name, ranks in (("validation", embedded.valid), ("test", embedded.test)):
        if ranks:
            _print_ranks(name, ranks)
    if embedded.accuracy is not None:
        print(f"\nAccuracy on the true and false test triples: {embedded.accuracy:.3f}")


def _print_ranks(name: str, ranks: Ranks) -> None:
    mrrs = f"{ranks.mrr:8.3f}{ranks.tail_mrr:10.3f}{ranks.head_mrr:10.3f}"
    skipped = f"  ({ranks.skipped:,} with an unseen entity or relation skipped)" if ranks.skipped else ""
    print(f"{name:10}{ranks.triples:9,}{mrrs}{ranks.hits_at_1:8.3f}{ranks.hits_at_10:9.3f}{skipped}")
    for kind, part in (ranks.kinds or {}).items():
        _print_ranks(f"  {kind}", part)


@app.command()
def predict(
    entity: EntityArgument,
    relation: RelationArgument,
    top: TopOption = TOP,
    inverse: Annotated[bool, typer.Option("--inverse", help="Rank subjects: the entity is the value.")] = False,
    new_only: Annotated[bool, typer.Option("--new-only", help="Leave out what the graph holds.")] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rank the likely values of an entity's relation, by the vectors."""
    ranked = Workspace(workspace).predict(entity, relation, top, inverse=inverse, new_only=new_only)
    _print_ranked(ranked, as_json, "plausibility")


@app.command()
def similar(
    entity: EntityArgument, top: TopOption = TOP, workspace: WorkspaceOption = None, as_json: JsonOption = False
) -> None:
    """List the entities whose vectors are nearest to an entity's."""
    _print_ranked(Workspace(workspace).similar(entity, top), as_json, "cosine")


def _print_ranked(ranked: list[Ranked], as_json: bool, measure: str) -> None:
    if as_json:
        print_json(ranked)
        return
    print(f"{'rank':>7}{measure:>14}  entity")
    for each in ranked:
        name = each.id if each.label == each.id else f"{each.label} ({each.id})"
        figure = each.score if each.plausibility is None else each.plausibility
        print(printable(f"{each.rank:7,}{figure:14.3f}  {name}{', in the graph' if each.known else ''}"))


@app.command()
def plausibility(
    subject: EntityArgument,
    relation: RelationArgument,
    value: EntityArgument,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give the probability that a triple is true, by the vectors alone."""
    probability = Workspace(workspace).plausibility(subject, relation, value)
    if as_json:
        print_json({"plausibility": probability})
    else:
        print(f"{probability:.3f}")


@app.command()
def export_vectors(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .parquet or .npz file to write.")],
    relations: Annotated[bool, typer.Option("--relations", help="Write the relations' vectors.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write the vectors, with ids and labels, for other programs."""
    say(f"Wrote {Workspace(workspace).export_vectors(file, relations):,} vectors to {file}.")
