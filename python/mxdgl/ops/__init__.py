"""Graph operators. Each takes NDArrays or Symbols, and returns the same kind."""

from mxdgl._mxnet.namespaces import publish
from mxdgl.ops._adjacency import dgl_adjacency
from mxdgl.ops._edge_id import edge_id
from mxdgl.ops._graph_compact import graph_compact
from mxdgl.ops._neighbor_sample import (
    dgl_csr_neighbor_non_uniform_sample,
    dgl_csr_neighbor_uniform_sample,
    neighbor_sample,
)
from mxdgl.ops._spmm import gspmm, spmm
from mxdgl.ops._spmm_names import (
    copy_e_max,
    copy_e_mean,
    copy_e_min,
    copy_e_sum,
    copy_u_max,
    copy_u_mean,
    copy_u_min,
    copy_u_sum,
    u_add_e_max,
    u_add_e_mean,
    u_add_e_min,
    u_add_e_sum,
    u_div_e_max,
    u_div_e_mean,
    u_div_e_min,
    u_div_e_sum,
    u_mul_e_max,
    u_mul_e_mean,
    u_mul_e_min,
    u_mul_e_sum,
    u_sub_e_max,
    u_sub_e_mean,
    u_sub_e_min,
    u_sub_e_sum,
)
from mxdgl.ops._subgraph import dgl_subgraph

__all__ = [
    "copy_e_max",
    "copy_e_mean",
    "copy_e_min",
    "copy_e_sum",
    "copy_u_max",
    "copy_u_mean",
    "copy_u_min",
    "copy_u_sum",
    "dgl_adjacency",
    "dgl_csr_neighbor_non_uniform_sample",
    "dgl_csr_neighbor_uniform_sample",
    "dgl_subgraph",
    "edge_id",
    "graph_compact",
    "gspmm",
    "neighbor_sample",
    "spmm",
    "u_add_e_max",
    "u_add_e_mean",
    "u_add_e_min",
    "u_add_e_sum",
    "u_div_e_max",
    "u_div_e_mean",
    "u_div_e_min",
    "u_div_e_sum",
    "u_mul_e_max",
    "u_mul_e_mean",
    "u_mul_e_min",
    "u_mul_e_sum",
    "u_sub_e_max",
    "u_sub_e_mean",
    "u_sub_e_min",
    "u_sub_e_sum",
]

_CONTRIB = (
    dgl_adjacency,
    dgl_csr_neighbor_non_uniform_sample,
    dgl_csr_neighbor_uniform_sample,
    dgl_subgraph,
    edge_id,
    graph_compact,
    neighbor_sample,
    spmm,
)
publish({"dgl_graph_compact": graph_compact} | {op.__name__: op for op in _CONTRIB})
