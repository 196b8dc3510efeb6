"""DGL 1.0's interface for MXNet, as a translation onto mxdgl's graphs, operators and layers.

`python -m mxdgl.dgl train.py` runs a program whose `import dgl` gets this package, as does calling
`install()` first. `to_native` and `from_native` lead to the rest of mxdgl and back.
"""

from mxdgl.dgl import (
    _install,
    _missing,
    backend,
    data,
    function,
    init,
    nn,
    ops,
    sampling,
    udf,
    utils,
)
from mxdgl.dgl._batching import batch, slice_batch, unbatch
from mxdgl.dgl._graph.graph import DGLGraph
from mxdgl.dgl._install import install
from mxdgl.dgl._native import from_native, to_native
from mxdgl.dgl.backend import backend_name
from mxdgl.dgl.base import ALL, EID, ETYPE, NID, NTYPE, DGLError
from mxdgl.dgl.convert import (
    bipartite_from_networkx,
    bipartite_from_scipy,
    block_to_graph,
    create_block,
    from_networkx,
    from_scipy,
    graph,
    heterograph,
    to_heterogeneous,
    to_homogeneous,
    to_networkx,
)
from mxdgl.dgl.data.utils import load_graphs, save_graphs
from mxdgl.dgl.generators import knn_graph, rand_bipartite, rand_graph
from mxdgl.dgl.propagate import prop_edges, prop_nodes, prop_nodes_bfs, prop_nodes_topo
from mxdgl.dgl.random import seed
from mxdgl.dgl.readout import (
    broadcast_edges,
    broadcast_nodes,
    max_edges,
    max_nodes,
    mean_edges,
    mean_nodes,
    readout_edges,
    readout_nodes,
    softmax_edges,
    softmax_nodes,
    sum_edges,
    sum_nodes,
    topk_edges,
    topk_nodes,
)
from mxdgl.dgl.subgraph import (
    edge_subgraph,
    edge_type_subgraph,
    in_subgraph,
    khop_in_subgraph,
    khop_out_subgraph,
    node_subgraph,
    node_type_subgraph,
    out_subgraph,
)
from mxdgl.dgl.transforms import (
    add_edges,
    add_nodes,
    add_reverse_edges,
    add_self_loop,
    compact_graphs,
    khop_graph,
    laplacian_lambda_max,
    line_graph,
    metapath_reachable_graph,
    remove_edges,
    remove_nodes,
    remove_self_loop,
    reverse,
    to_bidirected,
    to_block,
    to_simple,
)
from mxdgl.dgl.traversal import (
    bfs_edges_generator,
    bfs_nodes_generator,
    topological_nodes_generator,
)
from mxdgl.dgl.utils import apply_each

DGLHeteroGraph = DGLGraph
__version__ = "1.0.4"
"""The release of DGL whose behaviour this follows."""

for _module in _install.own_modules().values():
    _missing.explain_missing_names(_module)
