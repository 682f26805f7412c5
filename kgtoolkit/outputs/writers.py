"""Result files, by extension. One is written as `NAME.partial` and takes its name when it is whole."""

import codecs
import csv
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import msgspec

from kgtoolkit.errors import InputError
from kgtoolkit.files import CODECS, name_of, suffix_of
from kgtoolkit.outputs.layout import Layout
from kgtoolkit.publishing import check_destination, move_into_place
from kgtoolkit.results import Analysis
from kgtoolkit.tables import inert

if TYPE_CHECKING:
    import pyarrow as pa

Write = Callable[[Analysis], object]

_ROW_GROUP = 4096


@contextmanager
def _json_lines(file: IO[bytes], layout: Layout) -> Iterator[Write]:
    yield lambda analysis: file.write(msgspec.json.encode(layout.record(analysis)) + b"\n")


@contextmanager
def _json_list(file: IO[bytes], layout: Layout) -> Iterator[Write]:
    before = iter([b"\n"])
    file.write(b"[")
    yield lambda analysis: file.write(next(before, b",\n") + msgspec.json.encode(layout.record(analysis)))
    file.write(b"\n]\n")


def _delimited(separator: str) -> Callable[[IO[bytes], Layout], AbstractContextManager[Write]]:
    @contextmanager
    def write(file: IO[bytes], layout: Layout) -> Iterator[Write]:
        # Every text is quoted, so that it stays one cell where a spreadsheet expects another separator.
        writer = csv.writer(codecs.getwriter("utf-8")(file), delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(layout.columns)
        yield lambda analysis: writer.writerows(map(inert, row) for row in layout.rows(analysis))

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
def _parquet(file: IO[bytes], layout: Layout) -> Iterator[Write]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    fields = _arrow_type(msgspec.inspect.type_info(layout.kind))
    schema = pa.schema([*fields, *[pa.field("text", pa.string())] * layout.with_text])
    waiting: list[object] = []

    def write(analysis: Analysis | None) -> None:
        if analysis:
            waiting.append(layout.record(analysis))
        if waiting and (analysis is None or len(waiting) == _ROW_GROUP):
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


def check_output(path: Path, in_use: Iterable[Path] = ()) -> None:
    if suffix_of(path) not in WRITERS:
        raise InputError(f"{name_of(path)}: the name of an output must end in one of {', '.join(WRITERS)}")
    check_destination(path, in_use)


@contextmanager
def writing(path: Path, layout: Layout) -> Iterator[Write]:
    check_output(path)
    partial = path.with_name(f"{path.name}.partial")
    with ExitStack() as stack:
        file = stack.enter_context(partial.open("wb"))
        if codec := CODECS.get(path.suffix.lower()):
            file = stack.enter_context(codec.open(file, "wb"))
        yield stack.enter_context(WRITERS[suffix_of(path)](file, layout))
    move_into_place(partial, path)
