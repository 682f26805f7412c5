"""Documents a second of `kgtoolkit link`, beside MiniLM's bare forward pass and spaCy's own EntityLinker.

python benchmarks/linking_speed.py DATA
"""

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import bare_encoder
import linking_data
import numpy as np
import spacy
from spacy.kb import InMemoryLookupKB
from spacy.language import Language

from kgtoolkit import Workspace

SPACY_SAMPLE = 500


def spacys_linker(workspace: Workspace) -> Language:
    """An entity ruler over the graph's capitalised names, then an EntityLinker with its default model.

    The model is not trained, which does not change its speed.
    """
    nlp, vector = spacy.blank("en"), np.full(64, 0.1, np.float32)
    base, bearers = InMemoryLookupKB(nlp.vocab, len(vector)), defaultdict(list)
    for batch in workspace.store.scan_entities():
        for entity in batch.select(["id", "label", "aliases"]).to_pylist():
            base.add_entity(entity["id"], 1, vector)
            for name in {entity["label"], *entity["aliases"]}:
                if name and name[0].isupper():
                    bearers[name].append(entity["id"])
    for name, ids in bearers.items():
        base.add_alias(name, ids, [0.99 / len(ids)] * len(ids))
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "NAME", "pattern": name} for name in bearers])
    linker = nlp.add_pipe("entity_linker")
    linker.set_kb(lambda _: base)
    linker.model.initialize(X=[nlp("Paris is a city.", disable=["entity_linker"])], Y=vector[None])
    return nlp


def pipeline_rate(nlp: Language, texts: Sequence[str]) -> float:
    nlp(texts[0])
    start = time.perf_counter()
    linked = sum(entity.kb_id_ not in ("", "NIL") for doc in nlp.pipe(texts, batch_size=128) for entity in doc.ents)
    seconds = time.perf_counter() - start
    if not linked:
        raise SystemExit("the pipeline linked nothing")
    return len(texts) / seconds


def main(data: Path) -> None:
    workspace, corpus = linking_data.wikifacts(data), data / "wikifacts/train.jsonl.gz"
    workspace.linker.refresh()
    texts = [document.text for document in linking_data.texts(corpus)]
    command = [sys.executable, "-m", "kgtoolkit", "link", "-w", workspace.path, "--json", corpus]
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    rates = {"kgtoolkit link --json, start-up included": len(texts) / (time.perf_counter() - start)}

    ours, sample = spacy.blank("en"), texts[:: len(texts) // SPACY_SAMPLE]
    ours.add_pipe("kgtoolkit_linker", config={"workspace": str(workspace.path)})
    rates["kgtoolkit_linker in a blank spaCy pipeline"] = pipeline_rate(ours, sample)
    rates["spaCy's entity ruler and EntityLinker"] = pipeline_rate(spacys_linker(workspace), sample)
    rates["MiniLM's bare forward pass"] = bare = bare_encoder.documents_a_second(texts)
    for name, rate in rates.items():
        print(f"{name:45}{rate:8.0f} documents/s {rate / bare:6.1f}× MiniLM")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
