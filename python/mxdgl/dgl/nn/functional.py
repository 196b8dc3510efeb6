"""The functions that layers share."""

from mxdgl.dgl.ops import edge_softmax as edge_softmax
