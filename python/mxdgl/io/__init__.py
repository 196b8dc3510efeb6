"""Readers for graph data sets."""

from mxdgl.io.planetoid import NodeDataset, read_planetoid
from mxdgl.io.planetoid_download import download_planetoid
from mxdgl.io.triples import KnowledgeGraph, read_triples
from mxdgl.io.tu import GraphDataset, read_tu

__all__ = [
    "GraphDataset",
    "KnowledgeGraph",
    "NodeDataset",
    "download_planetoid",
    "read_planetoid",
    "read_triples",
    "read_tu",
]
