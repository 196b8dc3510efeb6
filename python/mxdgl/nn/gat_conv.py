from typing import Any

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor, identity_matrix
from mxdgl._mxnet.parameters import value_for
from mxdgl.nn._base import Activation, Features, GraphLayer
from mxdgl.nn._children import child_dense, is_fusable, project
from mxdgl.nn._features import (
    activate,
    destination_features,
    dropout,
    source_features,
)
from mxdgl.ops._for_layers import attend


class GATConv(GraphLayer):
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
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        src_feats, dst_feats = self._check_sizes("in_feats", in_feats)
        self._out_feats = self._check_size("out_feats", out_feats)
        self._num_heads = self._check_size("num_heads", num_heads)
        self._feat_drop = self._check_rate("feat_drop", feat_drop)
        self._attn_drop = self._check_rate("attn_drop", attn_drop)
        self._negative_slope = negative_slope
        self._residual = residual
        self.activation = activation

        width, shape = num_heads * out_feats, (1, num_heads, out_feats)
        self.fc = child_dense(self, "fc", src_feats, width, bias=False)
        is_pair = isinstance(in_feats, list | tuple)
        self.fc_dst = child_dense(self, "fc_dst", dst_feats, width, bias=False) if is_pair else None
        has_res_fc = residual and dst_feats != width
        self.res_fc = (
            child_dense(self, "res_fc", dst_feats, width, bias=False) if has_res_fc else None
        )
        # Xavier's rule for a vector of 2 * out_feats that scores an edge.
        spread = mx.init.Uniform((6 / (2 * out_feats + 1)) ** 0.5)
        self.attn_l = self.params.get("attn_l", shape=shape, init=spread)
        self.attn_r = self.params.get("attn_r", shape=shape, init=spread)
        if bias:
            self.bias = self.params.get("bias", shape=shape, init="zeros")

    def __call__(self, graph: Tensor, feat: Features, get_attention: bool = False) -> Any:
        """With `get_attention`, also returns the weights before dropout: (edges, num_heads, 1)."""
        return self._call_with(bool(get_attention), graph, feat)

    def hybrid_forward(
        self,
        F: Any,
        graph: Tensor,
        feat: Features,
        attn_l: Tensor,
        attn_r: Tensor,
        bias: Tensor | None = None,
    ) -> Any:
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
                destinations = project(F, fc_dst, destination_features(F, graph, feat))
            src_score = ops.linear(sources, self._per_head(F, attn_l))
            dst_score = ops.linear(destinations, self._per_head(F, attn_r))

        slope = self._negative_slope
        hidden = attend(graph, sources, src_score, dst_score, slope, self._attn_drop)
        own = None
        if self._residual:
            own = destination_features(F, graph, feat)
            own = F.reshape_like(
                own if self.res_fc is None else project(F, self.res_fc, own), hidden
            )
        hidden = activate(F, self.activation, hidden, bias, own)
        if not self._options:
            return hidden
        # The weights are computed separately, so that the main result keeps a static shape.
        dst_score = dst_score if is_pair else destination_features(F, graph, dst_score)
        scores = (F.expand_dims(F.flatten(score), 2) for score in (src_score, dst_score))
        logits = F.LeakyReLU(ops.u_add_v(graph, *scores), slope=slope)
        return hidden, ops.edge_softmax(graph, logits)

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
