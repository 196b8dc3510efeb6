"""The Dense children of graph layers, whose products their parent runs as `ops.linear`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.gluon import has_hooks
from mxdgl._mxnet.parameters import unknown_size, value_for
from mxdgl.nn._base import Activation
from mxdgl.nn._features import activate, with_activation
from mxnet.gluon import Block
from mxnet.gluon.nn import Dense


def child_dense(parent: Block, name: str, in_feats: int, out_feats: int, bias: bool) -> Dense:
    with parent.name_scope():
        child = Dense(
            out_feats,
            in_units=in_feats or unknown_size(),
            use_bias=bias,
            flatten=False,
            weight_initializer=mx.init.Xavier(),
            prefix=f"{name}_",
        )
    child._is_plain_product = True
    return child


def is_fusable(child: Dense) -> bool:
    """A child that the user has replaced, or watches with a hook, has to be called."""
    return getattr(child, "_is_plain_product", False) and not has_hooks(child)


def project(
    F: Any,
    child: Dense,
    feat: Tensor,
    activation: Activation = None,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    **options: Any,
) -> Tensor:
    """`activation(child(feat) + bias + residual)`. `options` need a fusable child."""
    if not is_fusable(child):
        return activate(F, activation, child(feat), bias, residual)
    bias = value_for(child.bias, feat) if bias is None else bias
    linear = partial(ops.linear, feat, value_for(child.weight, feat), bias, residual=residual)
    return with_activation(F, activation, linear, **options)


def project_together(F: Any, children: Sequence[Dense], feat: Tensor) -> list[Tensor]:
    """Each child of `feat`. As one product, they read it once and give it one gradient."""
    # MXNet could not infer a width through a concat.
    is_joined = all(is_fusable(child) and child.weight.shape[1] > 0 for child in children)
    if len(children) == 1 or not is_joined:
        return [project(F, child, feat) for child in children]
    weight, bias = (
        None
        if parameters[0] is None
        else F.concat(*(value_for(x, feat) for x in parameters), dim=0)
        for parameters in zip(*((child.weight, child.bias) for child in children), strict=True)
    )
    return list(ops.linear(feat, weight, bias, splits=[x.weight.shape[0] for x in children]))
