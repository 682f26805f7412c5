"""The command line: parse, call `Workspace`, print. Heavy imports wait for the command that needs them."""

import io
import sys
from collections.abc import Sequence

from kgtoolkit.cli import checking, evaluation, graph, serve, status, text, vectors  # noqa: F401  (importing registers the commands)
from kgtoolkit.cli.app import app
from kgtoolkit.errors import KgtoolkitError
from kgtoolkit.progress import printable


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(arguments, prog_name="kgtoolkit")
    except (KgtoolkitError, OSError) as error:  # a full disk or a read-only folder needs no traceback either
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
