"""Arrow, DuckDB and Neo4j's driver import pandas if they can, only to see whether a list is a series."""

import sys


class _NoPandas:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("pandas is left out of this process", name=name)


def do_without_pandas() -> None:
    """Spares that import, for good. Only for a process of our own that takes no data frames."""
    sys.meta_path.insert(0, _NoPandas())  # type: ignore[arg-type]
