"""The command that shows and overrides what was learnt of relations."""

from typing import Annotated

import msgspec
import typer

from kgtoolkit.cli.app import JsonOption, ModelOption, WorkspaceOption, app, print_json
from kgtoolkit.errors import InputError
from kgtoolkit.kg.checking.relations import Relation, Values
from kgtoolkit.progress import printable
from kgtoolkit.workspace import Workspace

_VALUES = {"one": "one value", "complete": "complete list", "partial": "partial list"}
_TRAITS = ("symmetric", "contains", "chains", "changes", "overridden")


@app.command()
def relations(
    relation: Annotated[str | None, typer.Argument(metavar="RELATION", help="An id or a name (else all).")] = None,
    values: Annotated[
        Values | None, typer.Option(metavar="HOW", help="Override: one (value), complete (list) or partial (list).")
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
    print(f"{'relation':{width}}  {'facts':>9}  {'takes':13}  {'text differs':>12}  also")
    for relation in shown:
        text = f"{relation.missed} of {relation.stated}" if relation.stated else ""
        traits = ", ".join(trait for trait in _TRAITS if getattr(relation, trait))
        label = printable(relation.label)[:width]
        print(f"{label:{width}}  {relation.facts:9,}  {_VALUES[relation.values]:13}  {text:>12}  {traits}".rstrip())
