"""Where older programs find `edge_softmax`."""

from mxdgl.dgl.ops import edge_softmax as edge_softmax
