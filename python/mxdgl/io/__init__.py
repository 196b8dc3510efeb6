"""Readers for users' files and for public data sets, and a file format for graphs."""

from mxdgl.io.datasets import GraphDataset, LinkDataset, NodeDataset
from mxdgl.io.edges import EdgeList, read_edges
from mxdgl.io.graph_file import load_graph, save_graph
from mxdgl.io.nodes import NodeTable, read_nodes
from mxdgl.io.ogb import read_ogb
from mxdgl.io.planetoid import read_planetoid
from mxdgl.io.planetoid_download import download_planetoid
from mxdgl.io.triples import KnowledgeGraph, read_triples
from mxdgl.io.tu import read_tu

__all__ = [
    "EdgeList",
    "GraphDataset",
    "KnowledgeGraph",
    "LinkDataset",
    "NodeDataset",
    "NodeTable",
    "download_planetoid",
    "load_graph",
    "read_edges",
    "read_nodes",
    "read_ogb",
    "read_planetoid",
    "read_triples",
    "read_tu",
    "save_graph",
]
