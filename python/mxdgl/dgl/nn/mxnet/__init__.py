"""Gluon Blocks with the arguments, the parameters and the first values of DGL's."""

from mxdgl.dgl.nn.mxnet.conv import *
from mxdgl.dgl.nn.mxnet.glob import (
    AvgPooling,
    GlobalAttentionPooling,
    MaxPooling,
    Set2Set,
    SortPooling,
    SumPooling,
)
from mxdgl.dgl.nn.mxnet.hetero import HeteroGraphConv
from mxdgl.dgl.nn.mxnet.softmax import edge_softmax
from mxdgl.dgl.nn.mxnet.utils import Sequential
