"""Check text against a knowledge graph."""

from kgtoolkit.documents import Document, Link, Mention
from kgtoolkit.errors import InputError, KgtoolkitError, NotReadyError
from kgtoolkit.kg.options import OwnGraph, Slice
from kgtoolkit.outputs.collection import Results
from kgtoolkit.outputs.summary import Summary
from kgtoolkit.results import Finding, Linked, Result
from kgtoolkit.workspace import Workspace

__all__ = [
    "Document",
    "Finding",
    "InputError",
    "KgtoolkitError",
    "Link",
    "Linked",
    "Mention",
    "NotReadyError",
    "OwnGraph",
    "Result",
    "Results",
    "Slice",
    "Summary",
    "Workspace",
]
