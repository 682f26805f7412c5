"""The workspace: a folder on disk, with one thin method for each command."""

from kgtoolkit.workspace.checking import CheckingVerbs
from kgtoolkit.workspace.evaluation import EvaluationVerbs
from kgtoolkit.workspace.status import StatusVerbs


class Workspace(CheckingVerbs, EvaluationVerbs, StatusVerbs):
    """`Workspace(path)`; without a path, `KGTOOLKIT_WORKSPACE` or `./.kgtoolkit`."""
