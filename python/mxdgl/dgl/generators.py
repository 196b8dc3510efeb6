"""Random graphs, and graphs of points."""

from typing import Any

import mxnet as mx
import numpy as np
from mxdgl import graph as native
from mxdgl import sampling
from mxdgl.dgl._graph.core import DEFAULT_RELATION, Device
from mxdgl.dgl._graph.graph import DGLGraph
from mxdgl.dgl._native import from_native
from mxdgl.dgl.base import DGLError
from mxdgl.dgl.convert import heterograph


def rand_graph(
    num_nodes: int, num_edges: int, idtype: Any = np.int64, device: Device = None
) -> DGLGraph:
    """Distinct edges, drawn uniformly. Loops are among them."""
    return rand_bipartite(*DEFAULT_RELATION, num_nodes, num_nodes, num_edges, idtype, device)


def rand_bipartite(
    utype: str,
    etype: str,
    vtype: str,
    num_src_nodes: int,
    num_dst_nodes: int,
    num_edges: int,
    idtype: Any = np.int64,
    device: Device = None,
) -> DGLGraph:
    """Distinct edges between two types, drawn uniformly."""
    if not 0 <= num_edges <= (num_pairs := num_src_nodes * num_dst_nodes):
        raise DGLError(f"num_edges must be from 0 to {num_pairs}, got {num_edges}")
    pairs = sampling.generator().choice(num_pairs, num_edges, replace=False)
    edges = {(utype, etype, vtype): np.divmod(pairs, max(num_dst_nodes, 1))}
    return heterograph(edges, {utype: num_src_nodes, vtype: num_dst_nodes}, idtype, device)


def knn_graph(
    x: mx.nd.NDArray,
    k: int,
    algorithm: str = "bruteforce-blas",
    dist: str = "euclidean",
    exclude_self: bool = False,
) -> DGLGraph:
    """`mxdgl.knn_graph`, which is exact whatever the `algorithm`."""
    return from_native(native.knn_graph(x, k, dist=dist, exclude_self=exclude_self))
