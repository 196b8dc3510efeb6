"""Readers for graph data sets."""

from mxdgl.io.planetoid import NodeDataset, read_planetoid
from mxdgl.io.planetoid_download import download_planetoid

__all__ = ["NodeDataset", "download_planetoid", "read_planetoid"]
