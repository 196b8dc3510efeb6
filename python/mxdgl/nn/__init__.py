"""Graph layers: HybridBlocks called as `layer(graph, features)`.

On a rectangular graph, `features` has a row for each source, and the destinations are the first
sources. Where they are not, pass a pair of source and destination features.
"""

from mxdgl.nn._base import GraphLayer
from mxdgl.nn.appnp_conv import APPNPConv
from mxdgl.nn.dropout import Dropout
from mxdgl.nn.embedding import NodeEmbedding
from mxdgl.nn.gat_conv import GATConv
from mxdgl.nn.gin_conv import GINConv
from mxdgl.nn.graph_conv import GraphConv
from mxdgl.nn.hetero_graph_conv import HeteroGraphConv
from mxdgl.nn.linear import Linear
from mxdgl.nn.loss import CrossEntropyLoss
from mxdgl.nn.pooling import AvgPooling, MaxPooling, MeanPooling, SumPooling
from mxdgl.nn.rel_graph_conv import RelGraphConv
from mxdgl.nn.sage_conv import SAGEConv

__all__ = [
    "APPNPConv",
    "AvgPooling",
    "CrossEntropyLoss",
    "Dropout",
    "GATConv",
    "GINConv",
    "GraphConv",
    "GraphLayer",
    "HeteroGraphConv",
    "Linear",
    "MaxPooling",
    "MeanPooling",
    "NodeEmbedding",
    "RelGraphConv",
    "SAGEConv",
    "SumPooling",
]
