from typing import Any

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor
from mxdgl.nn._attention import AttentionLayer
from mxdgl.nn._base import Activation, Features
from mxdgl.nn._children import project
from mxdgl.nn._features import activate, destination_features, dropout, source_features


class GATv2Conv(AttentionLayer):
    """The attention layer of Brody, Alon and Yahav. The result is (nodes, num_heads, out_feats).

    Each head sums `fc_src(feat)` over a node's neighbours, weighted by the softmax of
    `dot(attn, leaky_relu(fc_src(feat)[source] + fc_dst(feat)[destination] + fc_edge(edge_feat)))`.

    Args:
        in_feats: The input width, or the sources' and the destinations'. 0 or None infers it.
        out_feats: The output width of each head.
        num_heads: The number of heads.
        feat_drop: The dropout rate of the input.
        attn_drop: The dropout rate of the attention weights.
        negative_slope: The slope of leaky_relu below 0.
        residual: Whether to add the input. It passes through `res_fc` unless `in_feats` is given
            as `num_heads * out_feats`.
        activation: A function, a HybridBlock or a name such as 'relu'.
        allow_zero_in_degree: No effect. A node without incoming edges aggregates 0.
        bias: Whether the nodes' projections have biases.
        share_weights: Whether `fc_src` serves the destinations too.
        edge_feats: The width of the edge features, if there are any.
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
        allow_zero_in_degree: bool = False,
        bias: bool = True,
        share_weights: bool = False,
        edge_feats: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            out_feats, num_heads, feat_drop, attn_drop, activation, edge_feats, **kwargs
        )
        src_feats, dst_feats = self._check_sizes("in_feats", in_feats)
        if share_weights and src_feats != dst_feats:
            raise ValueError(f"GATv2Conv: share_weights needs one input width, got {in_feats}")
        self._negative_slope = negative_slope
        self._residual = residual

        self.fc_src = self._projection("fc_src", src_feats, bias)
        self.fc_dst = None if share_weights else self._projection("fc_dst", dst_feats, bias)
        self.res_fc = self._residual_projection(dst_feats, bias) if residual else None
        init = mx.init.Uniform((6 / (out_feats + 1)) ** 0.5)  # Xavier's rule for one head.
        self.attn = self.params.get("attn", shape=(1, num_heads, out_feats), init=init)

    def hybrid_forward(
        self,
        F: Any,
        graph: Tensor,
        feat: Features,
        edge_feat: Tensor | None = None,
        *,
        attn: Tensor,
    ) -> Any:
        feat = dropout(feat, self._feat_drop)
        query = key = project(F, self.fc_src, source_features(feat))
        if self.fc_dst is not None or isinstance(feat, list | tuple):
            fc_dst = self.fc_src if self.fc_dst is None else self.fc_dst
            query = project(F, fc_dst, destination_features(graph, feat))
        result = ops.additive_attention(
            graph,
            query,
            key,
            attn,
            self._negative_slope,
            self._attn_drop,
            num_heads=self._num_heads,
            get_attention=self._options,
            **self._edge_inputs(F, edge_feat),
        )
        hidden, weights = result if self._options else (result, None)
        own = self._own_rows(F, graph, feat, self.res_fc, hidden) if self._residual else None
        hidden = activate(F, self.activation, hidden, residual=own)
        return (hidden, weights) if self._options else hidden
