import bz2
import gzip
import lzma
from functools import partial

import pyarrow as pa
import pytest

from kgtoolkit.errors import InputError
from kgtoolkit.files import open_binary, suffix_of

COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, partial(pa.compress, codec="zstd", asbytes=True)]


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
def test_compression_is_found_by_content_and_every_member_is_read_after_the_byte_order_mark(tmp_path, compress):
    (tmp_path / "data").write_bytes(compress(b"\xef\xbb\xbfBZh one\n") + compress(b"two\n"))
    with open_binary(tmp_path / "data") as stream:
        assert stream.peek().startswith(b"BZh")
        assert list(stream) == [b"BZh one\n", b"two\n"]


@pytest.mark.parametrize("compress", COMPRESSORS)
@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:12] + b"\xff" * 99])
def test_a_damaged_file_is_named(tmp_path, compress, damage):
    (tmp_path / "data.z").write_bytes(damage(compress(bytes(range(256)))))
    with pytest.raises(InputError, match="data.z: the"), open_binary(tmp_path / "data.z") as stream:
        stream.read()


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="absent.csv: no such file"), open_binary(tmp_path / "absent.csv"):
        pass


def test_the_suffix_is_the_one_under_the_compression():
    assert [suffix_of(name) for name in ("a.b/Facts.CSV.gz", "a.bz2", "-")] == [".csv", "", ""]
