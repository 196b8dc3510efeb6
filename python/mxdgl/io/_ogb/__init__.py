"""The files of an Open Graph Benchmark folder, and what OGB knows about them from elsewhere."""

from mxdgl.io._ogb.catalog import CODE, identify
from mxdgl.io._ogb.direction import lacks_reverse_edges
from mxdgl.io._ogb.folder import Folder
from mxdgl.io._ogb.raw import RawGraphs, read_graphs, read_labels, read_subtokens
from mxdgl.io._ogb.splits import read_id_split, read_link_split

__all__ = [
    "CODE",
    "Folder",
    "RawGraphs",
    "identify",
    "lacks_reverse_edges",
    "read_graphs",
    "read_id_split",
    "read_labels",
    "read_link_split",
    "read_subtokens",
]
