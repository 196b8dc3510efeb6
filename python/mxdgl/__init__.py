"""Graph learning inside Apache MXNet.

A graph is a CSRNDArray whose rows are destinations and whose columns are sources, so aggregation is
`A @ X`. Importing mxdgl adds its operators to `mx.nd.contrib` and `mx.sym.contrib`.
"""

from mxdgl import _mxnet, convert, transform  # noqa: F401  (_mxnet imports MXNet, so it is first)

# isort: split
from mxdgl import distributed, io, kge, nn, ops, optim, retrieval, runtime, sampling
from mxdgl._mxnet.export import export, flatten_inputs
from mxdgl._version import __version__
from mxdgl.graph import (
    Graph,
    HeteroGraph,
    add_reverse_edges,
    add_self_loops,
    batch,
    edge_subgraph,
    from_edges,
    from_networkx,
    from_scipy,
    khop_in_subgraph,
    knn_graph,
    node_subgraph,
    radius_graph,
    remove_edges,
    remove_self_loops,
    reorder_graph,
    to_bidirected,
    to_homogeneous,
    unbatch,
)
from mxdgl.sampling.split import EdgeSplit, split_edges

__all__ = [
    "EdgeSplit",
    "Graph",
    "HeteroGraph",
    "__version__",
    "add_reverse_edges",
    "add_self_loops",
    "batch",
    "distributed",
    "edge_subgraph",
    "export",
    "flatten_inputs",
    "from_edges",
    "from_networkx",
    "from_scipy",
    "io",
    "kge",
    "khop_in_subgraph",
    "knn_graph",
    "nn",
    "node_subgraph",
    "ops",
    "optim",
    "radius_graph",
    "remove_edges",
    "remove_self_loops",
    "reorder_graph",
    "retrieval",
    "runtime",
    "sampling",
    "split_edges",
    "to_bidirected",
    "to_homogeneous",
    "unbatch",
]
