from typing import Any

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.parameters import unknown_size
from mxdgl.nn._base import Activation, Features, WeightedLayer
from mxdgl.nn._features import activate, source_features, with_activation
from mxdgl.ops._spmm import aggregate


class GraphConv(WeightedLayer):
    """Kipf and Welling's convolution: `activation(normalised(A) @ feat @ weight + bias)`.

    It adds no loops (see `mxdgl.add_self_loops`), so a node without incoming edges gets the bias.

    Args:
        in_feats: The input width. 0 or None infers it at the first call.
        out_feats: The output width.
        norm: What divides each message. 'right' is the destination's in-degree, 'left' is the
            source's out-degree, 'both' is the square root of their product, and 'none' is nothing.
            Degrees count edges and ignore weights. A block that carries its parent's degrees
            uses those.
        weight: Whether to learn the (in_feats, out_feats) matrix. Without it, the widths are equal.
        bias: Whether to learn the bias.
        activation: A function, a HybridBlock or a name such as 'relu'.
    """

    def __init__(
        self,
        in_feats: int | None,
        out_feats: int,
        norm: str = "both",
        weight: bool = True,
        bias: bool = True,
        activation: Activation = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._check_choice("norm", norm, ("both", "right", "left", "none"))
        self._in_feats = self._check_size("in_feats", in_feats, may_defer=True)
        self._out_feats = self._check_size("out_feats", out_feats)
        if not weight and self._in_feats not in (0, out_feats):
            raise ValueError(
                f"GraphConv: without a weight, in_feats must be {out_feats}, got {in_feats}"
            )
        self._norm = norm
        self.activation = activation
        if weight:
            shape = (self._in_feats or unknown_size(), out_feats)
            self.weight = self.params.get(
                "weight", shape=shape, init=mx.init.Xavier(), allow_deferred_init=True
            )
        if bias:
            self.bias = self.params.get("bias", shape=(out_feats,), init="zeros")

    def hybrid_forward(
        self,
        F: Any,
        graph: Tensor,
        feat: Features,
        edge_weight: Tensor | None = None,
        weight: Tensor | None = None,
        bias: Tensor | None = None,
    ) -> Tensor:
        hidden = source_features(feat)
        # Aggregation is the costly step, so it runs on the narrower side of the weight.
        if weight is not None and 0 < self._in_feats <= self._out_feats:
            hidden = aggregate(graph, hidden, edge_weight, norm=self._norm)
            return with_activation(
                F, self.activation, ops.linear, hidden, weight, bias, transpose_weight=False
            )
        if weight is not None:
            hidden = ops.linear(hidden, weight, transpose_weight=False)
        hidden = aggregate(graph, hidden, edge_weight, norm=self._norm)
        return activate(F, self.activation, hidden, bias)

    def __repr__(self) -> str:
        return f"GraphConv({self._in_feats or None} -> {self._out_feats}, norm={self._norm!r})"
