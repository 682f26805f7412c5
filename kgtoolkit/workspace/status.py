"""What the workspace holds, and what to run next."""

import msgspec

from kgtoolkit.kg.embeddings.report import Space
from kgtoolkit.workspace.detection import DEFAULT_METHOD, DetectionVerbs, Model


class Status(msgspec.Struct, frozen=True):
    workspace: str
    store: str
    entities: int
    relations: int
    facts: int
    vectors: Space | None
    models: list[Model]
    next: str
    """The command to run next."""


class StatusVerbs(DetectionVerbs):
    def status(self) -> Status:
        counts, models = self.graph_counts(), list(self.models().values())
        if models and (not counts.entities or any(model.graph for model in models)):
            plain = len(models) == 1 or any(model.name == DEFAULT_METHOD for model in models)
            step = f'score{"" if plain else f" --method {models[0].name}"} --text "..."'
        else:
            step = "train [CORPUS]" if counts.entities else "ingest FILE"
        return Status(
            str(self.path),
            self.store_address(),
            counts.entities,
            counts.relations,
            counts.facts,
            self.vector_summary(),
            models,
            f"kgtoolkit {step}",
        )
