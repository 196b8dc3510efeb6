from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.dropout_seed import dropout_seed_input
from mxdgl._mxnet.invoke import Operator
from mxdgl._mxnet.symbols import with_note
from mxdgl.ops._fusion import TakesDropout

_BIAS_ACTIVATION = Operator("_contrib_bias_activation")


def bias_activation(
    data: Tensor,
    bias: Tensor | None = None,
    activation: str | None = None,
    dropout: float = 0.0,
    *,
    residual: Tensor | None = None,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """`dropout(activation(data + bias + residual))` in one pass.

    `bias` has the last axes of `data`, and `residual` all of them. `activation` is 'relu', 'elu' or
    None.
    """

    def call(rate: float, name: str | None = None) -> Tensor:
        inputs, attributes = epilogue(data, bias, residual, activation, rate)
        return _BIAS_ACTIVATION({"data": data} | inputs, attributes, name, attr, out)

    result = call(dropout, name)
    return result if dropout or name else with_note(result, TakesDropout(call))


def epilogue(
    like: Tensor,
    bias: Tensor | None,
    residual: Tensor | None,
    activation: str | None,
    dropout: float,
) -> tuple[dict[str, Tensor], dict[str, object]]:
    """The inputs and attributes that epilogue_option.h reads."""
    inputs = {key: x for key, x in (("bias", bias), ("residual", residual)) if x is not None}
    return inputs | dropout_seed_input(like, dropout), {
        "activation": activation,
        "no_bias": bias is None,
        "residual": residual is not None or None,
        "dropout": dropout or None,
    }
