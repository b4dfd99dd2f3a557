"""Bytes to tables of text: delimited files, workbooks, layers and their layout."""

from core.records.read.layout import TOTALS, table_from_rows
from core.records.read.table import Column, Table, column_of, stack
from core.records.read.uploads import Contents, read_files, table_from_frame
