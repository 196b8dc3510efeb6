"""The steps on node features that several layers take."""

from collections.abc import Callable
from functools import partial
from typing import Any

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor, shape_of
from mxdgl._mxnet.symbols import builtin
from mxdgl.nn._base import Activation, Features
from mxdgl.ops._for_layers import in_degrees


def source_features(feat: Features) -> Tensor:
    return feat[0] if isinstance(feat, list | tuple) else feat


def destination_features(F: Any, graph: Tensor, feat: Features) -> Tensor:
    if isinstance(feat, list | tuple):
        return feat[1]
    if F is mx.nd and len(feat) == shape_of(graph)[0]:
        return feat
    # slice_like would make the graph itself dense; its degrees have the same length.
    slice_like = F.slice_like if F is mx.nd else partial(builtin, "slice_like")
    return slice_like(feat, in_degrees(graph), axes=(0,))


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
