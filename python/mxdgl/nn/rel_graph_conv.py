from typing import Any

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor, shape_of
from mxdgl._mxnet.parameters import StackedXavier, tie_width, unknown_size, value_for
from mxdgl.nn._base import Activation, Features, GraphLayer
from mxdgl.nn._children import child_dense, is_fusable, project
from mxdgl.nn._features import (
    activate,
    destination_features,
    dropout,
    source_features,
)
from mxdgl.ops._relational_spmm import linear_or_lookup


class RelGraphConv(GraphLayer):
    """The relational layer of Schlichtkrull et al.: each edge type has a matrix of its own.

    A node sums `norm[edge] * feat[source] @ W[etypes[edge]]` over its edges. If `feat` has one
    axis, it holds ids below `in_feat`, which stand for one-hot rows: so nodes need no features.

    Args:
        in_feat: The input width. 0 or None infers it at the first call.
        out_feat: The output width.
        num_rels: The number of edge types.
        regularizer: None learns W as `weight`. 'basis' learns `num_bases` matrices as `weight`, and
            for each type their coefficients as `coefficients`. 'bdd' makes each W block-diagonal,
            with `num_bases` blocks, so that `weight` is (types, blocks, in / blocks, out / blocks).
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
        self._check_choice(
            "regularizer", "basis" if regularizer is None else regularizer, ("basis", "bdd")
        )
        if regularizer is None and num_bases is not None:
            raise ValueError("RelGraphConv: num_bases needs regularizer='basis' or 'bdd'")
        num_bases = num_rels if num_bases is None else self._check_size("num_bases", num_bases)

        if regularizer == "basis":
            self._num_matrices = num_bases
            self.coefficients = self.params.get(
                "coefficients", shape=(num_rels, num_bases), init=mx.init.Xavier()
            )
        shape = [self._num_matrices, self._in_feat or unknown_size(), out_feat]
        if regularizer == "bdd":
            if not self._in_feat or self._in_feat % num_bases or out_feat % num_bases:
                raise ValueError(
                    f"RelGraphConv: with 'bdd', in_feat and out_feat must be given as multiples of "
                    f"num_bases, {num_bases}, got {in_feat} and {out_feat}"
                )
            shape[1:] = num_bases, self._in_feat // num_bases, out_feat // num_bases
        self.weight = self.params.get(
            "weight", shape=tuple(shape), init=StackedXavier(), allow_deferred_init=True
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
        rows = source_features(feat)
        has_ids = isinstance(rows, mx.nd.NDArray) and len(shape_of(rows)) == 1
        if has_ids and not self._takes_ids:
            raise ValueError(
                "RelGraphConv: node ids as feat need in_feat to be given, and an fc_self that is "
                "neither replaced nor watched by a hook"
            )
        return super().__call__(graph, feat, etypes, norm)

    @property
    def _takes_ids(self) -> bool:
        return self._in_feat > 0 and (self.fc_self is None or is_fusable(self.fc_self))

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

        hidden = ops.relational_spmm(graph, sources, weight, etypes, norm)
        if self.layer_norm is not None:
            hidden = self.layer_norm(hidden)
        if self.fc_self is None:
            hidden = activate(F, self.activation, hidden, bias)
            return dropout(hidden, self._dropout)
        own = destination_features(graph, feat)
        # A symbol does not show whether it holds ids.
        if self._takes_ids and (F is mx.sym or len(shape_of(own)) == 1):
            own = linear_or_lookup(own, value_for(self.fc_self.weight, own))
            hidden = activate(F, self.activation, hidden, bias, own)
        else:
            hidden = project(F, self.fc_self, own, self.activation, bias, hidden)
        return dropout(hidden, self._dropout)
