"""The workspace's verbs on the graph."""

from kgtoolkit.workspace.folder import Folder


class GraphVerbs(Folder):
    pass
