"""The convolutions that reduce the features of a node's neighbours."""

from typing import Any

import mxnet as mx
from mxdgl import nn, ops
from mxdgl._mxnet.parameters import drop_bias, value_for, with_bias
from mxdgl.dgl.base import DGLError
from mxdgl.dgl.nn.mxnet._layer import XAVIER, CheckedLayer, Function, Layer, Sizes, dense_names
from mxdgl.nn._features import activate
from mxnet.ndarray import NDArray


class GraphConv(CheckedLayer):
    """`mxdgl.nn.GraphConv`. Without a `weight` of its own, it may be called with one."""

    weight = bias = None

    def __init__(
        self,
        in_feats: int,
        out_feats: int,
        norm: str = "both",
        weight: bool = True,
        bias: bool = True,
        activation: Function = None,
        allow_zero_in_degree: bool = False,
    ) -> None:
        super().__init__(allow_zero_in_degree)
        self._in_feats, self._out_feats, self._norm = in_feats, out_feats, norm
        options = norm, weight, bias, self._keep("_activation", activation)
        self._wrap(nn.GraphConv, in_feats if weight else None, out_feats, *options, init=XAVIER)

    def forward(self, graph: Any, feat: Any, weight: NDArray | None = None) -> NDArray:
        if weight is not None:
            if self.weight is not None:
                raise DGLError("GraphConv: a layer that is given a weight needs weight=False")
            sources = feat[0] if isinstance(feat, tuple) else feat
            feat = ops.linear(sources, weight, transpose_weight=False)
        return super().forward(graph, feat)

    def __repr__(self) -> str:
        return f"GraphConv({self._in_feats} -> {self._out_feats}, norm={self._norm!r})"


class SAGEConv(Layer):
    """`mxdgl.nn.SAGEConv`, with a bias in each of its Dense children."""

    def __init__(
        self,
        in_feats: Sizes,
        out_feats: int,
        aggregator_type: str = "mean",
        feat_drop: float = 0.0,
        bias: bool = True,
        norm: Function = None,
        activation: Function = None,
    ) -> None:
        super().__init__()
        self._has_second_bias = bias and aggregator_type != "gcn"
        children = ["fc_pool", "fc_self", "fc_neigh"][
            {"mean": 1, "gcn": 2}.get(aggregator_type, 0) :
        ]
        self._finish = self._keep("activation", activation), self._keep("norm", norm)
        own = {"fc_neigh": None} if self._has_second_bias else {}
        options = aggregator_type, feat_drop, bias
        native = self._wrap(
            nn.SAGEConv,
            in_feats,
            out_feats,
            *options,
            init=XAVIER,
            names=dense_names(*children),
            attributes=own,
        )
        if aggregator_type == "pool" and not bias:
            drop_bias(native.fc_pool)
        if self._has_second_bias:
            self.fc_neigh = with_bias(native.fc_neigh)

    def forward(self, graph: Any, feat: Any) -> NDArray:
        hidden, (activation, norm) = super().forward(graph, feat), self._finish
        bias = value_for(self.fc_neigh.bias, hidden) if self._has_second_bias else None
        hidden = activate(mx.nd, activation, hidden, bias)
        return hidden if norm is None else norm(hidden)


class GINConv(Layer):
    """`mxdgl.nn.GINConv`. It has the parameter `eps` even if that is not learnt."""

    def __init__(
        self,
        apply_func: Function,
        aggregator_type: str,
        init_eps: float = 0,
        learn_eps: bool = False,
    ) -> None:
        super().__init__()
        self._wrap(
            nn.GINConv, self._keep("apply_func", apply_func), aggregator_type, init_eps, True
        )
        self.eps.grad_req = "write" if learn_eps else "null"


class EdgeConv(CheckedLayer):
    """`mxdgl.nn.EdgeConv`."""

    def __init__(
        self,
        in_feat: int,
        out_feat: int,
        batch_norm: bool = False,
        allow_zero_in_degree: bool = False,
    ) -> None:
        super().__init__(allow_zero_in_degree)
        self._wrap(nn.EdgeConv, in_feat, out_feat, batch_norm, names=dense_names("theta", "phi"))
