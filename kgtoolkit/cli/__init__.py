"""The command line: parse, call `Workspace`, print. Heavy imports wait for the command that needs them."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

from kgtoolkit.cli import demo, evaluation, graph, relations, serve, status, text, vectors  # noqa: F401  (importing registers the commands)
from kgtoolkit.cli.app import app
from kgtoolkit.cli.group import SECTIONS
from kgtoolkit.errors import KgtoolkitError
from kgtoolkit.process import ONE_BLAS_THREAD, do_without_pandas
from kgtoolkit.progress import printable

# Not `score`, whose method may be another package's.
_WITHOUT_PANDAS = (*SECTIONS["The graph"], "status", "link")


def _command_first(arguments: list[str]) -> list[str]:
    """Lets `-w FOLDER` stand before the command as well as after it."""
    first = arguments[0] if arguments else ""
    taken = 2 if first in ("-w", "--workspace") else int(first.startswith("--workspace="))
    return arguments[taken : taken + 1] + arguments[:taken] + arguments[taken + 1 :]


def main(arguments: Sequence[str] | None = None) -> None:
    """Without arguments, it takes the process as its own."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # in a narrower one, ✗ and ✓ would both print as ?
    words = _command_first(list(sys.argv[1:] if arguments is None else arguments))
    if arguments is None:
        atexit.register(gc.freeze)  # the last collection would only free what the system takes back anyway
    if arguments is None and words and words[0] in _WITHOUT_PANDAS and "--ray" not in " ".join(words):
        do_without_pandas()
        os.environ.update(ONE_BLAS_THREAD)
    try:
        app(words, prog_name="kgtoolkit")
    except (KgtoolkitError, OSError) as error:  # a full disk or a read-only folder needs no traceback either
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
