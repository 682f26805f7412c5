"""The vector spaces on disk.

LATEST                         the id of the space that `embed` wrote last
spaces/ID/v-…/space.json       a `Space`
spaces/ID/v-…/vectors.safetensors
checkpoint.safetensors         of a run that has not finished
"""

import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from kgtoolkit.kg.embeddings.report import Space
from kgtoolkit.publishing import current, publish, read_record, write_atomically

if TYPE_CHECKING:
    from numpy.typing import NDArray

_TYPES = {"F32": "<f4", "I32": "<i4", "I64": "<i8"}


class _Entry(msgspec.Struct):
    dtype: str
    shape: tuple[int, ...]
    data_offsets: tuple[int, int]


class Saved:
    """One published version of a space."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.space = read_record(folder / "space.json", Space)

    def arrays(self) -> "dict[str, NDArray[Any]]":
        """Memory-mapped, which safetensors' own readers do not offer for NumPy. Writing to them leaves the file be."""
        import numpy as np

        data = np.asarray(np.memmap(self.folder / "vectors.safetensors", mode="c"))
        start = 8 + int.from_bytes(data[:8].tobytes(), "little")
        entries = msgspec.json.decode(data[8:start].tobytes(), type=dict[str, _Entry])
        return {
            name: data[start:][slice(*entry.data_offsets)].view(_TYPES[entry.dtype]).reshape(entry.shape)
            for name, entry in entries.items()
        }


class Spaces:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.checkpoint = folder / "checkpoint.safetensors"

    def get(self, space: str | None = None) -> Saved | None:
        """By id; the latest if none is given."""
        if space is None and not (self.folder / "LATEST").exists():
            return None
        version = current(self.folder / "spaces" / (space or (self.folder / "LATEST").read_text()))
        return Saved(version) if version else None

    def all(self) -> list[Saved]:
        """The latest first."""
        latest = self.get()
        found = [saved for path in sorted(self.folder.glob("spaces/*")) if (saved := self.get(path.name))]
        return sorted(found, key=lambda saved: latest is None or saved.space.id != latest.space.id)

    def save(self, space: Space, arrays: "Mapping[str, NDArray[Any]]") -> None:
        from safetensors.numpy import save_file

        with publish(self.folder / "spaces" / space.id) as version:
            (version / "space.json").write_bytes(msgspec.json.encode(space))
            save_file(dict(arrays), version / "vectors.safetensors")
            shutil.copymode(version / "space.json", version / "vectors.safetensors")  # safetensors ignores the umask
        self.make_latest(space)

    def make_latest(self, space: Space) -> None:
        write_atomically(self.folder / "LATEST", space.id.encode())

    def keep_only(self, spaces: Collection[str]) -> None:
        for path in self.folder.glob("spaces/*"):
            if path.name not in spaces:
                shutil.rmtree(path, ignore_errors=True)
