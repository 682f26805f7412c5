"""The commands `relations` and `demo`."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from kgtoolkit.cli.app import JsonOption, SeedOption, WorkspaceOption, app, print_json
from kgtoolkit.cli.terminal import print_result
from kgtoolkit.cli.text import ModelOption
from kgtoolkit.errors import InputError
from kgtoolkit.kg.checking.relations import Relation, Values
from kgtoolkit.lm.detector import DEFAULT_ENCODER
from kgtoolkit.progress import printable, say
from kgtoolkit.workspace import Workspace

_VALUES = {"one": "one value", "complete": "complete list", "partial": "partial list"}
_TRAITS = ("symmetric", "contains", "chains", "changes", "overridden")


@app.command()
def relations(
    relation: Annotated[str | None, typer.Argument(help="One relation's id or name (else all).")] = None,
    values: Annotated[
        Values | None, typer.Option(help="Override: a subject has one value, a complete list or a partial one.")
    ] = None,
    contains: Annotated[bool | None, typer.Option(help="Override: the subject lies within the value.")] = None,
    chains: Annotated[bool | None, typer.Option(help="Override: it holds of what contains its value.")] = None,
    changes: Annotated[bool | None, typer.Option(help="Override: the value changes over time.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to what was learnt.")] = False,
    method: ModelOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what was learnt of each relation, or override it."""
    space = Workspace(workspace)
    if reset or any(given is not None for given in (values, contains, chains, changes)):
        if relation is None:
            raise InputError("name the relation to override, as in `kgtoolkit relations spouse --values partial`")
        space.override(relation, values, contains=contains, chains=chains, changes=changes, reset=reset, method=method)
    shown = [space.relation(relation, method)] if relation else space.relations(method)
    if as_json:
        for each in shown:
            internal = ("key", "regions", "reverses")
            record = {name: value for name, value in msgspec.structs.asdict(each).items() if name not in internal}
            print_json(record | {"kind": each.kind.name.lower()})
    else:
        _print_relations(shown)


def _print_relations(shown: list[Relation]) -> None:
    width = min(max(len("relation"), *(len(relation.label) for relation in shown)), 44)
    typer.echo(f"{'relation':{width}}  {'facts':>9}  {'takes':13}  {'text differs':>12}  also")
    for relation in shown:
        text = f"{relation.missed} of {relation.stated}" if relation.stated else ""
        traits = ", ".join(trait for trait in _TRAITS if getattr(relation, trait))
        label = printable(relation.label)[:width]
        typer.echo(
            f"{label:{width}}  {relation.facts:9,}  {_VALUES[relation.values]:13}  {text:>12}  {traits}".rstrip()
        )


@app.command()
def demo(
    store: Annotated[str | None, typer.Option(metavar="URI", help="Keep the sample's graph in Neo4j.")] = None,
    encoder: Annotated[str, typer.Option(help="A Hugging Face encoder's name, or its folder.")] = DEFAULT_ENCODER,
    seed: SeedOption = 0,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the whole pipeline on a small bundled sample, and catch an error."""
    for result in Workspace(workspace).demo(store, encoder=encoder, seed=seed):
        (print_json if as_json else print_result)(result)
    sys.stdout.flush()
    installed = Path(sys.executable).with_name("kgtoolkit")
    installed = installed.relative_to(Path.cwd()) if installed.is_relative_to(Path.cwd()) else installed
    program = "kgtoolkit" if shutil.which("kgtoolkit") or not installed.exists() else str(installed)
    where = ["-w", str(workspace)] if workspace else []
    say("\nTry next:")
    for command, *arguments in (
        ("score", "--text", "Marie Curie was born in 1876."),
        ("show", "Bob Dylan"),
        ("edit", "--add", "Haruki Murakami", "occupation", "translator"),
        ("relations",),
        ("serve",),
    ):
        say(f"  {shlex.join([program, command, *where, *arguments])}")
    say("Give your own graph a folder of its own:")
    say(f"  {shlex.join([program, 'ingest', '-w', 'my-graph', 'FILE'])}")
