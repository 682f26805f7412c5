"""A connection to Neo4j, whose failures come as messages that name the server and the cure."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import neo4j
from neo4j import exceptions

from kgtoolkit.errors import InputError, KgtoolkitError

OWN_LABELS = re.compile(r"Kg(?:Entity|Value|Graph|Lock)(?:_\w+)?")
"""The labels of the nodes that kgtoolkit keeps in a database."""

logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Connection:
    """The address is `bolt://HOST:PORT/DATABASE?graph=NAME`, in which all after the host is optional."""

    def __init__(self, address: str, database: str | None = None) -> None:
        if "@" in address:
            raise InputError("a Neo4j address takes no login; set NEO4J_USERNAME and NEO4J_PASSWORD")
        self.address = address
        login = os.environ.get("NEO4J_USERNAME", "neo4j"), os.environ.get("NEO4J_PASSWORD")
        try:
            parts = urlsplit(address)
            options = parse_qs(parts.query)
            self.graph = options.pop("graph", [""])[0]
            if options or not parts.hostname or not re.fullmatch(r"\w{0,60}", self.graph, re.ASCII):
                raise ValueError("expected bolt://HOST:PORT/DATABASE?graph=NAME, with a name of letters and digits")
            self.server = f"{parts.hostname.replace('127.0.0.1', 'localhost')}:{parts.port or 7687}"
            self.database = database or unquote(parts.path.strip("/")) or None
            self._driver = neo4j.GraphDatabase.driver(
                f"{parts.scheme}://{parts.netloc}",
                auth=(login[0], login[1]) if login[1] else None,
                connection_timeout=10,
                max_transaction_retry_time=0.5,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (ValueError, exceptions.ConfigurationError) as error:
            raise InputError(f"{address}: {error}") from None

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except exceptions.AuthError:
            raise InputError(f"{self.address} refused the login; check NEO4J_USERNAME and NEO4J_PASSWORD") from None
        except (exceptions.ServiceUnavailable, exceptions.SessionExpired, exceptions.DatabaseUnavailable):
            raise KgtoolkitError(
                f"Neo4j at {self.address} does not answer; see that it is running, then run the command again"
            ) from None
        except (exceptions.Neo4jError, exceptions.DriverError, ValueError) as error:
            cause = error.message if isinstance(error, exceptions.Neo4jError) else error
            raise KgtoolkitError(
                f"Neo4j at {self.address}: {cause} (when that is mended, run the command again)"
            ) from None

    def read(self, query: str, **parameters: Any) -> list[neo4j.Record]:
        with self.explained():
            routing = neo4j.RoutingControl.READ
            return self._driver.execute_query(query, parameters, database_=self.database, routing_=routing).records  # type: ignore[call-overload]

    @contextmanager
    def transaction(self, access: str = neo4j.WRITE_ACCESS) -> Iterator[neo4j.Transaction]:
        """Commits if the block ends well. It is never retried, so what it runs need not be idempotent."""
        bookmarks = self._driver.execute_query_bookmark_manager
        session = self._driver.session(database=self.database, default_access_mode=access, bookmark_manager=bookmarks)
        with self.explained(), session, session.begin_transaction() as transaction:
            yield transaction

    def close(self) -> None:
        self._driver.close()

    def __del__(self) -> None:
        if hasattr(self, "_driver"):
            self.close()
