"""Check text against a knowledge graph."""

from kgtoolkit.documents import Document, Link, Mention
from kgtoolkit.errors import InputError, KgtoolkitError, NotReadyError
from kgtoolkit.results import Finding, Result
from kgtoolkit.workspace import Workspace

__all__ = [
    "Document",
    "Finding",
    "InputError",
    "KgtoolkitError",
    "Link",
    "Mention",
    "NotReadyError",
    "Result",
    "Workspace",
]
