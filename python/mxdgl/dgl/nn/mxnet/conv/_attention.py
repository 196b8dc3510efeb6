"""The convolutions that weigh a node's neighbours by a softmax."""

from typing import Any

import mxnet as mx
from mxdgl import nn
from mxdgl.dgl.nn.mxnet._layer import XAVIER, CheckedLayer, Function, Sizes, dense_names
from mxdgl.nn._children import child_dense, project
from mxdgl.nn._features import activate, destination_features, dropout


class GATConv(CheckedLayer):
    """`mxdgl.nn.GATConv` without a bias. A residual of `out_feats` is added to every head."""

    def __init__(
        self,
        in_feats: Sizes,
        out_feats: int,
        num_heads: int,
        feat_drop: float = 0.0,
        attn_drop: float = 0.0,
        negative_slope: float = 0.2,
        residual: bool = False,
        activation: Function = None,
        allow_zero_in_degree: bool = False,
    ) -> None:
        super().__init__(allow_zero_in_degree)
        self._out_feats, self._num_heads = out_feats, num_heads
        self._feat_drop, self._residual = feat_drop, residual
        self._finish = self._keep("activation", activation)
        is_pair = isinstance(in_feats, tuple)
        children = ["fc", "fc_dst"] if is_pair else ["fc"]
        # The residual must see the same dropout, and comes before the activation.
        options = (
            (0, attn_drop, negative_slope)
            if residual
            else (feat_drop, attn_drop, negative_slope, False, self._finish)
        )
        self._wrap(
            nn.GATConv,
            in_feats,
            out_feats,
            num_heads,
            *options,
            bias=False,
            init=XAVIER,
            names=dense_names(*children),
            attributes={"fc": "fc_src"} if is_pair else {},
        )
        dst_feats = in_feats[1] if isinstance(in_feats, tuple) else in_feats
        self.res_fc = (
            None
            if not residual or dst_feats == out_feats
            else self._residual_projection(dst_feats, f"dense{len(children)}")
        )

    def forward(self, graph: Any, feat: Any, get_attention: bool = False) -> Any:
        graph, feat = self._structure(graph), dropout(feat, self._feat_drop * self._residual)
        result = self._native(graph, feat, get_attention)
        if not self._residual:
            return result
        hidden, own = result[0] if get_attention else result, destination_features(graph, feat)
        own = own if self.res_fc is None else project(mx.nd, self.res_fc, own)
        own = own.reshape(0, -1, self._out_feats).broadcast_to(hidden.shape) if own.size else None
        hidden = activate(mx.nd, self._finish, hidden, None, own)
        return (hidden, result[1]) if get_attention else hidden

    def _residual_projection(self, in_feats: int, name: str) -> mx.gluon.nn.Dense:
        child = child_dense(self, name, in_feats, self._num_heads * self._out_feats, bias=False)
        child.weight.init = XAVIER
        return child


class AGNNConv(CheckedLayer):
    """`mxdgl.nn.AGNNConv`."""

    def __init__(
        self, init_beta: float = 1.0, learn_beta: bool = True, allow_zero_in_degree: bool = False
    ) -> None:
        super().__init__(allow_zero_in_degree)
        self._wrap(nn.AGNNConv, init_beta, learn_beta)
