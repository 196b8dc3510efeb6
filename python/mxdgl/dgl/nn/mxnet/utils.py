"""A stack of graph layers."""

from typing import Any

import mxnet as mx
from mxdgl.dgl.base import DGLError


class Sequential(mx.gluon.nn.Sequential):
    """Calls each Block as `block(graph, *feats)`, with the results of the one before it."""

    def forward(self, graph: Any, *feats: Any) -> Any:
        """`graph` serves all blocks, or is a list of one for each."""
        graphs = graph if isinstance(graph, list) else [graph] * len(self)
        if len(graphs) != len(self):
            raise DGLError(f"Sequential: {len(self)} layers need as many graphs, got {len(graphs)}")
        result: Any = feats
        for block, own in zip(self, graphs, strict=True):
            result = block(own, *(result if isinstance(result, tuple) else [result]))
        return result
