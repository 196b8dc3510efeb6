"""Graph learning inside Apache MXNet.

A graph is a CSRNDArray whose rows are destinations and whose columns are sources, so aggregation is
`A @ X`. Importing mxdgl adds its operators to `mx.nd.contrib` and `mx.sym.contrib`.
"""

from mxdgl import _mxnet, distributed, io, kge, nn, ops, optim, runtime, sampling  # noqa: F401  (_mxnet goes first)
from mxdgl._version import __version__
from mxdgl.convert import from_edges, from_networkx, from_scipy
from mxdgl.graph import Graph
from mxdgl.transform import add_self_loops, batch, to_bidirected

__all__ = [
    "Graph",
    "__version__",
    "add_self_loops",
    "batch",
    "distributed",
    "from_edges",
    "from_networkx",
    "from_scipy",
    "io",
    "kge",
    "nn",
    "ops",
    "optim",
    "runtime",
    "sampling",
    "to_bidirected",
]
