"""The workspace's verbs on names and mentions."""

from functools import cached_property
from typing import TYPE_CHECKING

from kgtoolkit.workspace.graph import GraphVerbs

if TYPE_CHECKING:
    from kgtoolkit.kg.stores.draft import Draft
    from kgtoolkit.linking.linker import Linker


class LinkVerbs(GraphVerbs):
    @cached_property
    def linker(self) -> "Linker":
        from kgtoolkit.linking.linker import Linker

        return Linker(self.store, self.names_folder, self.vocabulary)

    def _graph_drafted(self, draft: "Draft") -> None:
        from kgtoolkit.linking.linker import index_draft

        index_draft(draft, self.names_folder, self.vocabulary)

    def _graph_changed(self) -> None:
        """Indexes the names now, so that the first `link` is as quick as any."""
        self.linker.refresh()
