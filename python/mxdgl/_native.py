"""The operators that the plugin registers. Saved symbols refer to them by the second name."""

from mxdgl._mxnet.invoke import Operator

ADJACENCY = Operator("dgl_adjacency", "_contrib_mxdgl_adjacency")
DEGREES = Operator("degrees", "_contrib_mxdgl_degrees")
EDGE_ID = Operator("edge_id", "_contrib_mxdgl_edge_id")
GRAPH_COMPACT = Operator("graph_compact", "_contrib_graph_compact")
NEIGHBOR_SAMPLE = Operator("neighbor_sample", "_contrib_neighbor_sample")
NON_UNIFORM_SAMPLE = Operator(
    "dgl_csr_neighbor_non_uniform_sample", "_contrib_mxdgl_csr_neighbor_non_uniform_sample"
)
SPMM = Operator("spmm", "_contrib_spmm", features=("lhs", "rhs"))
SUBGRAPH = Operator("dgl_subgraph", "_contrib_mxdgl_subgraph")
UNIFORM_SAMPLE = Operator(
    "dgl_csr_neighbor_uniform_sample", "_contrib_mxdgl_csr_neighbor_uniform_sample"
)
