"""The command that runs the whole pipeline on the bundled sample."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from kgtoolkit.cli.app import EncoderOption, JsonOption, SeedOption, WorkspaceOption, app, print_json
from kgtoolkit.cli.terminal import print_result
from kgtoolkit.lm.detector import DEFAULT_ENCODER
from kgtoolkit.progress import say
from kgtoolkit.workspace import Workspace


@app.command()
def demo(
    store: Annotated[str | None, typer.Option(metavar="URI", help="Keep the sample's graph in Neo4j.")] = None,
    encoder: EncoderOption = DEFAULT_ENCODER,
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
