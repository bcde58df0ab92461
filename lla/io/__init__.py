"""Files and frames to one table, and tables to files."""

from lla.io.corpus import Corpus, read_corpus
from lla.io.dates import as_dates
from lla.io.names import find_column
from lla.io.numbers import as_numbers
from lla.io.sources import read_table
from lla.io.writing import write_csv

__all__ = [
    "Corpus",
    "as_dates",
    "as_numbers",
    "find_column",
    "read_corpus",
    "read_table",
    "write_csv",
]
