"""The workspace's verbs on detectors: training and scoring."""

from kgtoolkit.workspace.linking import LinkVerbs
from kgtoolkit.workspace.vectors import VectorVerbs


class DetectionVerbs(LinkVerbs, VectorVerbs):
    pass
