"""Tells a file's format, and reads those that are not delimited text through their libraries."""

from mxdgl.io._formats.detect import Format
from mxdgl.io._formats.matrix_market import read_matrix_market
from mxdgl.io._formats.networks import NETWORK_FORMATS, read_network
from mxdgl.io._formats.openke import has_count_line, read_id_names
from mxdgl.io._formats.source import Input, Source, load, open_table

__all__ = [
    "NETWORK_FORMATS",
    "Format",
    "Input",
    "Source",
    "has_count_line",
    "load",
    "open_table",
    "read_id_names",
    "read_matrix_market",
    "read_network",
]
