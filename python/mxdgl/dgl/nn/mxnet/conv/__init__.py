"""The convolutions. Each is described where `mxdgl.nn` has it."""

from mxdgl.dgl.nn.mxnet.conv._attention import AGNNConv, GATConv
from mxdgl.dgl.nn.mxnet.conv._dense import DenseChebConv, DenseGraphConv, DenseSAGEConv
from mxdgl.dgl.nn.mxnet.conv._edge_data import GatedGraphConv, GMMConv, NNConv, RelGraphConv
from mxdgl.dgl.nn.mxnet.conv._multi_hop import APPNPConv, ChebConv, SGConv, TAGConv
from mxdgl.dgl.nn.mxnet.conv._one_hop import EdgeConv, GINConv, GraphConv, SAGEConv
