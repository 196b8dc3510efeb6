from collections.abc import Sequence
from typing import Any

import mxnet as mx
from mxdgl._mxnet.arrays import Tensor
from mxdgl.graph import Graph
from mxdgl.nn._base import GraphLayer
from mxdgl.nn.batch_norm import BatchNorm
from mxdgl.nn.dropout import Dropout
from mxdgl.nn.pooling import Pooling
from mxnet.gluon import nn

_ROW_LAYERS = (BatchNorm, Dropout, nn.Activation, nn.BatchNorm, nn.Dense, nn.Dropout, nn.LayerNorm)


class Sequential(mx.gluon.nn.HybridSequential, GraphLayer):
    """Calls each layer as `layer(graph, *feats)`, with the results of the layer before it.

    Layers are HybridBlocks, and are appended with `add`. One that returns a tuple or a list gives
    the next several arguments. Dense, dropout, activation and normalisation layers, ours and
    Gluon's, are called without the graph.
    """

    def __call__(
        self,
        graph: Tensor | Sequence[Tensor],
        *feats: Any,
        batch_num_nodes: Tensor | None = None,
    ) -> Any:
        """`graph` serves all layers, or is a list of one for each, such as a sampler's blocks.

        `batch_num_nodes` is for a pooling layer, which needs it inside a hybridized block of your
        own. An exported `Sequential` with such a layer takes it as its last input.
        """
        graphs = graph if isinstance(graph, list | tuple) else [graph] * len(self)
        if len(graphs) != len(self):
            raise ValueError(
                f"Sequential: a list of graphs must have one for each of the {len(self)} layers, "
                f"got {len(graphs)}"
            )
        for layer, own in zip(self, graphs, strict=True):
            is_array = isinstance(own, mx.nd.NDArray)
            if isinstance(layer, Pooling) and batch_num_nodes is None and is_array:
                batch_num_nodes = Graph(own).batch_num_nodes()
        if graphs and isinstance(self[0], GraphLayer):
            self[0]._check_edge_data(graphs[0], feats[1:])
        return super().__call__(graph, list(feats), batch_num_nodes)

    def hybrid_forward(
        self, F: Any, graph: Any, feats: list[Any], batch_num_nodes: Tensor | None
    ) -> Any:
        graphs = graph if isinstance(graph, list | tuple) else [graph] * len(self)
        result = feats[0] if len(feats) == 1 else tuple(feats)
        for layer, own in zip(self, graphs, strict=True):
            sizes = [batch_num_nodes] if isinstance(layer, Pooling) else []
            result = layer(*feats) if isinstance(layer, _ROW_LAYERS) else layer(own, *feats, *sizes)
            feats = list(result) if isinstance(result, list | tuple) else [result]
        return result
