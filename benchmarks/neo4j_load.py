"""Loading wikifacts into Neo4j: the whole `ingest --store` command, against the usual recipe.

    python benchmarks/neo4j_load.py DATA

The recipe is a constraint, then `UNWIND ... MERGE` in batches of 1,000, a relationship type at a time. Each side
starts from the dump and gets a new server.
"""

import gzip
import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))
from neo4j_server import Server

BATCH = 1_000


def ours(server: Server, dump: Path) -> None:
    command = [sys.executable, "-c", "from kgtoolkit.cli import main; main()", "ingest", dump]
    options = ["--store", server.address, "-w", server.home / "workspace"]
    login = {"NEO4J_USERNAME": "neo4j", "NEO4J_PASSWORD": server.password}
    subprocess.run([*command, *options], env=os.environ | login, check=True)


def recipe(server: Server, dump: Path) -> None:
    nodes, links = [], defaultdict(list)
    with gzip.open(dump, "rt") as file:
        for entity in (json.loads(line.rstrip(",\n")) for line in file if line.startswith("{")):
            name, description = (entity[key].get("en", {}).get("value") for key in ("labels", "descriptions"))
            aliases = [alias["value"] for alias in entity["aliases"].get("en", [])]
            nodes.append({"id": entity["id"], "name": name, "description": description, "aliases": aliases})
            for relation, claims in entity["claims"].items():
                values = (claim["mainsnak"]["datavalue"]["value"] for claim in claims)
                links[relation] += ([entity["id"], value["id"]] for value in values if "id" in value)
    with server.driver() as driver, driver.session(database="neo4j") as session:

        def send(query: str, rows: list) -> None:
            for start in range(0, len(rows), BATCH):
                session.run(f"UNWIND $rows AS row {query}", rows=rows[start : start + BATCH]).consume()

        session.run("CREATE CONSTRAINT FOR (n:Entity) REQUIRE n.id IS UNIQUE").consume()
        send("MERGE (n:Entity {id: row.id}) SET n += row", nodes)
        for relation, rows in links.items():
            send(f"MERGE (a:Entity {{id: row[0]}}) MERGE (b:Entity {{id: row[1]}}) MERGE (a)-[:{relation}]->(b)", rows)


def main(data: Path) -> None:
    seconds = {}
    for load in (ours, recipe):
        with TemporaryDirectory() as home, Server(Path(home)) as server:
            start = time.perf_counter()
            load(server, data / "wikifacts/graph.json.gz")
            seconds[load] = time.perf_counter() - start
            with server.driver() as driver:
                count = driver.execute_query("MATCH ()-[r]->() RETURN count(r)").records[0][0]
            server.stop(kill=True)
        print(f"{load.__name__}: {seconds[load]:.1f} s for {count:,} relationships")
    print(f"ratio: {seconds[recipe] / seconds[ours]:.1f} (target 2)")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
