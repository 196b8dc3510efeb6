import functools
from collections.abc import Callable, Hashable
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor, identity_matrix
from mxdgl._mxnet.parameters import value_for
from mxdgl.nn._attention import AttentionLayer
from mxdgl.nn._base import Activation, Features
from mxdgl.nn._children import is_fusable, project
from mxdgl.nn._features import (
    activate,
    destination_features,
    dropout,
    source_features,
)
from mxdgl.ops._graph_attention import attend


def _or_edge_feat_third(call: Callable[..., Any]) -> Callable[..., Any]:
    """Lets `call` also take its arguments in the order of the other attention layers."""

    @functools.wraps(call)
    def either(layer: AttentionLayer, *args: Any, **kwargs: Any) -> Any:
        is_third = len(args) > 2 and not np.isscalar(args[2]) and "edge_feat" not in kwargs
        return (AttentionLayer.__call__ if is_third else call)(layer, *args, **kwargs)

    return either


class GATConv(AttentionLayer):
    """The graph attention layer of Velickovic et al. The result is (nodes, num_heads, out_feats).

    With h = `fc(feat)`, each head sums h over a node's neighbours, weighted by the softmax of
    `leaky_relu(dot(attn_l, h[source]) + dot(attn_r, h[destination]))`.

    Args:
        in_feats: The input width. 0 or None infers it. A pair of widths gives the destinations a
            projection of their own, `fc_dst`.
        out_feats: The output width of each head.
        num_heads: The number of heads.
        feat_drop: The dropout rate of the input.
        attn_drop: The dropout rate of the attention weights.
        negative_slope: The slope of leaky_relu below 0.
        residual: Whether to add the input. It passes through `res_fc` unless `in_feats` is given
            as `num_heads * out_feats`.
        activation: A function, a HybridBlock or a name such as 'relu'.
        bias: Whether to learn a bias.
        edge_feats: The width of the edge features, if there are any. Each edge's sum then also
            has `dot(attn_e, fc_edge(edge_feat))`.
    """

    def __init__(
        self,
        in_feats: int | tuple[int, int] | None,
        out_feats: int,
        num_heads: int,
        feat_drop: float = 0.0,
        attn_drop: float = 0.0,
        negative_slope: float = 0.2,
        residual: bool = False,
        activation: Activation = None,
        *,
        bias: bool = True,
        edge_feats: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            out_feats, num_heads, feat_drop, attn_drop, activation, edge_feats, **kwargs
        )
        src_feats, dst_feats = self._check_sizes("in_feats", in_feats)
        self._negative_slope = negative_slope
        self._residual = residual

        self.fc = self._projection("fc", src_feats, bias=False)
        is_pair = isinstance(in_feats, list | tuple)
        self.fc_dst = self._projection("fc_dst", dst_feats, bias=False) if is_pair else None
        self.res_fc = self._residual_projection(dst_feats, bias=False) if residual else None
        shape = (1, num_heads, out_feats)
        # Xavier's rule for a vector of 2 * out_feats that scores an edge.
        init = mx.init.Uniform((6 / (2 * out_feats + 1)) ** 0.5)
        self.attn_l = self.params.get("attn_l", shape=shape, init=init)
        self.attn_r = self.params.get("attn_r", shape=shape, init=init)
        if edge_feats:
            self.attn_e = self.params.get("attn_e", shape=shape, init=init)
        if bias:
            self.bias = self.params.get("bias", shape=shape, init="zeros")

    @_or_edge_feat_third
    def __call__(
        self,
        graph: Tensor,
        feat: Features,
        get_attention: bool = False,
        edge_feat: Tensor | None = None,
    ) -> Any:
        """As `AttentionLayer.__call__`: `edge_feat` or `get_attention` may be third."""
        return super().__call__(graph, feat, edge_feat, get_attention)

    def _call_with(self, options: Hashable, *args: Any) -> Any:
        # Subclasses pass the parameters right after `feat`, so edge features travel inside it.
        graph, feat, *edge_data = args
        self._check_edge_data(graph, edge_data)
        return super()._call_with(options, graph, [feat, *edge_data] if edge_data else feat)

    def hybrid_forward(
        self,
        F: Any,
        graph: Tensor,
        feat: Any,
        attn_l: Tensor,
        attn_r: Tensor,
        bias: Tensor | None = None,
        attn_e: Tensor | None = None,
    ) -> Any:
        feat, edge_feat = feat if self._edge_feats else (feat, None)
        is_pair = self.fc_dst is not None or isinstance(feat, list | tuple)
        is_fused = not is_pair and is_fusable(self.fc)
        rate = self._feat_drop if F is mx.sym or mx.autograd.is_training() else 0
        if not is_fused or self._residual:  # Then several operators must see the same mask.
            feat, rate = dropout(feat, rate), 0
        if is_fused:
            attention = self._per_head(F, attn_l, attn_r)
            sources, src_score, dst_score = self._project(F, feat, rate, attention)
        else:
            sources = destinations = project(F, self.fc, source_features(feat))
            if is_pair:
                fc_dst = self.fc if self.fc_dst is None else self.fc_dst
                destinations = project(F, fc_dst, destination_features(graph, feat))
            src_score = ops.linear(sources, self._per_head(F, attn_l))
            dst_score = ops.linear(destinations, self._per_head(F, attn_r))

        edge_score = None if edge_feat is None else self._edge_score(F, edge_feat, attn_e)

        slope, scores = self._negative_slope, (src_score, dst_score, edge_score)
        hidden = attend(graph, sources, *scores, slope, self._attn_drop, is_flat=True)
        own = self._own_rows(F, graph, feat, self.res_fc, hidden) if self._residual else None
        hidden = activate(F, self.activation, hidden, bias, own)
        if not self._options:
            return hidden
        # The weights are computed separately, so that the main result keeps a static shape.
        dst_score = dst_score if is_pair else destination_features(graph, dst_score)
        src_score, dst_score = F.flatten(src_score), F.flatten(dst_score)
        if edge_score is None:
            sums = ops.u_add_v(graph, src_score, dst_score)
        else:
            sums = ops.e_add_v(graph, ops.u_add_e(graph, src_score, edge_score), dst_score)
        # On a GPU, MXNet's fusion pass fails unless the default act_type is spelled out.
        logits = F.LeakyReLU(sums, act_type="leaky", slope=slope)
        return hidden, ops.edge_softmax(graph, F.expand_dims(logits, 2))

    def _edge_score(self, F: Any, edge_feat: Tensor, attn_e: Tensor) -> Tensor:
        """Each edge's score. `attn_e` multiplies the weight first, so no edge is projected."""
        inputs = self._edge_inputs(F, edge_feat)
        rows, weight = inputs["edge_feat"], inputs["edge_weight"]
        return ops.linear(
            rows, ops.linear(self._per_head(F, attn_e), weight, transpose_weight=False)
        )

    def _per_head(self, F: Any, *vectors: Tensor) -> Tensor:
        """The weight of a product that gives each head's dot product with each of the vectors."""
        identity = F.expand_dims(identity_matrix(F, self._num_heads, self.attn_l.dtype), 2)
        return F.concat(*(F.flatten(F.broadcast_mul(identity, v)) for v in vectors), dim=0)

    def _project(self, F: Any, feat: Tensor, rate: float, attention: Tensor) -> list[Tensor]:
        """`fc(feat)`, and its scores as a source and as a destination."""
        scores = [self._num_heads] * 2
        if F is mx.sym and self.fc.weight.shape[1] <= 0:
            # MXNet could not infer the width through a concat.
            projected = project(F, self.fc, feat, input_dropout=rate)
            return [projected, *ops.linear(projected, attention, splits=scores)]
        # The scores are linear in feat too, so a few more rows of the weight give them.
        weight = value_for(self.fc.weight, feat)
        rows = ops.linear(attention, weight, transpose_weight=False)
        weight = F.concat(weight, F.cast(rows, dtype=self.attn_l.dtype), dim=0)  # AMP narrows them.
        splits = [self._num_heads * self._out_feats, *scores]
        return list(ops.linear(feat, weight, input_dropout=rate, splits=splits))
