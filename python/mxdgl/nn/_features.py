"""The steps on node features that several layers take."""

from collections.abc import Callable
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl import ops
from mxdgl._mxnet import amp
from mxdgl._mxnet.arrays import Tensor, identity_matrix
from mxdgl._mxnet.symbols import builtin
from mxdgl.nn._base import Activation, Features, GraphLayer
from mxdgl.ops._degrees import in_degrees


def source_features(feat: Features) -> Tensor:
    return feat[0] if isinstance(feat, list | tuple) else feat


def destination_features(graph: Tensor, feat: Features) -> Tensor:
    return GraphLayer.expand_as_pair(feat, graph)[1]


def with_activation(
    F: Any, activation: Activation, operator: Callable[..., Tensor], *args: Any, **kwargs: Any
) -> Tensor:
    """Calls `ops.linear` or `ops.bias_activation`, with `activation` fused where it can be."""
    if activation is None or activation in ("elu", "relu"):
        return operator(*args, activation=activation, **kwargs)
    data = operator(*args, **kwargs)
    return (
        F.Activation(data, act_type=activation) if isinstance(activation, str) else activation(data)
    )


def activate(
    F: Any,
    activation: Activation,
    data: Tensor,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
) -> Tensor:
    """`activation(data + bias + residual)`, in one pass where it can be."""

    def add(activation: str | None = None) -> Tensor:
        is_idle = activation is None and bias is None and residual is None
        return data if is_idle else ops.bias_activation(data, bias, activation, residual=residual)

    return with_activation(F, activation, add)


def dropout(feat: Features, rate: float) -> Features:
    if isinstance(feat, list | tuple):
        return dropout(feat[0], rate), dropout(feat[1], rate)
    is_idle = not rate or (isinstance(feat, mx.nd.NDArray) and not mx.autograd.is_training())
    return feat if is_idle else ops.dropout(feat, rate)


def node_ones(F: Any, graph: Tensor, dtype: Any) -> Tensor:
    """A constant column of ones, with a row for each destination."""
    degrees = in_degrees(graph)
    with mx.np_shape(True):  # Outside this mode, MXNet refuses an empty array.
        ones = F.BlockGrad(F.ones_like(cast(F, degrees, dtype)))
    return F.expand_dims(ones, axis=1)


def zero_rows(F: Any, like: Tensor, width: int, dtype: Any) -> Tensor:
    """Constant zeros, with a row for each element of the vector `like`."""
    column = F.expand_dims(F.zeros_like(cast(F, like, dtype)), axis=1)
    return F.BlockGrad(F.broadcast_axis(column, axis=1, size=width))


def scale_rows(F: Any, feat: Tensor, column: Tensor) -> Tensor:
    """`feat * column`. MXNet's broadcasting product has a far slower backward pass."""
    feat = widen(feat)
    return feat * F.broadcast_like(widen(column), feat)


def widen(data: Tensor) -> Tensor:
    """Undoes AMP's narrowing of a product, since its arithmetic fails for float16 on the CPU."""
    is_narrowed = amp.is_on() and isinstance(data, mx.sym.Symbol)
    return mx.sym.amp_cast(data, dtype="float32") if is_narrowed else data


def nonzero(divisor: Tensor) -> Tensor:
    """`divisor` with 1 in place of 0, for a node that has nothing to divide."""
    return divisor + (divisor == 0)


def as_dense(F: Any, feat: Tensor) -> Tensor:
    """Features in a form that MXNet's arithmetic takes: neither CSR nor narrowed by AMP."""
    is_dense = F is mx.nd and feat.stype == "default"
    return feat if is_dense else widen(F.cast_storage(feat, stype="default"))


def has_edges(F: Any, graph: Tensor, dtype: Any) -> Tensor:
    """A constant column that is 1 for a destination with edges, and otherwise 0."""
    return F.BlockGrad(F.expand_dims(F.sign(cast(F, in_degrees(graph), dtype)), axis=1))


def cast(F: Any, data: Tensor, dtype: Any) -> Tensor:
    """`F.cast`, which copies no NDArray needlessly and takes integers after `amp.init()`."""
    name = np.dtype(dtype).name
    return builtin("Cast", data, dtype=name) if F is mx.sym else data.astype(name, copy=False)


def sum_groups(F: Any, data: Tensor, width: int, dtype: Any) -> Tensor:
    """The sum over axis 1 of (rows, groups, width), as a product. `F.sum` is far slower."""
    identity = F.expand_dims(identity_matrix(F, width, dtype), axis=0)
    stack = F.broadcast_like(identity, data, lhs_axes=(0,), rhs_axes=(1,))
    weight = F.BlockGrad(F.reshape(stack, (-1, width)))
    return ops.linear(F.flatten(data), weight, transpose_weight=False)
