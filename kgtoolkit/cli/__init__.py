"""The command line: parse, call `Workspace`, print. Heavy imports wait for the command that needs them."""

import io
import sys
from collections.abc import Sequence

from typer.main import get_command_name

from kgtoolkit.cli import checking, evaluation, graph, serve, status, text, vectors  # noqa: F401  (importing registers the commands)
from kgtoolkit.cli.app import app
from kgtoolkit.errors import KgtoolkitError
from kgtoolkit.kg.imports import do_without_pandas
from kgtoolkit.progress import printable

_SECTIONS = {
    "Getting started": ("demo", "status"),
    "The graph": ("ingest", "show", "edit", "path", "export"),
    "Checking text": ("link", "train", "score", "serve", "relations"),
    "Measuring": ("evaluate", "corrupt"),
    "Entity vectors": ("embed", "predict", "similar", "plausibility", "export-vectors"),
}


def _arrange_help() -> None:
    """Lists the commands in the order of their use, with any that have no section last."""
    sections = {name: section for section, names in _SECTIONS.items() for name in names}
    order = [*sections, None]
    for command in app.registered_commands:
        command.name = command.name or get_command_name(getattr(command.callback, "__name__", ""))
        command.rich_help_panel = sections.get(command.name)
    app.registered_commands.sort(key=lambda command: order.index(command.name if command.name in sections else None))


_arrange_help()


def _command_first(arguments: list[str]) -> list[str]:
    """Lets `-w FOLDER` stand before the command as well as after it."""
    first = arguments[0] if arguments else ""
    taken = 2 if first in ("-w", "--workspace") else int(first.startswith("--workspace="))
    return arguments[taken : taken + 1] + arguments[:taken] + arguments[taken + 1 :]


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # Not for `score`, whose method may be another package's, nor for Ray, which needs pandas.
    words = sys.argv[1:] if arguments is None else []
    if words and words[0] in (*_SECTIONS["The graph"], "status", "link") and "--ray" not in " ".join(words):
        do_without_pandas()
    try:
        app(_command_first(list(sys.argv[1:] if arguments is None else arguments)), prog_name="kgtoolkit")
    except (KgtoolkitError, OSError) as error:  # a full disk or a read-only folder needs no traceback either
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
