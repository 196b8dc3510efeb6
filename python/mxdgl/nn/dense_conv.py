"""Convolutions over a dense adjacency matrix, in which a row is a destination. It may be learnt."""

from collections.abc import Callable
from functools import partial
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor, shape_of
from mxdgl._mxnet.parameters import unknown_size, value_for
from mxdgl.nn._base import Activation, Features, GraphLayer
from mxdgl.nn._children import child_dense, is_fusable, project
from mxdgl.nn._features import (
    activate,
    as_dense,
    cast,
    dropout,
    nonzero,
    scale_rows,
    source_features,
    widen,
    with_activation,
)
from mxdgl.nn._propagation import Step
from mxdgl.nn.cheb_conv import ChebyshevFilter, Eigenvalues

_matmul = partial(ops.linear, transpose_weight=False)


class _DenseLayer(GraphLayer):
    def forward(self, x: Any, *args: Any) -> Any:
        if isinstance(x, mx.nd.NDArray) and (x.stype != "default" or len(shape_of(x)) != 2):
            raise ValueError(
                f"{type(self).__name__}: adj must be a dense matrix, got {x.stype} storage of "
                f"shape {shape_of(x)}"
            )
        return super().forward(x, *args)


class DenseGraphConv(_DenseLayer):
    """`GraphConv` for a dense matrix `adj`. A degree is a sum of its entries, and at least 1.

    Args:
        in_feats: The input width. 0 or None infers it at the first call.
        out_feats: The output width.
        norm: What divides each message: 'both', 'right', 'left' or 'none', as in `GraphConv`.
        bias: Whether to learn the bias.
        activation: A function, a HybridBlock or a name such as 'relu'.
    """

    def __init__(
        self,
        in_feats: int | None,
        out_feats: int,
        norm: str = "both",
        bias: bool = True,
        activation: Activation = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._check_choice("norm", norm, ("both", "right", "left", "none"))
        in_feats = self._check_size("in_feats", in_feats, may_defer=True)
        self._narrows = not 0 < in_feats <= self._check_size("out_feats", out_feats)
        self._norm = norm
        self.activation = activation
        shape = (in_feats or unknown_size(), out_feats)
        self.weight = self.params.get(
            "weight", shape=shape, init=mx.init.Xavier(), allow_deferred_init=True
        )
        if bias:
            self.bias = self.params.get("bias", shape=(out_feats,), init="zeros")

    def hybrid_forward(
        self, F: Any, adj: Tensor, feat: Features, weight: Tensor, bias: Tensor | None = None
    ) -> Tensor:
        adj, hidden = cast(F, adj, self.weight.dtype), source_features(feat)
        hidden = _matmul(hidden, weight) if self._narrows else as_dense(F, hidden)
        power = -0.5 if self._norm == "both" else -1
        if self._norm in ("both", "left"):
            hidden = scale_rows(F, hidden, _degrees(F, adj, axis=0) ** power)
        hidden = _matmul(adj, hidden)
        if self._norm in ("both", "right"):
            hidden = scale_rows(F, hidden, _degrees(F, adj, axis=1) ** power)
        if self._narrows:
            return activate(F, self.activation, hidden, bias)
        return with_activation(F, self.activation, _matmul, hidden, weight, bias)


class DenseSAGEConv(_DenseLayer):
    """`SAGEConv`'s 'gcn' for a dense matrix: `fc((adj @ feat + feat) / (degree + 1))`.

    A degree is the sum of a row of `adj`.

    Args:
        in_feats: The input width. 0 or None infers it at the first call.
        out_feats: The output width.
        feat_drop: The dropout rate of the input.
        bias: Whether `fc` has a bias.
        norm: A function or HybridBlock that is applied last.
        activation: A function, a HybridBlock or a name such as 'relu'.
    """

    def __init__(
        self,
        in_feats: int | None,
        out_feats: int,
        feat_drop: float = 0.0,
        bias: bool = True,
        norm: Callable[[Tensor], Tensor] | None = None,
        activation: Activation = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        in_feats = self._check_size("in_feats", in_feats, may_defer=True)
        self._narrows = not 0 < in_feats <= self._check_size("out_feats", out_feats)
        self._feat_drop = self._check_rate("feat_drop", feat_drop)
        self.norm = norm
        self.activation = activation
        self.fc = child_dense(self, "fc", in_feats, out_feats, bias)

    def hybrid_forward(self, F: Any, adj: Tensor, feat: Features) -> Tensor:
        adj, feat = cast(F, adj, self.fc.weight.dtype), dropout(feat, self._feat_drop)
        sides = feat if isinstance(feat, list | tuple) else [feat]
        projects_first = self._narrows and is_fusable(self.fc)
        if projects_first:
            sides = [ops.linear(x, value_for(self.fc.weight, x)) for x in sides]
        else:
            sides = [as_dense(F, x) for x in sides]
        degrees = F.sum(adj, axis=1, keepdims=True)
        own = sides[1] if len(sides) == 2 else F.slice_like(widen(sides[0]), degrees, axes=(0,))
        mean = scale_rows(F, _matmul(adj, sides[0], residual=own), 1 / (degrees + 1))
        if projects_first:
            hidden = activate(F, self.activation, mean, value_for(self.fc.bias, mean))
        else:
            hidden = project(F, self.fc, mean, self.activation)
        return hidden if self.norm is None else self.norm(hidden)


class DenseChebConv(_DenseLayer, ChebyshevFilter):
    """`ChebConv` for a dense square matrix `adj`. A degree is the sum of a row, and at least 1.

    Args:
        in_feats: The input width. 0 or None infers it at the first call.
        out_feats: The output width.
        k: The number of polynomials, which reach `k - 1` hops.
        bias: Whether to learn the bias.
    """

    def __call__(self, adj: Tensor, feat: Tensor, lambda_max: Eigenvalues = None) -> Tensor:
        """`lambda_max` is the largest eigenvalue of the normalised Laplacian.

        By default it is computed, in cubic time, from the lower triangle of a symmetric `adj`.
        """
        lambda_max = self._eigenvalues(lambda_max, feat)
        if isinstance(lambda_max, mx.nd.NDArray) and lambda_max.size != 1:
            raise ValueError(f"DenseChebConv: lambda_max must be one value, got {lambda_max.size}")
        return super().__call__(adj, feat, lambda_max)

    def hybrid_forward(
        self,
        F: Any,
        adj: Tensor,
        feat: Tensor,
        lambda_max: Tensor | None,
        bias: Tensor | None = None,
    ) -> Tensor:
        adj = cast(F, adj, self._dtype)
        scale = F.rsqrt(_degrees(F, adj, axis=1))

        def adjacency(like: Tensor) -> Step:
            scales = F.broadcast_like(scale, widen(like))
            return lambda hidden: widen(_matmul(adj, hidden * scales)) * scales

        if lambda_max is None and len(self.fc) > 1:
            normalized = scale_rows(F, scale_rows(F, adj, scale), F.transpose(scale))
            wide = np.promote_types(self._dtype, "float32")  # LAPACK has no float16.
            lambda_max = nonzero(1 - F.min(F.linalg.syevd(cast(F, normalized, wide))[1]))
        if lambda_max is not None:
            lambda_max = F.reshape(cast(F, lambda_max, self._dtype), (-1, 1))
        return self._filter(F, feat, bias, adjacency, lambda_max)


def _degrees(F: Any, adj: Tensor, axis: int) -> Tensor:
    """A column of the sums along `axis`, each at least 1."""
    return F.maximum(F.expand_dims(F.sum(adj, axis=axis), axis=1), 1)
