"""Graph learning inside Apache MXNet.

A graph is a CSRNDArray whose rows are destinations and whose columns are sources, so aggregation is
`A @ X`. Importing mxdgl adds its operators to `mx.nd.contrib` and `mx.sym.contrib`.
"""

from mxdgl import _mxnet, convert, transform  # noqa: F401  (_mxnet imports MXNet, so it is first)

# isort: split
from mxdgl import distributed, io, kge, nn, ops, optim, runtime, sampling
from mxdgl._version import __version__
from mxdgl.graph import (
    Graph,
    add_self_loops,
    batch,
    from_edges,
    from_networkx,
    from_scipy,
    to_bidirected,
)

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
