"""The workspace: a folder on disk, with one thin method for each command."""

from kgtoolkit.workspace.documents import DocumentVerbs
from kgtoolkit.workspace.status import StatusVerbs


class Workspace(DocumentVerbs, StatusVerbs):
    """`Workspace(path)`; without a path, `KGTOOLKIT_WORKSPACE` or `./.kgtoolkit`."""
