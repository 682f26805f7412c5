"""A real Neo4j server for the whole test run."""

import os

import pytest
from neo4j_server import Server, missing_tools


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    if missing := missing_tools():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the Neo4j tests need {' and '.join(missing)}")
    with Server(tmp_path_factory.mktemp("neo4j"), quick=True) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEO4J_USERNAME", "neo4j")
        patch.setenv("NEO4J_PASSWORD", server.password)
        yield server
        server.stop(kill=True)


@pytest.fixture
def cypher(neo4j_server):
    """Runs a query, and gives its rows as lists."""
    with neo4j_server.driver() as driver:
        yield lambda query, **parameters: [row.values() for row in driver.execute_query(query, parameters).records]


@pytest.fixture
def neo4j_address(neo4j_server, cypher):
    """The `--store` address of an empty database, with the login in the environment."""
    cypher("MATCH (n) DETACH DELETE n")
    return neo4j_server.address
