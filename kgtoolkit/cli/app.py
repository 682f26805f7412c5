"""The typer application, and the options that commands share."""

import sys
from importlib import metadata
from pathlib import Path
from typing import Annotated, TextIO

import msgspec
import typer

from kgtoolkit.cli.group import Commands

app = typer.Typer(
    cls=Commands,
    context_settings={"help_option_names": ["--help", "-h"]},
    help="Check text against a knowledge graph.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

WorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        "-w",
        metavar="FOLDER",
        help="The workspace folder (else KGTOOLKIT_WORKSPACE, else ./.kgtoolkit).",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
SeedOption = Annotated[int, typer.Option(metavar="N", help="Makes the run repeatable.")]
ModelOption = Annotated[
    str | None,
    typer.Option("--method", metavar="NAME", help="The trained model's name (else grounded, else the only one)."),
]
EncoderOption = Annotated[str, typer.Option(metavar="NAME", help="A Hugging Face encoder's name or folder.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"kgtoolkit {metadata.version('kgtoolkit')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def print_json(record: object, stream: TextIO | None = None) -> None:
    (stream or sys.stdout).buffer.write(msgspec.json.encode(record) + b"\n")
