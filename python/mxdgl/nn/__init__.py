"""Graph layers: HybridBlocks called as `layer(graph, features)`.

On a rectangular graph, `features` has a row for each source, and the destinations are the first
sources. Where they are not, pass a pair of source and destination features.
"""

from mxdgl.nn.graph_conv import GraphConv
from mxdgl.nn.sage_conv import SAGEConv

__all__ = ["GraphConv", "SAGEConv"]
