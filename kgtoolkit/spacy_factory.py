"""The entry point by which spaCy finds `kgtoolkit_linker` without an import. spaCy loads it for every pipeline."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from spacy.language import Language

from kgtoolkit.workspace import Workspace

if TYPE_CHECKING:
    from kgtoolkit.linking.component import LinkerComponent
    from kgtoolkit.linking.linker import Linker


@Language.factory(
    "kgtoolkit_linker",
    default_config={"workspace": None, "unknown": False},
    assigns=["doc.ents", "doc.spans", "token.ent_kb_id"],
    retokenizes=True,
)
def make_linker(nlp: Language, name: str, workspace: str | None, unknown: bool) -> "LinkerComponent":
    from kgtoolkit.linking.component import LinkerComponent

    return LinkerComponent(partial(_open_linker, Workspace(workspace).path), unknown)


def _open_linker(path: Path) -> "Linker":
    return Workspace(path).linker
