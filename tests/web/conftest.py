import socket
import threading
from contextlib import ExitStack

import pytest
import uvicorn

from kgtoolkit import Workspace
from kgtoolkit.web import create_app


@pytest.fixture(scope="session")
def serving():
    """Starts real servers on the loopback, and gives each one's address."""
    with ExitStack() as stack:

        def serving(workspace, **options):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            app = create_app(Workspace(workspace.path), **options)
            server = uvicorn.Server(uvicorn.Config(app, log_level="critical", ws="none"))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return f"http://127.0.0.1:{listener.getsockname()[1]}"

        yield serving


@pytest.fixture(scope="session")
def address(serving, trained):
    return serving(trained)
