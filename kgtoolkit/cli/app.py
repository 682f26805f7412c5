"""The typer application, and the options that every command shares."""

import sys
from importlib import metadata
from pathlib import Path
from typing import Annotated

import msgspec
import typer

app = typer.Typer(
    help="Check text against a knowledge graph.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

WorkspaceOption = Annotated[
    Path | None,
    typer.Option("--workspace", "-w", help="The workspace folder (else KGTOOLKIT_WORKSPACE, else ./.kgtoolkit)."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
SeedOption = Annotated[int, typer.Option(help="Makes the run repeatable.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"kgtoolkit {metadata.version('kgtoolkit')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def print_json(record: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(record) + b"\n")
