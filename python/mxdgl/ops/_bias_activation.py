from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator

_BIAS_ACTIVATION = Operator("_contrib_bias_activation")


def bias_activation(
    data: Tensor,
    bias: Tensor | None = None,
    activation: str | None = None,
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """`activation(data + bias)` in one pass. `bias` has the last axes of `data`.

    `activation` is 'relu', 'elu' or None.
    """
    inputs = {"data": data} if bias is None else {"data": data, "bias": bias}
    attributes = {"activation": activation, "no_bias": bias is None}
    return _BIAS_ACTIVATION(inputs, attributes, name, attr, out)
