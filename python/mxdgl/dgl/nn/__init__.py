"""DGL's layers. They are those of `nn.mxnet`."""

from mxdgl.dgl.nn import functional, mxnet
from mxdgl.dgl.nn.mxnet import *
