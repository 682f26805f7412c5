"""The workspace's verbs on names and mentions."""

from functools import cached_property
from typing import TYPE_CHECKING

from kgtoolkit.documents import Document
from kgtoolkit.workspace.graph import GraphVerbs

if TYPE_CHECKING:
    from kgtoolkit.kg.stores.draft import Draft
    from kgtoolkit.linking.linker import Linker

_LONGEST_NAME = 200  # characters


class LinkVerbs(GraphVerbs):
    @cached_property
    def linker(self) -> "Linker":
        from kgtoolkit.linking.linker import Linker

        return Linker(self.store, self.names_folder, self.vocabulary)

    def resolve(self, id_or_name: str, relation: bool | None = False) -> int:
        """The error for a name that the graph lacks offers what the linker would take it for."""
        from kgtoolkit.kg.lookup import NotFound, offered

        try:
            return super().resolve(id_or_name, relation)
        except NotFound as error:
            name = id_or_name.strip()
            if relation or not 0 < len(name) <= _LONGEST_NAME:
                raise
            [[mention]] = self.linker.link([Document("", name)], spans=[[(0, len(name))]])
            keys = [candidate.key for candidate in mention.candidates()]
            rows = sorted(self.store.entities(keys).to_pylist(), key=lambda row: keys.index(row["key"]))
            raise (NotFound(f"{error}; perhaps you mean:\n{offered(rows)}") if rows else error) from None

    def _graph_drafted(self, draft: "Draft") -> None:
        from kgtoolkit.linking.linker import index_draft

        index_draft(draft, self.names_folder, self.vocabulary)

    def _graph_changed(self) -> None:
        """Indexes the names now, so that the first `link` is as quick as any."""
        self.linker.refresh()
