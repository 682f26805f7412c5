"""The HTTP API and the page."""

from kgtoolkit.web.api import create_app
from kgtoolkit.web.server import serve

__all__ = ["create_app", "serve"]
