"""The workspace: a folder on disk, with one thin method for each command."""

from kgtoolkit.workspace.demo import DemoVerbs
from kgtoolkit.workspace.evaluation import EvaluationVerbs
from kgtoolkit.workspace.relations import RelationVerbs
from kgtoolkit.workspace.status import StatusVerbs


class Workspace(DemoVerbs, EvaluationVerbs, RelationVerbs, StatusVerbs):
    """`Workspace(path)`; without a path, `KGTOOLKIT_WORKSPACE` or `./.kgtoolkit`."""
