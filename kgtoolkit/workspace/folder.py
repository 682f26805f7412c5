"""The workspace's folder: where each part lives, its format version and its vocabulary."""

import os
from functools import cached_property
from pathlib import Path

import msgspec

from kgtoolkit.errors import InputError
from kgtoolkit.kg.vocabulary import Vocabulary
from kgtoolkit.publishing import read_record, write_atomically

FORMAT = 1


class _Stamp(msgspec.Struct):
    format: int


class Folder:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = Path(path or os.environ.get("KGTOOLKIT_WORKSPACE") or ".kgtoolkit").expanduser().absolute()
        self.graph_folder = self.path / "graph"
        self.names_folder = self.path / "names"
        self.vectors_folder = self.path / "vectors"
        self.models_folder = self.path / "models"
        self.overrides_file = self.path / "relations.json"
        self._stamp = self.path / "workspace.json"
        if self.path.is_file():
            raise InputError(f"{self.path}: a workspace is a folder, and this is a file")
        if self._stamp.exists() and (found := read_record(self._stamp, _Stamp).format) != FORMAT:
            raise InputError(f"{self._stamp}: format {found} is newer than this kgtoolkit reads; upgrade kgtoolkit")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r})"

    def create(self) -> None:
        """Call before the first write: reading never makes a workspace."""
        if not self._stamp.exists():
            self.path.mkdir(parents=True, exist_ok=True)
            write_atomically(self._stamp, msgspec.json.encode(_Stamp(FORMAT)))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        path = self.path / "vocabulary.json"
        return read_record(path, Vocabulary) if path.exists() else Vocabulary()
