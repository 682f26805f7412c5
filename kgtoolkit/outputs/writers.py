"""Result files, by extension. One is written as `NAME.partial` and takes its name when it is whole."""

import bz2
import codecs
import csv
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import msgspec
from isal import igzip

from kgtoolkit.errors import InputError
from kgtoolkit.files import COMPRESSED, name_of, suffix_of
from kgtoolkit.outputs.rows import COLUMNS, rows
from kgtoolkit.results import Reading
from kgtoolkit.tables import inert

if TYPE_CHECKING:
    import pyarrow as pa

Write = Callable[[Reading], object]

_ROW_GROUP = 4096


@contextmanager
def _json_lines(file: IO[bytes], kind: type[Reading]) -> Iterator[Write]:
    yield lambda reading: file.write(msgspec.json.encode(reading) + b"\n")


@contextmanager
def _json_list(file: IO[bytes], kind: type[Reading]) -> Iterator[Write]:
    before = iter([b"\n"])
    file.write(b"[")
    yield lambda reading: file.write(next(before, b",\n") + msgspec.json.encode(reading))
    file.write(b"\n]\n")


def _delimited(separator: str) -> Callable[[IO[bytes], type[Reading]], AbstractContextManager[Write]]:
    @contextmanager
    def write(file: IO[bytes], kind: type[Reading]) -> Iterator[Write]:
        # Every text is quoted, so that it stays one cell where a spreadsheet expects another separator.
        writer = csv.writer(codecs.getwriter("utf-8")(file), delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(COLUMNS[kind])
        yield lambda reading: writer.writerows(map(inert, row) for row in rows(reading))

    return write


def _arrow_type(shape: msgspec.inspect.Type) -> "pa.DataType":
    import pyarrow as pa

    kinds = msgspec.inspect
    match shape:
        case kinds.StructType():
            return pa.struct([(field.name, _arrow_type(field.type)) for field in shape.fields])
        case kinds.UnionType():  # with None
            return _arrow_type(shape.types[0])
        case kinds.VarTupleType():
            return pa.list_(_arrow_type(shape.item_type))
        case kinds.TupleType():
            return pa.list_(_arrow_type(shape.item_types[0]))
        case kinds.DictType():
            return pa.map_(_arrow_type(shape.key_type), _arrow_type(shape.value_type))
    scalars: dict[type, Any] = {kinds.IntType: pa.int64(), kinds.FloatType: pa.float64(), kinds.BoolType: pa.bool_()}
    return scalars.get(type(shape), pa.string())


@contextmanager
def _parquet(file: IO[bytes], kind: type[Reading]) -> Iterator[Write]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    schema = pa.schema(_arrow_type(msgspec.inspect.type_info(kind)))
    waiting: list[Reading] = []

    def write(reading: Reading | None) -> None:
        if reading:
            waiting.append(reading)
        if waiting and (reading is None or len(waiting) == _ROW_GROUP):
            writer.write_table(pa.Table.from_pylist(msgspec.to_builtins(waiting), schema))
            waiting.clear()

    with ParquetWriter(file, schema, compression="zstd") as writer:
        yield write
        write(None)


WRITERS = {
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".json": _json_list,
    ".csv": _delimited(","),
    ".tsv": _delimited("\t"),
    ".parquet": _parquet,
}


def check_destination(path: Path, in_use: Iterable[Path] = ()) -> None:
    """Refuses before the work what could not be saved after it, or would overwrite an input."""
    if path.resolve() in map(Path.resolve, in_use):
        raise InputError(f"{name_of(path)}: this run uses that file already; write the results somewhere else")
    if path.exists() and not path.is_file():
        raise InputError(f"{name_of(path)}: this exists and is not a plain file")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{name_of(path)}: its folder does not exist or cannot be written to")


def check_output(path: Path, in_use: Iterable[Path] = ()) -> None:
    if suffix_of(path) not in WRITERS:
        raise InputError(f"{name_of(path)}: the name of an output must end in one of {', '.join(WRITERS)}")
    check_destination(path, in_use)


@contextmanager
def writing(path: Path, kind: type[Reading]) -> Iterator[Write]:
    check_output(path)
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("wb") as plain:
        with ExitStack() as stack:
            file: Any = plain
            if (suffix := path.suffix.lower()) in COMPRESSED:
                packed = bz2.open(plain, "wb") if suffix == ".bz2" else igzip.IGzipFile(path.name, "wb", fileobj=plain)  # noqa: SIM115
                file = stack.enter_context(packed)
            yield stack.enter_context(WRITERS[suffix_of(path)](file, kind))
        plain.flush()
        os.fsync(plain.fileno())
    partial.replace(path)
