"""A tiny encoder, and a workspace trained with it on the bundled sample."""

import os
import shutil

import pytest

from kgtoolkit import Workspace, sample

# Tiny models train faster on one thread, and to the same weights however many cores there are.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Under `-n`, tests that share a costly fixture go to one worker, so that it is built once."""
    for item in items:
        costly = (name for name in ("neo4j_server", "trained") if name in item.fixturenames)
        item.add_marker(pytest.mark.xdist_group(next(costly, item.path.stem)))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of an untrained two-layer BERT whose vocabulary is the words that the sample and the writer use."""
    import re
    import string
    from pathlib import Path

    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    from kgtoolkit.lm.grounded import writing

    sources = [sample.GRAPH, sample.CORPUS, *Path(writing.__file__).parent.glob("*.py")]
    words = {word for path in sources for word in re.findall(r"[a-z]+", path.read_text(encoding="utf-8").lower())}
    letters = string.ascii_lowercase + string.digits
    pieces = sorted({*words, *letters, *string.punctuation, *(f"##{letter}" for letter in letters)})
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces]
    folder = tmp_path_factory.mktemp("encoder")
    BertTokenizer(vocab={piece: row for row, piece in enumerate(vocabulary)}).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=64,
        intermediate_size=128,
        num_attention_heads=4,
        num_hidden_layers=2,
        initializer_range=0.05,
    )
    BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def trained(tmp_path_factory, tiny_encoder):
    """A `Workspace` with the sample's graph, vectors and a `grounded` model. Do not change it: use `trained_copy`."""
    workspace = Workspace(tmp_path_factory.mktemp("trained"))
    workspace.ingest(sample.GRAPH)
    workspace.train(sample.CORPUS, lines=True, encoder=tiny_encoder, options={"sentences": 16000, "trials": 200})
    return workspace


@pytest.fixture
def trained_copy(trained, tmp_path):
    return Workspace(shutil.copytree(trained.path, tmp_path / "workspace"))
