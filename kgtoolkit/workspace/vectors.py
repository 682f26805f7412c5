"""The workspace's verbs on entity vectors."""

from kgtoolkit.workspace.graph import GraphVerbs


class VectorVerbs(GraphVerbs):
    pass
