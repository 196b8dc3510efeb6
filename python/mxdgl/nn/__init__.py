"""Graph layers: HybridBlocks called as `layer(graph, features)`.

On a rectangular graph, `features` has a row for each source, and the destinations are the first
sources. Where they are not, pass a pair of source and destination features.
"""

from mxdgl.nn._base import GraphLayer
from mxdgl.nn.agnn_conv import AGNNConv
from mxdgl.nn.appnp_conv import APPNPConv
from mxdgl.nn.batch_norm import BatchNorm
from mxdgl.nn.cheb_conv import ChebConv
from mxdgl.nn.dense_conv import DenseChebConv, DenseGraphConv, DenseSAGEConv
from mxdgl.nn.dropout import Dropout
from mxdgl.nn.edge_conv import EdgeConv
from mxdgl.nn.edge_weight_norm import EdgeWeightNorm
from mxdgl.nn.embedding import NodeEmbedding
from mxdgl.nn.gat_conv import GATConv
from mxdgl.nn.gated_graph_conv import GatedGraphConv
from mxdgl.nn.gatv2_conv import GATv2Conv
from mxdgl.nn.gin_conv import GINConv, GINEConv
from mxdgl.nn.gmm_conv import GMMConv
from mxdgl.nn.graph_conv import GraphConv
from mxdgl.nn.hetero_graph_conv import HeteroGraphConv
from mxdgl.nn.hgt_conv import HGTConv
from mxdgl.nn.linear import Linear
from mxdgl.nn.loss import CrossEntropyLoss
from mxdgl.nn.nn_conv import NNConv
from mxdgl.nn.pooling import (
    AvgPooling,
    GlobalAttentionPooling,
    MaxPooling,
    MeanPooling,
    Set2Set,
    SortPooling,
    SumPooling,
)
from mxdgl.nn.rel_graph_conv import RelGraphConv
from mxdgl.nn.sage_conv import SAGEConv
from mxdgl.nn.sequential import Sequential
from mxdgl.nn.sg_conv import SGConv
from mxdgl.nn.tag_conv import TAGConv
from mxdgl.nn.transformer_conv import TransformerConv

__all__ = [
    "AGNNConv",
    "APPNPConv",
    "AvgPooling",
    "BatchNorm",
    "ChebConv",
    "CrossEntropyLoss",
    "DenseChebConv",
    "DenseGraphConv",
    "DenseSAGEConv",
    "Dropout",
    "EdgeConv",
    "EdgeWeightNorm",
    "GATConv",
    "GATv2Conv",
    "GINConv",
    "GINEConv",
    "GMMConv",
    "GatedGraphConv",
    "GlobalAttentionPooling",
    "GraphConv",
    "GraphLayer",
    "HGTConv",
    "HeteroGraphConv",
    "Linear",
    "MaxPooling",
    "MeanPooling",
    "NNConv",
    "NodeEmbedding",
    "RelGraphConv",
    "SAGEConv",
    "SGConv",
    "Sequential",
    "Set2Set",
    "SortPooling",
    "SumPooling",
    "TAGConv",
    "TransformerConv",
]
