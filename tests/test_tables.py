import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgtoolkit import tables
from kgtoolkit.errors import InputError
from kgtoolkit.tables import Table


def table(data):
    stream = io.BytesIO(data.encode() if isinstance(data, str) else data)
    stream.name = "t.csv"
    return Table(stream, lambda names: "text" in names)


def read(data):
    rows = list(table(data).rows())
    batched = [list(row.values()) for batch in table(data).batches() for row in batch.to_pylist()]
    assert [(row[-1], row[:-1]) for row in batched] == rows
    return rows


@pytest.mark.parametrize(
    "data",
    [
        'id,text\n1,"a, b"\n2,c\n',
        "ID;Text \r\n1;a, b\r\n;\r\n2;c",
        "id\ttext\r1\ta, b\r  \r2\t c \r\r",
        'sep=,\nMy export\nMade,today\n\nid, text\n1, "a, b"\n\n2, c\n',
        '```csv\n"id"|"text"\n"1"|"a, b"\n"2"|"c"\n```\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(data):
    assert table(data).header == ["id", "text"]
    assert [cells for _, cells in read(data)] == [["1", "a, b"], ["2", "c"]]


def test_without_a_header_only_the_title_is_left_out():
    data = 'Facts\n\na\tkind\tb\n"Weird Al" Yankovic\tkind\ttext\n"open\tkind\td, e\n'
    assert table(data).header is None
    assert read(data) == [
        (3, ["a", "kind", "b"]),
        (4, ['"Weird Al" Yankovic', "kind", "text"]),
        (5, ['"open', "kind", "d, e"]),
    ]


def test_a_short_first_row_is_data():
    assert read("a,b\nc,d,e\nf,g,h\n")[0] == (1, ["a", "b", ""])


def test_a_single_column_keeps_its_commas():
    assert read("text\nDuluth, Minnesota\n") == [(2, ["Duluth, Minnesota"])]


def test_an_empty_file_has_no_rows():
    assert read("") == read("\n \n") == []


@pytest.mark.parametrize(("row", "cause"), [(b"2,a,b", "3 cells"), (b"2,Z\xfcrich", "not UTF-8")])
def test_a_bad_row_is_named_by_its_line(row, cause):
    data = b'id,text\n1,"two\nlines"\n' + row + b"\n3,c\n"
    with pytest.raises(InputError, match=f"t.csv, line 4: {cause}"):
        list(table(data).batches())
    errors = []
    assert [line for line, _ in table(data).rows(errors.append)] == [2, 5]
    assert len(errors) == 1


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.text('ab é,;"\t\n', max_size=5), min_size=2, max_size=2), max_size=8),
    st.sampled_from(tables.SEPARATORS),
    st.integers(1, 40),
)
def test_what_a_csv_writer_wrote_is_read_back_across_blocks(rows, separator, block):
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows([["id", "text"], *rows])
    stripped = [[cell.strip() for cell in row] for row in rows]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "_BLOCK", block)
        assert [cells for _, cells in read(written.getvalue())] == [row for row in stripped if any(row)]
