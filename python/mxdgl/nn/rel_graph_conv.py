from typing import Any

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor, constant_ones_like
from mxdgl._mxnet.parameters import StackedXavier, tie_width, unknown_size
from mxdgl.nn._base import Activation, Features, GraphLayer
from mxdgl.nn._children import child_dense, project
from mxdgl.nn._features import (
    activate,
    destination_features,
    dropout,
    source_features,
)
from mxdgl.ops._for_layers import sum_messages


class RelGraphConv(GraphLayer):
    """The relational layer of Schlichtkrull et al.: each edge type has a matrix of its own.

    A node sums `norm[edge] * feat[source] @ W[etypes[edge]]` over its edges.

    Args:
        in_feat: The input width. 0 or None infers it at the first call.
        out_feat: The output width.
        num_rels: The number of edge types.
        regularizer: None learns W as `weight`. 'basis' learns `num_bases` matrices as `weight`, and
            for each type their coefficients as `coefficients`.
        num_bases: Defaults to `num_rels`.
        bias: Whether to learn a bias.
        activation: A function, a HybridBlock or a name such as 'relu'.
        self_loop: Whether to add the node's own features, through `fc_self`.
        dropout: The dropout rate of the output.
        layer_norm: Whether to normalise the sum of the messages.
    """

    _EDGE_DATA = ("etypes", "norm")

    def __init__(
        self,
        in_feat: int | None,
        out_feat: int,
        num_rels: int,
        regularizer: str | None = None,
        num_bases: int | None = None,
        bias: bool = True,
        activation: Activation = None,
        self_loop: bool = True,
        dropout: float = 0.0,
        layer_norm: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._in_feat = self._check_size("in_feat", in_feat, may_defer=True)
        self._out_feat = self._check_size("out_feat", out_feat)
        self._num_matrices = self._check_size("num_rels", num_rels)
        self._dropout = self._check_rate("dropout", dropout)
        self.activation = activation
        if regularizer is not None:
            self._check_choice("regularizer", regularizer, ("basis",))
            if num_bases is not None:
                self._num_matrices = self._check_size("num_bases", num_bases)
            shape = (num_rels, self._num_matrices)
            self.coefficients = self.params.get("coefficients", shape=shape, init=mx.init.Xavier())
        elif num_bases is not None:
            raise ValueError("RelGraphConv: num_bases needs regularizer='basis'")

        self.weight = self.params.get(
            "weight",
            shape=(self._num_matrices, self._in_feat or unknown_size(), out_feat),
            init=StackedXavier(),
            allow_deferred_init=True,
        )
        if bias:
            self.bias = self.params.get("bias", shape=(out_feat,), init="zeros")
        self.fc_self = (
            child_dense(self, "fc_self", self._in_feat, out_feat, bias=False) if self_loop else None
        )
        with self.name_scope():
            self.layer_norm = mx.gluon.nn.LayerNorm(in_channels=out_feat) if layer_norm else None

    def __call__(
        self, graph: Tensor, feat: Features, etypes: Tensor, norm: Tensor | None = None
    ) -> Tensor:
        """`etypes` and `norm` have a value for each edge id. `norm` replaces stored weights."""
        return super().__call__(graph, feat, etypes, norm)

    def hybrid_forward(
        self,
        F: Any,
        graph: Tensor,
        feat: Features,
        etypes: Tensor,
        norm: Tensor | None,
        weight: Tensor,
        coefficients: Tensor | None = None,
        bias: Tensor | None = None,
    ) -> Tensor:
        sources = source_features(feat)
        if F is mx.sym and not self._in_feat:
            weight = tie_width(weight, sources, self._num_matrices, self._out_feat)
        if coefficients is not None:
            mixed = ops.linear(coefficients, F.flatten(weight), transpose_weight=False)
            weight = F.reshape(mixed, (0, -1, self._out_feat))

        # With an operand that belongs to edges, the result's length is known in advance.
        scale = constant_ones_like(F, etypes, self.weight.dtype) if norm is None else norm
        messages = ops.gather_mm(ops.u_mul_e(graph, sources, scale), weight, etypes)
        hidden = sum_messages(graph, messages, stored_weights=norm is None)

        if self.layer_norm is not None:
            hidden = self.layer_norm(hidden)
        if self.fc_self is None:
            hidden = activate(F, self.activation, hidden, bias)
        else:
            own = destination_features(F, graph, feat)
            hidden = project(F, self.fc_self, own, self.activation, bias, hidden)
        return dropout(hidden, self._dropout)
