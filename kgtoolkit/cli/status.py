"""The command that says what the workspace holds."""

from kgtoolkit.cli.app import JsonOption, WorkspaceOption, app, print_json
from kgtoolkit.progress import printable
from kgtoolkit.workspace import Workspace


@app.command()
def status(as_json: JsonOption = False, workspace: WorkspaceOption = None) -> None:
    """Say what the workspace holds and what to run next."""
    held = Workspace(workspace).status()
    if as_json:
        print_json(held)
        return
    graph = f"{held.entities:,} entities, {held.relations:,} relations, {held.facts:,} facts ({held.store})"
    space = held.vectors
    lines = {
        "Workspace": held.workspace,
        "Graph": graph if held.entities else "none",
        "Vectors": f"{space.model}, {space.entities:,} entities in {space.dim} dimensions" if space else "none",
        "Models": "\n           ".join(map(str, held.models)) or "none",
        "Next": held.next + ("" if held.entities or held.models else ", or kgtoolkit demo to try a sample"),
    }
    for name, value in lines.items():
        print(f"{name:<11}{printable(value)}")
