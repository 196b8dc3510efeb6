"""Readers for users' files and for public data sets, and a file format for graphs."""

from mxdgl.io.edges import EdgeList, read_edges
from mxdgl.io.graph_file import load_graph, save_graph
from mxdgl.io.planetoid import NodeDataset, read_planetoid
from mxdgl.io.planetoid_download import download_planetoid
from mxdgl.io.triples import KnowledgeGraph, read_triples
from mxdgl.io.tu import GraphDataset, read_tu

__all__ = [
    "EdgeList",
    "GraphDataset",
    "KnowledgeGraph",
    "NodeDataset",
    "download_planetoid",
    "load_graph",
    "read_edges",
    "read_planetoid",
    "read_triples",
    "read_tu",
    "save_graph",
]
