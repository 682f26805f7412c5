"""Generates a graph of 5M entities and 24M facts, ingests it, and reports the peak memory.

    python benchmarks/large_graph.py [--again]

Other benchmarks call `large_workspace()`, which builds it once under benchmarks/work/. Its ids clash with none of
Wikidata's but P31, so a real graph can be ingested into a copy of it.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

WORK = Path(__file__).parent / "work"
ENTITIES, FACTS, RELATIONS, CLASSES = 5_000_000, 24_000_000, 400, 2_000
FIRST_ITEM, FIRST_PROPERTY = 500_000_000, 90_000
_CHUNK = 1_000_000


def _joined(*columns: pa.Array | str, separator: str = "") -> pa.Array:
    return pc.binary_join_element_wise(*columns, separator)


def _ids(prefix: str, numbers: np.ndarray) -> pa.Array:
    return _joined(prefix, pa.array(numbers).cast(pa.string()))


def _words(random: np.random.Generator, count: int) -> pa.Array:
    onsets = "b br c ch d dr f g gr h j k kl l m n p pr r s sh st t tr v w z".split()  # noqa: SIM905
    codas = ["", "", "l", "n", "r", "s", "m", "k"]
    syllables = pa.array([onset + vowel + coda for onset in onsets for vowel in "aeiou" for coda in codas])
    first, second, third = (syllables.take(random.integers(len(syllables), size=count)) for _ in range(3))
    return pc.utf8_capitalize(_joined(first, second, pc.if_else(pa.array(random.random(count) < 0.7), third, "a")))


def _skewed(random: np.random.Generator, size: int, count: int, power: float) -> np.ndarray:
    return (size * random.random(count) ** power).astype(np.int64)


def _append(path: Path, *columns: pa.Array) -> None:
    with path.open("a") as file:
        file.write("\n".join(_joined(*columns, separator="\t").to_pylist()) + "\n")


def generate(folder: Path, entities: int = ENTITIES, facts: int = FACTS) -> list[Path]:
    """Writes Wikidata5M's three files. Names share given names and surnames, and a few objects are hubs."""
    files = [folder / name for name in ("entity_aliases.txt", "relation_aliases.txt", "triples.txt")]
    if (folder / "done").exists():
        return files
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    random = np.random.default_rng(0)
    given, family = _words(random, 30_000), _words(random, entities // 4)
    for start in range(0, entities, _CHUNK):
        items = np.arange(start, min(start + _CHUNK, entities))
        first, last = (words.take(_skewed(random, len(words), len(items), 2)) for words in (given, family))
        alone = pa.array(random.random(len(items)) < 0.2)
        label = pc.if_else(alone, _words(random, len(items)), _joined(first, last, separator=" "))
        alias = pc.if_else(
            pa.array(random.random(len(items)) < 0.3),
            _joined(first, _words(random, len(items)), last, separator=" "),
            label,
        )
        _append(files[0], _ids("Q", FIRST_ITEM + items), label, alias)
        classes = _ids("Q", FIRST_ITEM + _skewed(random, CLASSES, len(items), 4))
        _append(files[2], _ids("Q", FIRST_ITEM + items), pa.repeat("P31", len(items)), classes)
    names = _joined(pc.utf8_lower(_words(random, RELATIONS)), " of")
    _append(files[1], _ids("P", FIRST_PROPERTY + np.arange(RELATIONS)), names)
    for start in range(entities, facts, _CHUNK):
        count = min(_CHUNK, facts - start)
        relations = _skewed(random, RELATIONS, count, 3)
        objects = (_skewed(random, entities, count, 5) + relations * 7_919) % entities
        subjects = random.integers(entities, size=count)
        _append(
            files[2],
            _ids("Q", FIRST_ITEM + subjects),
            _ids("P", FIRST_PROPERTY + relations),
            _ids("Q", FIRST_ITEM + objects),
        )
    (folder / "done").touch()
    return files


def large_workspace(again: bool = False) -> Path:
    """The workspace that holds the generated graph. Copy it before writing to it."""
    workspace = WORK / "large"
    if again or not (workspace / "graph" / "manifest.json").exists():
        files = generate(WORK / "large-files")
        shutil.rmtree(workspace, ignore_errors=True)
        start = time.perf_counter()
        command = [sys.executable, "-c", "from kgtoolkit.cli import main; main()", "ingest", "-w", workspace, *files]
        _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
        if status:
            raise SystemExit("the ingest failed")
        seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
        print(f"ingest: {seconds:.0f} s ({cpu:.0f} s of CPU), peak memory {usage.ru_maxrss / 2**20:.2f} GiB (limit 4)")
    return workspace


if __name__ == "__main__":
    print(large_workspace(again="--again" in sys.argv))
