from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.dropout_seed import dropout_seed_input
from mxdgl._mxnet.invoke import Operator
from mxdgl.ops._bias_activation import epilogue

_BATCH_NORM = Operator("_contrib_mxdgl_batch_norm")


def batch_norm(
    data: Tensor,
    gamma: Tensor,
    beta: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    activation: str | None = None,
    dropout: float = 0.0,
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """`dropout(activation(gamma * (data - mean) / sqrt(variance + epsilon) + beta))`, by column.

    In training mode, the mean and the variance are the data's own, and the running ones move toward
    them by `1 - momentum`, in place. Otherwise they are the running ones. Those are float32, or
    float64 if `data` is. `activation` is 'relu', 'elu' or None.
    """
    inputs = {"data": data, "gamma": gamma, "beta": beta}
    inputs |= {"running_mean": running_mean, "running_var": running_var}
    more, attributes = epilogue(data, None, None, activation, dropout)
    inputs |= (
        {"mode_seed": more["dropout_seed"]} if dropout else dropout_seed_input(data, 0.5, "mode")
    )
    attributes |= {"momentum": momentum, "epsilon": epsilon}
    # The second output holds the statistics, for the backward pass.
    return _BATCH_NORM(inputs | more, attributes, name, attr, out, first_only=True)
