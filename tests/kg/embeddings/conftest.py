import shutil

import numpy as np
import pytest

from kgtoolkit import Workspace


def made_up_facts():
    """People who live in a town, and so are citizens of its country, with friends in the same town."""
    random = np.random.default_rng(0)
    facts = [(f"town{town}", "country", f"land{town % 3}") for town in range(9)]
    for person in range(90):
        town = person % 9
        facts += [(f"person{person}", "home", f"town{town}"), (f"person{person}", "citizen of", f"land{town % 3}")]
        friends = random.choice([other for other in range(town, 90, 9) if other != person], 3, replace=False)
        facts += [(f"person{person}", "friend", f"person{friend}") for friend in friends]
    return [facts[i] for i in random.permutation(len(facts))]


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder, facts = tmp_path_factory.mktemp("triples"), made_up_facts()
    for name, part in (("test", facts[:30]), ("valid", facts[30:130]), ("train", facts[30:])):
        (folder / f"{name}.tsv").write_text("".join("\t".join(fact) + "\n" for fact in part))
    return folder


@pytest.fixture(scope="session")
def ingested(files, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("ingested"))
    workspace.ingest(files / "train.tsv")
    return workspace.path


@pytest.fixture
def bare(ingested, tmp_path):
    """A workspace with a graph and no vectors."""
    return Workspace(shutil.copytree(ingested, tmp_path / "bare"))


@pytest.fixture(scope="session")
def trained_once(ingested, tmp_path_factory):
    workspace = Workspace(shutil.copytree(ingested, tmp_path_factory.mktemp("trained") / "workspace"))
    workspace.embed(dim=16, epochs=30)
    return workspace.path


@pytest.fixture
def embedded(trained_once, tmp_path):
    return Workspace(shutil.copytree(trained_once, tmp_path / "embedded"))
