from typing import Any

from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor
from mxdgl.nn._attention import AttentionLayer
from mxdgl.nn._base import Activation, Features
from mxdgl.nn._children import child_dense, project, project_together
from mxdgl.nn._features import (
    activate,
    destination_features,
    dropout,
    scale_rows,
    source_features,
    widen,
)


class TransformerConv(AttentionLayer):
    """The graph transformer layer of Shi et al. The result is (nodes, num_heads, out_feats).

    With p = `fc_edge(edge_feat)`, each head sums `fc_value(feat) + p` over a node's neighbours,
    weighted by the softmax of `dot(fc_query(feat)[destination], fc_key(feat)[source] + p)` over the
    root of `out_feats`.

    Args:
        in_feats: The input width, or the sources' and the destinations'. 0 or None infers it.
        out_feats: The output width of each head.
        num_heads: The number of heads.
        feat_drop: The dropout rate of the input.
        attn_drop: The dropout rate of the attention weights.
        root_weight: Whether to add the node's own features, through `fc_self`.
        activation: A function, a HybridBlock or a name such as 'relu'.
        bias: Whether the nodes' projections have biases.
        beta: Whether a learnt gate, `fc_beta`, mixes the node's own features in.
        edge_feats: The width of the edge features, if there are any.
    """

    def __init__(
        self,
        in_feats: int | tuple[int, int] | None,
        out_feats: int,
        num_heads: int,
        feat_drop: float = 0.0,
        attn_drop: float = 0.0,
        root_weight: bool = True,
        activation: Activation = None,
        bias: bool = True,
        beta: bool = False,
        edge_feats: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            out_feats, num_heads, feat_drop, attn_drop, activation, edge_feats, **kwargs
        )
        src_feats, dst_feats = self._check_sizes("in_feats", in_feats)
        if beta and not root_weight:
            raise ValueError("TransformerConv: beta needs root_weight=True")
        self.fc_query = self._projection("fc_query", dst_feats, bias)
        self.fc_key = self._projection("fc_key", src_feats, bias)
        self.fc_value = self._projection("fc_value", src_feats, bias)
        self.fc_self = self._projection("fc_self", dst_feats, bias) if root_weight else None
        width = num_heads * out_feats
        self.fc_beta = child_dense(self, "fc_beta", 3 * width, 1, bias=False) if beta else None

    def hybrid_forward(
        self, F: Any, graph: Tensor, feat: Features, edge_feat: Tensor | None = None
    ) -> Any:
        feat = dropout(feat, self._feat_drop)
        own_children = [self.fc_query] if self.fc_self is None else [self.fc_query, self.fc_self]
        query, *root = project_together(F, own_children, destination_features(graph, feat))
        key, value = project_together(F, [self.fc_key, self.fc_value], source_features(feat))
        result = ops.dot_attention(
            graph,
            query,
            key,
            value,
            dropout=self._attn_drop,
            num_heads=self._num_heads,
            get_attention=self._options,
            **self._edge_inputs(F, edge_feat),
        )
        hidden, weights = result if self._options else (result, None)
        if self.fc_beta is not None:
            root = [self._gate(F, widen(F.flatten(hidden)), widen(root[0]))]
        own = F.reshape_like(root[0], hidden) if root else None
        hidden = activate(F, self.activation, hidden, residual=own)
        return (hidden, weights) if self._options else hidden

    def _gate(self, F: Any, hidden: Tensor, own: Tensor) -> Tensor:
        """What to add to `hidden`, so that it becomes `beta * own + (1 - beta) * hidden`."""
        excess = hidden - own
        beta = project(F, self.fc_beta, F.concat(hidden, own, excess, dim=1), "sigmoid")
        return -scale_rows(F, excess, beta)
