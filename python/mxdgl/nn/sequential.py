from collections.abc import Sequence
from typing import Any

import mxnet as mx
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.gluon import count_lambda_inputs
from mxdgl.graph import Graph
from mxdgl.nn._base import GraphLayer
from mxdgl.nn.batch_norm import BatchNorm
from mxdgl.nn.dropout import Dropout
from mxdgl.nn.pooling import Pooling
from mxnet.gluon import HybridBlock, nn


def takes_graph(layer: Any) -> bool:
    """Whether `layer` is called with a graph before its features."""
    if isinstance(layer, nn.HybridLambda):
        return count_lambda_inputs(layer) > 1
    kind = layer.__class__  # Under `npx.set_np()`, `type` would give the class of a proxy.
    if issubclass(kind, nn.HybridSequential):  # A subclass with its own forward pass may take one.
        return not _is_gluon_layer(kind.hybrid_forward)
    is_gluons = any(map(_is_gluon_layer, kind.__mro__))
    return not (is_gluons or isinstance(layer, BatchNorm | Dropout))


def _is_gluon_layer(definition: object) -> bool:
    """Whether a class or a method is Gluon's, other than those of its generic blocks."""
    module = definition.__module__
    return module.startswith("mxnet.gluon.") and module != HybridBlock.__module__


class Sequential(mx.gluon.nn.HybridSequential, GraphLayer):
    """Calls each layer as `layer(graph, *feats)`, with the results of the layer before it.

    Layers are HybridBlocks, and are appended with `add`. One that returns a tuple or a list gives
    the next several arguments. `Linear`, `BatchNorm`, `Dropout` and Gluon's own layers, such as
    `ELU` or a `HybridSequential`, are called without the graph. A `HybridLambda` gets the graph if
    its function takes several inputs.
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
            result = layer(own, *feats, *sizes) if takes_graph(layer) else layer(*feats)
            feats = list(result) if isinstance(result, list | tuple) else [result]
        return result
