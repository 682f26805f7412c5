"""What holds for every command: its place in the help, and a quiet end under `| head`."""

import os
import sys
from typing import Any

import typer
from typer.core import TyperGroup

SECTIONS = {
    "Getting started": ("demo", "status"),
    "The graph": ("ingest", "show", "edit", "path", "export"),
    "Checking text": ("link", "train", "score", "serve", "relations"),
    "Measuring": ("evaluate", "corrupt"),
    "Entity vectors": ("embed", "predict", "similar", "plausibility", "export-vectors"),
}
_BROKEN_PIPE = 141


class Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        """Lists the commands in the order of their use, with any that have no section last."""
        super().__init__(**settings)
        sections = {name: section for section, names in SECTIONS.items() for name in names}
        commands: dict[str, Any] = {name: self.commands[name] for name in (*sections, *self.commands)}
        for name, command in commands.items():
            command.rich_help_panel = sections.get(name)
        self.commands = commands
        for parameter in (each for command in (self, *commands.values()) for each in command.params):
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""  # else the help says `<bool>`, as if it took a value

    def invoke(self, context: Any) -> Any:
        try:
            try:
                return super().invoke(context)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:  # typer would exit 1, which is `--fail-on`'s
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(_BROKEN_PIPE) from None
