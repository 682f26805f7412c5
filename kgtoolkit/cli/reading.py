"""The options of the commands that read documents."""

import os
from pathlib import Path
from typing import Annotated

import typer

from kgtoolkit import corpus
from kgtoolkit.documents import Document
from kgtoolkit.errors import InputError
from kgtoolkit.progress import say

_PANEL = "Reading"
_ERRORS_SHOWN = 100

FilesArgument = Annotated[
    list[Path] | None, typer.Argument(metavar="FILE", help="Files or folders, or - for standard input.")
]
TextOption = Annotated[
    list[str] | None, typer.Option("--text", metavar="TEXT", help="A text, in place of files. May be repeated.")
]
LinesOption = Annotated[
    bool, typer.Option("--lines", help="Read a text file as one document a line.", rich_help_panel=_PANEL)
]
FormatOption = Annotated[
    str | None,
    typer.Option("--format", metavar="NAME", help=f"One of {', '.join(corpus.FORMATS)}.", rich_help_panel=_PANEL),
]
TextColumnOption = Annotated[
    str | None,
    typer.Option(
        "--text-column", metavar="NAME", help="The column or key that holds the text.", rich_help_panel=_PANEL
    ),
]
IdColumnOption = Annotated[
    str | None,
    typer.Option("--id-column", metavar="NAME", help="The column or key that holds the id.", rich_help_panel=_PANEL),
]


def sources(files: list[Path] | None, texts: list[str] | None) -> corpus.Sources:
    if bool(files) == bool(texts):
        raise InputError('give either files (or - for standard input) or --text "..."')
    for path in files or []:
        if " " in path.name and not os.path.lexists(path):
            raise InputError(f'{path}: no such file or folder; to give a text itself, write --text "..."')
    return files or [Document(str(number), text) for number, text in enumerate(texts or [], 1)]


class BadRecords:
    """An `on_error` that reports each bad record and lets the run go on; `exit` then gives status 2."""

    count = 0

    def __call__(self, error: InputError) -> None:
        self.count += 1
        if self.count <= _ERRORS_SHOWN:
            say(f"error: {error}")

    def exit(self) -> None:
        if self.count > 1:
            shown = f"; the first {_ERRORS_SHOWN} are above" if self.count > _ERRORS_SHOWN else ""
            say(f"{self.count:,} records could not be read{shown}.")
        if self.count:
            raise typer.Exit(2)
