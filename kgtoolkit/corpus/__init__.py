"""Documents in: files of many formats, strings, data frames and datasets, as one stream."""

from kgtoolkit.corpus.fields import ReadOptions, Record
from kgtoolkit.corpus.formats import FORMATS
from kgtoolkit.corpus.sources import Sources, paths_of, read, records

__all__ = ["FORMATS", "ReadOptions", "Record", "Sources", "paths_of", "read", "records"]
