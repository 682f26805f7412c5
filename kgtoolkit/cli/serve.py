"""The command that serves the page and the HTTP API."""

import sys
from typing import Annotated

import typer

from kgtoolkit.cli.app import ModelOption, WorkspaceOption, app
from kgtoolkit.workspace import Workspace


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any address but the loopback needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(metavar="SECRET", envvar="KGTOOLKIT_TOKEN", help="What clients must send as a bearer token."),
    ] = None,
    method: ModelOption = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open the page.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Serve a page on which to check text, and the HTTP API."""
    from kgtoolkit import web

    web.serve(
        Workspace(workspace), host, port, token=token, method=method, browse=sys.stdout.isatty() and not no_browser
    )
