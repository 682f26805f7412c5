"""What the workspace holds, and what to run next."""

import msgspec

from kgtoolkit.workspace.detection import DetectionVerbs


class Status(msgspec.Struct, frozen=True):
    workspace: str


class StatusVerbs(DetectionVerbs):
    pass
