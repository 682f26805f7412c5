"""The whole `ingest` command on a gzip dump of 200,000 full entities, against qwikidata's iterating over it.

python benchmarks/ingest.py DATA [ENTITIES]
"""

import gzip
import json
import os
import re
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from isal import igzip
from qwikidata.json_dump import WikidataJsonDump

WORK = Path(__file__).parent / "work"


def repeated_dump(data: Path, entities: int) -> Path:
    path = WORK / f"{entities}-entities.json.gz"
    if not path.exists():
        WORK.mkdir(exist_ok=True)
        lines = gzip.decompress((data / "dumps/json/1000-entities.json.gz").read_bytes()).splitlines()[1:-1]
        pieces = [re.split(rb'(?<="id":"[QP])\d+', line.rstrip(b","), maxsplit=1) for line in lines]
        with igzip.open(partial := path.with_suffix(".partial"), "wb", 3) as file:
            for number in range(entities):
                before, after = pieces[number % len(pieces)]
                file.write(b"%b\n%b%d%b" % (b"," if number else b"[", before, 200_000_000 + number, after))
            file.write(b"\n]\n")
        partial.rename(path)
        os.sync()  # or the disk would still be taking it in during the timing
    return path


def main(data: Path, entities: int) -> None:
    path = repeated_dump(data, entities)
    with path.open("rb") as file:  # so that both sides find it in the page cache
        while file.read(1 << 20):
            pass
    with TemporaryDirectory(dir=WORK) as workspace:
        start = time.perf_counter()
        command = [sys.executable, "-c", "from kgtoolkit.cli import main; main()", "ingest", "--json", "-w", workspace]
        counts = json.loads(subprocess.run([*command, path], stdout=subprocess.PIPE, check=True).stdout)
        ours = time.perf_counter() - start
    assert counts["entities"] + counts["relations"] >= entities
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    print(
        f"ingest:    {entities / ours:8,.0f} entities/s ({ours:.1f} s, {cpu:.1f} s of CPU, {counts['facts']:,} facts)"
    )
    start, start_cpu = time.perf_counter(), time.process_time()
    assert sum(1 for _ in WikidataJsonDump(str(path))) == entities
    theirs, cpu = time.perf_counter() - start, time.process_time() - start_cpu
    print(f"qwikidata: {entities / theirs:8,.0f} entities/s ({theirs:.1f} s, {cpu:.1f} s of CPU)")
    print(f"ratio: {theirs / ours:.1f} (target 5)")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 200_000)
