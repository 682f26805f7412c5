"""The command line: parse, call `Workspace`, print. Heavy imports wait for the command that needs them."""

import sys

from kgtoolkit.cli import graph, text, vectors  # noqa: F401  (importing a module registers its commands)
from kgtoolkit.cli.app import app
from kgtoolkit.errors import KgtoolkitError


def main() -> None:
    try:
        app()
    except KgtoolkitError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
