"""Tables of nodes and edges: which rows and columns hold the graph, and what their cells mean."""

from mxdgl.io._tables.attributes import (
    ends_in_attributes,
    expand_attributes,
    has_attributes,
    with_attributes,
)
from mxdgl.io._tables.delimited import DelimitedTable, TextOptions
from mxdgl.io._tables.frame import FrameTable
from mxdgl.io._tables.headings import (
    ROW_NUMBER_HEADINGS,
    WEIGHT_HEADINGS,
    endpoint_headings,
    find_heading,
    has_all_roles,
)
from mxdgl.io._tables.names import KnownNames, Names
from mxdgl.io._tables.numbers import is_number
from mxdgl.io._tables.schema import Column, Columns, TableSchema, as_columns
from mxdgl.io._tables.table import TOTALS, Table
from mxdgl.io._tables.text import read_bytes, to_text
from mxdgl.io._tables.values import is_numeric, read_features, read_labels, read_times

__all__ = [
    "ROW_NUMBER_HEADINGS",
    "TOTALS",
    "WEIGHT_HEADINGS",
    "Column",
    "Columns",
    "DelimitedTable",
    "FrameTable",
    "KnownNames",
    "Names",
    "Table",
    "TableSchema",
    "TextOptions",
    "as_columns",
    "endpoint_headings",
    "ends_in_attributes",
    "expand_attributes",
    "find_heading",
    "has_all_roles",
    "has_attributes",
    "is_number",
    "is_numeric",
    "read_bytes",
    "read_features",
    "read_labels",
    "read_times",
    "to_text",
    "with_attributes",
]
