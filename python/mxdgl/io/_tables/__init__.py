"""Delimited tables of nodes and edges: which rows and columns hold the graph, and its node ids."""

from mxdgl.io._tables.headings import WEIGHT_HEADINGS, endpoint_headings, find_heading
from mxdgl.io._tables.table import Table
from mxdgl.io._tables.text import read_text

__all__ = ["WEIGHT_HEADINGS", "Table", "endpoint_headings", "find_heading", "read_text"]
