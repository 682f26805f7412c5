"""Listening: on the loopback, unless there is a token."""

import os
import socket
import sys
import threading
import webbrowser

import uvicorn

from kgtoolkit.errors import InputError
from kgtoolkit.progress import say
from kgtoolkit.web.api import create_app
from kgtoolkit.web.guard import is_loopback
from kgtoolkit.workspace import Workspace

MAX_CONNECTIONS = 500


def serve(
    workspace: Workspace,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    token: str | None = None,
    method: str | None = None,
    browse: bool = False,
) -> None:
    """Serves until interrupted."""
    if not token and not is_loopback(host):
        raise InputError(f"serving on {host} lets other machines in: set a token with KGTOOLKIT_TOKEN or --token")
    if method or workspace.models() or not workspace.has_graph():
        workspace.model_folder(method)
    else:
        say("There is no model yet, so only /link and /entity will answer until you run `kgtoolkit train`.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
        raise InputError(f"cannot listen on {host}, port {port}: {cause.lower()}; try another --port") from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        app = create_app(workspace, token=token, method=method)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        say(f"Serving on {address} (Ctrl-C stops it)")
        # Without a display, Linux would start a text browser in this terminal.
        if browse and (sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}):
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        config = uvicorn.Config(app, log_level="warning", ws="none", limit_concurrency=MAX_CONNECTIONS)
        uvicorn.Server(config).run([listener])
