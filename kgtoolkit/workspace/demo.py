"""The whole pipeline on the bundled sample."""

from kgtoolkit import sample
from kgtoolkit.errors import InputError
from kgtoolkit.lm.detector import DEFAULT_ENCODER
from kgtoolkit.outputs.collection import Results
from kgtoolkit.progress import say
from kgtoolkit.publishing import current
from kgtoolkit.workspace.detection import DEFAULT_METHOD
from kgtoolkit.workspace.documents import DocumentVerbs


class DemoVerbs(DocumentVerbs):
    def demo(self, store: str | None = None, *, encoder: str = DEFAULT_ENCODER, seed: int = 0) -> Results:
        """Ingests the bundled sample, embeds it, trains on it and scores three sentences. The last is wrong."""
        mark = self.path / "demo"
        # The mark names the demo's own model, so that a second run cannot replace one that was trained since.
        model = current(self.models_folder / DEFAULT_METHOD)
        if (model and model.name != mark.read_text()) if mark.exists() else (self.has_graph() or self.models()):
            raise InputError(f"{self.path} holds your own work, and the demo would change it: give it a folder with -w")
        self.create()
        mark.touch()
        say("1/4 Ingesting a small graph of people and places")
        # In Neo4j the sample gets a graph of its own, beside any that the database holds.
        self.ingest(sample.GRAPH, store=f"{store}?graph=demo" if store and "?" not in store else store)
        say("2/4 Training entity vectors")
        self.embed(seed=seed)
        say("3/4 Learning to read claims, from a few short texts and the graph itself (a minute or two)")
        self.train(sample.CORPUS, lines=True, encoder=encoder, seed=seed)
        mark.write_text(self.model_folder().name)
        say("4/4 Checking three sentences")
        return self.score(sample.TEXTS)
