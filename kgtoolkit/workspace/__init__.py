"""The workspace: a folder on disk, with one thin method for each command."""

from kgtoolkit.workspace.detection import DetectionVerbs


class Workspace(DetectionVerbs):
    """`Workspace(path)`; without a path, `KGTOOLKIT_WORKSPACE` or `./.kgtoolkit`."""
