"""Layers that reduce the nodes of each graph in a batch to one row."""

from typing import Any

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor
from mxdgl.graph import Graph
from mxdgl.nn._base import GraphLayer


class _Pooling(GraphLayer):
    _reducer: str

    def __call__(
        self, graph: Tensor, feat: Tensor, batch_num_nodes: Tensor | None = None
    ) -> Tensor:
        """Returns a row for each graph that `mxdgl.batch` joined, or one row for any other graph.

        A symbol does not know where its graphs end. Inside a hybridized block, pass
        `graph.batch_num_nodes()` in as one more input. An exported layer takes it and `feat`.
        """
        if batch_num_nodes is None:
            if isinstance(graph, mx.sym.Symbol):
                raise ValueError(
                    f"{type(self).__name__}: inside a hybridized block, batch_num_nodes is "
                    "required; give the block graph.batch_num_nodes() as one more input"
                )
            batch_num_nodes = Graph(graph).batch_num_nodes()
        return super().__call__(batch_num_nodes, feat)

    def hybrid_forward(self, F: Any, batch_num_nodes: Tensor, feat: Tensor) -> Tensor:
        return ops.segment_reduce(batch_num_nodes, feat, self._reducer)


class SumPooling(_Pooling):
    """The sum of each graph's node features."""

    _reducer = "sum"


class AvgPooling(_Pooling):
    """The mean of each graph's node features."""

    _reducer = "mean"


class MaxPooling(_Pooling):
    """The maximum of each graph's node features."""

    _reducer = "max"


MeanPooling = AvgPooling
