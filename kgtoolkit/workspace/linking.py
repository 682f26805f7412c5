"""The workspace's verbs on names and mentions."""

from kgtoolkit.workspace.graph import GraphVerbs


class LinkVerbs(GraphVerbs):
    pass
