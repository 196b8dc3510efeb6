"""The operators that the plugin registers. Saved symbols refer to them by the second name."""

from mxdgl._mxnet.invoke import Operator

ADJACENCY = Operator("dgl_adjacency", "_contrib_mxdgl_adjacency")
BIAS_ACTIVATION = Operator("bias_activation", "_contrib_bias_activation", features=("data", "bias"))
COMPLEX_PRODUCT = Operator("complex_product", "_contrib_mxdgl_complex_product", features=("a", "b"))
DEGREES = Operator("degrees", "_contrib_mxdgl_degrees")
DROPOUT = Operator("dropout", "_contrib_mxdgl_dropout", features=("data",))
EDGE_ID = Operator("edge_id", "_contrib_mxdgl_edge_id")
EDGE_SOFTMAX = Operator("edge_softmax", "_contrib_edge_softmax", features=("logits",))
GATHER_MM = Operator("gather_mm", "_contrib_gather_mm", features=("a", "b"))
GATHER_ROWS = Operator("gather_rows", "_contrib_gather_rows", features=("data",))
GRAPH_ATTENTION = Operator(
    "graph_attention", "_contrib_graph_attention", features=("feat", "src_score", "dst_score")
)
GRAPH_COMPACT = Operator("graph_compact", "_contrib_graph_compact")
MERGE_RELATIONS = Operator("gspmm", "_contrib_mxdgl_merge_relations", features=("result",))
NEIGHBOR_SAMPLE = Operator("neighbor_sample", "_contrib_neighbor_sample")
NON_UNIFORM_SAMPLE = Operator(
    "dgl_csr_neighbor_non_uniform_sample", "_contrib_mxdgl_csr_neighbor_non_uniform_sample"
)
PAIRWISE = Operator("pairwise", "_contrib_pairwise", features=("a", "b", "matrices"))
RANKING_LOSS = Operator(
    "ranking_loss", "_contrib_ranking_loss", features=("pos_score", "neg_score")
)
SDDMM = Operator("sddmm", "_contrib_sddmm", features=("lhs", "rhs"))
SEGMENT_MM = Operator("segment_mm", "_contrib_segment_mm", features=("a", "b"))
SEGMENT_REDUCE = Operator("segment_reduce", "_contrib_segment_reduce", features=("value",))
SEGMENT_SOFTMAX = Operator("segment_softmax", "_contrib_segment_softmax", features=("value",))
SPMM = Operator("spmm", "_contrib_spmm", features=("lhs", "rhs"))
SUBGRAPH = Operator("dgl_subgraph", "_contrib_mxdgl_subgraph")
UNIFORM_SAMPLE = Operator(
    "dgl_csr_neighbor_uniform_sample", "_contrib_mxdgl_csr_neighbor_uniform_sample"
)

# Steps of mxdgl.sampling, which runs only imperatively.
COLLECT_SOURCES = Operator("to_block", "_contrib_mxdgl_collect_sources")
DRAW_KEY = Operator("draw_key", "_contrib_mxdgl_draw_key")
MAKE_BLOCK = Operator("to_block", "_contrib_mxdgl_make_block")
RANDOM_WALK = Operator("random_walk", "_contrib_mxdgl_random_walk")
REVERSE = Operator("reverse", "_contrib_mxdgl_reverse")
SAMPLE_EDGES = Operator("sample_neighbors", "_contrib_mxdgl_sample_edges")
SAMPLE_LAYERS = Operator("NeighborSampler", "_contrib_mxdgl_sample_layers")
WITH_DEGREES = Operator("to_block", "_contrib_mxdgl_with_degrees")
