"""The convolutions that take several steps over one graph."""

from typing import Any

import mxnet as mx
import numpy as np
from mxdgl import nn
from mxdgl._mxnet.arrays import from_numpy
from mxdgl.dgl._graph.core import GraphCore
from mxdgl.dgl.nn.mxnet._layer import XAVIER, CheckedLayer, Function, Layer, dense_names
from mxdgl.nn._children import project
from mxdgl.ops._spmm import aggregate
from mxnet.ndarray import NDArray


class TAGConv(Layer):
    """`mxdgl.nn.TAGConv`."""

    def __init__(
        self,
        in_feats: int,
        out_feats: int,
        k: int = 2,
        bias: bool = True,
        activation: Function = None,
    ) -> None:
        super().__init__()
        options = k, bias, self._keep("activation", activation)
        self._wrap(
            nn.TAGConv,
            in_feats,
            out_feats,
            *options,
            init=XAVIER,
            names={"lin": "weight", "h_bias": "bias"},
        )


class SGConv(CheckedLayer):
    """`mxdgl.nn.SGConv`. With `cached`, every call uses the graph and features of the first."""

    def __init__(
        self,
        in_feats: int,
        out_feats: int,
        k: int = 1,
        cached: bool = False,
        bias: bool = True,
        norm: Function = None,
        allow_zero_in_degree: bool = False,
    ) -> None:
        super().__init__(allow_zero_in_degree)
        self._norm, self._cached_h = self._keep("norm", norm), None
        options = False, bias, self._remember if cached else self._norm
        self._wrap(nn.SGConv, in_feats, out_feats, k, *options, names=dense_names("fc"))

    def forward(self, graph: Any, feat: NDArray) -> NDArray:
        if self._cached_h is None:
            return super().forward(graph, feat)
        return project(mx.nd, self.fc, self._cached_h)

    def _remember(self, hidden: NDArray) -> NDArray:
        hidden = hidden if self._norm is None else self._norm(hidden)
        if isinstance(hidden, NDArray):
            self._cached_h = hidden.detach()
        return hidden


class ChebConv(Layer):
    """`mxdgl.nn.ChebConv`."""

    bias = None

    def __init__(self, in_feats: int, out_feats: int, k: int, bias: bool = True) -> None:
        super().__init__()
        names = dense_names(*(f"fc{i}" for i in range(k)))
        self._wrap(nn.ChebConv, in_feats, out_feats, k, bias, init=XAVIER, names=names)

    def forward(self, graph: Any, feat: NDArray, lambda_max: Any = None) -> NDArray:
        is_per_graph = isinstance(graph, GraphCore) and np.size(lambda_max) > 1
        sizes = graph.batch_num_nodes() if is_per_graph else None
        return self._native(self._structure(graph), feat, lambda_max, sizes)


class APPNPConv(Layer):
    """As `mxdgl.nn.APPNPConv`, but an edge is divided by the roots of its two ends' in-degrees."""

    def __init__(self, k: int, alpha: float, edge_drop: float = 0.0) -> None:
        super().__init__()
        self._k, self._alpha, self._edge_drop = k, alpha, edge_drop

    def forward(self, graph: GraphCore, feat: NDArray) -> NDArray:
        edges = graph._structure()

        def weigh() -> NDArray:
            scale, (src, dst) = np.maximum(edges.in_degrees, 1) ** -0.5, edges.ends
            weights = (1 - self._alpha) * scale[src] * scale[dst]
            return from_numpy(weights.astype(feat.dtype), edges.ctx)

        weights = edges.derive((APPNPConv, self._alpha, feat.dtype), weigh)
        hidden, kept = feat, self._alpha * feat
        for _ in range(self._k):
            spread = aggregate(edges.graph, hidden, weights, edge_drop=self._edge_drop)
            hidden = mx.nd.elemwise_add(spread, kept)  # The backward pass of + is far slower.
        return hidden
