"""Graph operators. Each takes NDArrays or Symbols, and returns the same kind."""

from mxdgl._mxnet.namespaces import publish
from mxdgl.ops._adjacency import dgl_adjacency as dgl_adjacency
from mxdgl.ops._batch_norm import batch_norm as batch_norm
from mxdgl.ops._bias_activation import bias_activation as bias_activation
from mxdgl.ops._complex_product import complex_product as complex_product
from mxdgl.ops._dropout import dropout as dropout
from mxdgl.ops._edge_id import edge_id as edge_id
from mxdgl.ops._edge_softmax import edge_softmax as edge_softmax
from mxdgl.ops._gather_rows import gather_rows as gather_rows
from mxdgl.ops._graph_attention import graph_attention as graph_attention
from mxdgl.ops._graph_compact import dgl_graph_compact as dgl_graph_compact
from mxdgl.ops._graph_compact import graph_compact as graph_compact
from mxdgl.ops._linear import linear as linear
from mxdgl.ops._neighbor_sample import (
    dgl_csr_neighbor_non_uniform_sample as dgl_csr_neighbor_non_uniform_sample,
)
from mxdgl.ops._neighbor_sample import (
    dgl_csr_neighbor_uniform_sample as dgl_csr_neighbor_uniform_sample,
)
from mxdgl.ops._neighbor_sample import neighbor_sample as neighbor_sample
from mxdgl.ops._pairwise import pairwise as pairwise
from mxdgl.ops._ranking_loss import ranking_loss as ranking_loss
from mxdgl.ops._relational_spmm import relational_spmm as relational_spmm
from mxdgl.ops._sddmm import gsddmm as gsddmm
from mxdgl.ops._sddmm import sddmm as sddmm
from mxdgl.ops._sddmm_names import *  # noqa: F403
from mxdgl.ops._segment_mm import gather_mm as gather_mm
from mxdgl.ops._segment_mm import segment_mm as segment_mm
from mxdgl.ops._segments import broadcast_nodes as broadcast_nodes
from mxdgl.ops._segments import segment_broadcast as segment_broadcast
from mxdgl.ops._segments import segment_reduce as segment_reduce
from mxdgl.ops._segments import segment_softmax as segment_softmax
from mxdgl.ops._segments import segment_topk as segment_topk
from mxdgl.ops._softmax_cross_entropy import softmax_cross_entropy as softmax_cross_entropy
from mxdgl.ops._spmm import gspmm as gspmm
from mxdgl.ops._spmm import spmm as spmm
from mxdgl.ops._spmm_names import *  # noqa: F403
from mxdgl.ops._subgraph import dgl_subgraph as dgl_subgraph
from mxdgl.ops._vector_attention import additive_attention as additive_attention
from mxdgl.ops._vector_attention import dot_attention as dot_attention

publish(
    additive_attention,
    batch_norm,
    bias_activation,
    dgl_adjacency,
    dgl_csr_neighbor_non_uniform_sample,
    dgl_csr_neighbor_uniform_sample,
    dgl_graph_compact,
    dgl_subgraph,
    dot_attention,
    edge_id,
    edge_softmax,
    gather_mm,
    gather_rows,
    graph_attention,
    graph_compact,
    linear,
    neighbor_sample,
    pairwise,
    ranking_loss,
    relational_spmm,
    sddmm,
    segment_broadcast,
    segment_mm,
    segment_reduce,
    segment_softmax,
    segment_topk,
    softmax_cross_entropy,
    spmm,
)
