"""Parquet files, a few rows at a time and only the columns that are needed."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from io import BufferedReader
from tempfile import TemporaryFile
from typing import IO

from kgtoolkit.corpus.fields import Columns, Record, Wanted
from kgtoolkit.errors import InputError

_ROWS = 256


def read(stream: BufferedReader, wanted: Wanted) -> Iterator[Record | InputError]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    with ExitStack() as stack:
        source: IO[bytes] = stream
        if not stream.seekable():  # the index is at the end
            source = stack.enter_context(TemporaryFile())
            shutil.copyfileobj(stream, source)
        try:
            file = ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
            keys = file.schema_arrow.names
            columns = Columns(stream.name, wanted)
            sample = next(file.iter_batches(20, use_threads=False), None)
            columns.find_text(keys, sample.to_pylist() if sample else [], stream.name)
            batches = file.iter_batches(_ROWS, columns=columns.needed(keys), use_threads=False)
            for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
                yield columns.record(row, f"{stream.name}, row {number}", f"{stream.name}:{number}")
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise InputError(f"{stream.name}: not a readable Parquet file ({error})") from None
