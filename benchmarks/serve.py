"""Documents a second over HTTP, from 50 clients that each send one document at a time, beside the `score` command.

python benchmarks/serve.py DATA [--workspace FOLDER] [--documents N]

It uses the default model of verdicts.py. Every answer is compared with the command's. The clients share the machine.
"""

import argparse
import asyncio
import gzip
import json
import re
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

from verdicts import WORK, trained

CLIENTS = 50


async def ask_all(port: int, lines: list[bytes]) -> list[bytes]:
    """Plain keep-alive HTTP: a client library would spend more processor time than the server does."""
    answers = [b""] * len(lines)
    waiting = enumerate(lines)

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for number, line in waiting:
            body = b'{"documents":[%b]}' % line
            writer.write(b"POST /score HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
            head = await reader.readuntil(b"\r\n\r\n")
            answers[number] = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
        writer.close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--workspace", type=Path)
    parser.add_argument("--documents", type=int, default=11_300)
    arguments = parser.parse_args()
    workspace = arguments.workspace or trained(arguments.data, "default").path
    with gzip.open(arguments.data / "wikifacts" / "train.jsonl.gz") as file:
        lines = list(islice(file, arguments.documents))
    WORK.mkdir(exist_ok=True)
    (WORK / "serve.jsonl").write_bytes(b"".join(lines))

    def kgtoolkit(*words: object) -> list[str]:
        return [sys.executable, "-m", "kgtoolkit", *map(str, words), "-w", str(workspace)]

    subprocess.run(kgtoolkit("score", "--text", "This warms the disk cache."), stdout=subprocess.DEVNULL, check=True)
    start = time.perf_counter()
    printed = subprocess.run(kgtoolkit("score", WORK / "serve.jsonl", "--json"), capture_output=True, check=True).stdout
    command = len(lines) / (time.perf_counter() - start)

    with subprocess.Popen(kgtoolkit("serve", "--port", 0, "--no-browser"), stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            port = next(int(found[1]) for line in server.stderr if (found := re.search(r"http://\S+:(\d+)", line)))
            asyncio.run(ask_all(port, [b'{"text":"This waits for the model to load."}']))
            start = time.perf_counter()
            answers = asyncio.run(ask_all(port, lines))
            http = len(lines) / (time.perf_counter() - start)
        finally:
            server.terminate()

    pairs = zip(answers, printed.splitlines(), strict=True)
    same = sum(json.loads(answer) == {"results": [json.loads(line)]} for answer, line in pairs)
    print(f"score command     {command:8.0f} documents/s")
    print(f"{CLIENTS} HTTP clients   {http:8.0f} documents/s   {http / command:.0%} of the command")
    print(f"same answers      {same:8,} of {len(lines):,}")


if __name__ == "__main__":
    main()
