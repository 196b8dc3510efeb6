"""The layers that reduce each graph of a batch to one row."""

from typing import Any

from mxdgl import nn
from mxdgl.dgl._graph.core import GraphCore
from mxdgl.dgl.nn.mxnet._layer import Function, Layer
from mxnet.ndarray import NDArray


class _Pooling(Layer):
    def forward(self, graph: Any, feat: NDArray) -> NDArray:
        sizes = graph.batch_num_nodes() if isinstance(graph, GraphCore) else None
        return self._native(graph, feat, sizes)


class SumPooling(_Pooling):
    """`mxdgl.nn.SumPooling`."""

    def __init__(self) -> None:
        super().__init__()
        self._wrap(nn.SumPooling)


class AvgPooling(_Pooling):
    """`mxdgl.nn.AvgPooling`."""

    def __init__(self) -> None:
        super().__init__()
        self._wrap(nn.AvgPooling)


class MaxPooling(_Pooling):
    """`mxdgl.nn.MaxPooling`."""

    def __init__(self) -> None:
        super().__init__()
        self._wrap(nn.MaxPooling)


class SortPooling(_Pooling):
    """`mxdgl.nn.SortPooling`."""

    def __init__(self, k: int) -> None:
        super().__init__()
        self.k = self._wrap(nn.SortPooling, k).k


class GlobalAttentionPooling(_Pooling):
    """`mxdgl.nn.GlobalAttentionPooling`."""

    def __init__(self, gate_nn: Function, feat_nn: Function = None) -> None:
        super().__init__()
        networks = self._keep("gate_nn", gate_nn), self._keep("feat_nn", feat_nn)
        self._wrap(nn.GlobalAttentionPooling, *networks)


class Set2Set(_Pooling):
    """`mxdgl.nn.Set2Set`."""

    def __init__(self, input_dim: int, n_iters: int, n_layers: int) -> None:
        super().__init__()
        self.input_dim, self.n_iters, self.n_layers = input_dim, n_iters, n_layers
        self.output_dim = self._wrap(nn.Set2Set, input_dim, n_iters, n_layers).output_dim
