"""Fetches Neo4j Community from Maven Central and runs it on 127.0.0.1. Needs Java 17 or later, and Maven.

python scripts/neo4j_server.py [--port 7687] [--http-port 7474] [--home .neo4j]
"""

import argparse
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import neo4j

VERSION = "5.26.12"
_POM = f"""<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion><groupId>kgtoolkit</groupId><artifactId>server</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{VERSION}</version>
  </dependency></dependencies>
</project>"""
_JARS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kgtoolkit" / f"neo4j-{VERSION}"
_OPENS = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.nio", "java.io", "sun.nio.ch")]
_START_SECONDS = 300


def missing_tools() -> list[str]:
    return [tool for tool in (("java",) if _JARS.exists() else ("java", "mvn")) if not shutil.which(tool)]


def fetch() -> Path:
    if not _JARS.exists():
        print(f"Fetching Neo4j {VERSION} into {_JARS}", file=sys.stderr)
        _JARS.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=_JARS.parent) as folder:
            Path(folder, "pom.xml").write_text(_POM)
            goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=lib"]
            subprocess.run(["mvn", "--quiet", "--batch-mode", *goal], cwd=folder, check=True)
            Path(folder, "lib").rename(_JARS)
    return _JARS


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """`with Server(home) as server:` runs it until the block ends. `quick` trades peak speed for a short start."""

    def __init__(self, home: Path, port: int | None = None, http_port: int | None = None, quick: bool = False) -> None:
        self.home, self._quick = home.absolute(), quick
        self.port = port or free_port()
        self.address = f"bolt://127.0.0.1:{self.port}"
        self._process: subprocess.Popen[bytes] | None = None
        (self.home / "conf").mkdir(parents=True, exist_ok=True)
        self._password_file = self.home / "password"
        if not self._password_file.exists():
            self._password_file.touch(mode=0o600)
            self._password_file.write_text(secrets.token_hex(12))
        self.password = self._password_file.read_text()
        settings = {
            "server.default_listen_address": "127.0.0.1",
            "server.default_advertised_address": "127.0.0.1",
            "server.bolt.enabled": "true",
            "server.bolt.listen_address": f":{self.port}",
            "server.bolt.advertised_address": f":{self.port}",
            "server.http.enabled": str(http_port is not None).lower(),
            "server.http.listen_address": f":{http_port or 7474}",
            "server.memory.pagecache.size": "128m" if quick else "1g",
            "db.tx_log.preallocate": "false",
            "dbms.security.auth_enabled": "true",
            "dbms.usage_report.enabled": "false",
        }
        (self.home / "conf" / "neo4j.conf").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))

    def _java(self, main: str, *arguments: str) -> list[str]:
        tuning = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"] if self._quick else ["-XX:+UseParallelGC"]
        return ["java", "-Xmx2g", *tuning, *_OPENS, "-cp", str(fetch() / "*"), main, *arguments]

    def admin(self, *arguments: str, cwd: Path | None = None) -> None:
        """Runs `neo4j-admin` on this server's files."""
        environment = {**os.environ, "NEO4J_HOME": str(self.home), "NEO4J_CONF": str(self.home / "conf")}
        done = subprocess.run(
            self._java("org.neo4j.cli.AdminTool", *arguments), env=environment, cwd=cwd, capture_output=True
        )
        if done.returncode:
            raise RuntimeError(f"neo4j-admin failed:\n{(done.stdout + done.stderr).decode()[-3000:]}")

    def driver(self) -> neo4j.Driver:
        return neo4j.GraphDatabase.driver(self.address, auth=("neo4j", self.password))

    def start(self) -> None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                raise RuntimeError(f"port {self.port} is in use; choose another with --port")
        if not (self.home / "data" / "dbms").exists():
            self.admin("dbms", "set-initial-password", self.password)
        folders = f"--home-dir={self.home}", f"--config-dir={self.home / 'conf'}"
        with (self.home / "console.log").open("w") as log:
            command = self._java("org.neo4j.server.CommunityEntryPoint", *folders, "--console-mode")
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        deadline = time.monotonic() + _START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                with self.driver() as driver, driver.session() as session:
                    session.run("RETURN 1").consume()
                return
            except (neo4j.exceptions.DriverError, neo4j.exceptions.TransientError):
                time.sleep(0.2)
        self.stop(kill=True)
        raise RuntimeError(f"Neo4j did not start:\n{(self.home / 'console.log').read_text()[-3000:]}")

    def stop(self, kill: bool = False) -> None:
        if self._process:
            self._process.kill() if kill else self._process.terminate()
            self._process.wait()

    def wait(self) -> None:
        if self._process:
            self._process.wait()

    def __enter__(self) -> "Server":
        try:
            self.start()
        except BaseException:
            self.stop(kill=True)
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=7687)
    parser.add_argument("--http-port", type=int, help="also serve Neo4j's HTTP API")
    parser.add_argument("--home", type=Path, default=Path(".neo4j"), help="where the data lives")
    options = parser.parse_args()
    if missing := missing_tools():
        sys.exit(f"Install {' and '.join(missing)} first, or use `docker compose up`.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with Server(options.home, options.port, options.http_port) as server:
            print("Neo4j is running; Ctrl-C stops it. In another terminal:\n")
            print(f"  export NEO4J_USERNAME=neo4j NEO4J_PASSWORD=$(cat {server.home / 'password'})")
            print(f"  kgtoolkit ingest FILE --store {server.address}", flush=True)
            server.wait()
    except RuntimeError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
