import operator
from collections.abc import Mapping, Sequence
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.dropout_seed import dropout_seed_input
from mxdgl._mxnet.gradients import identity_guard, is_data_variable, may_be_unwanted
from mxdgl._mxnet.invoke import Operator
from mxdgl._mxnet.symbols import builtin, note_of, with_note
from mxdgl.ops._bias_activation import epilogue
from mxdgl.ops._fusion import Dropped, TakesDropout
from mxnet.ndarray import NDArray

_LINEAR = Operator("_contrib_linear", is_product=True)
_PROXY = Operator("_contrib_mxdgl_linear_proxy", "linear_proxy", is_product=True)


def linear(
    data: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    activation: str | None = None,
    dropout: float = 0.0,
    *,
    residual: Tensor | None = None,
    data2: Tensor | None = None,
    weight2: Tensor | None = None,
    first_rows: bool = False,
    input_dropout: float = 0.0,
    transpose_weight: bool = True,
    splits: Sequence[int] | None = None,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Any:
    """`dropout(activation(data @ weight.T + data2 @ weight2.T + bias + residual))` in one pass.

    Args:
        data: (..., in), or a CSR matrix.
        weight: (out, in), or (in, out) without `transpose_weight`.
        bias: (out,)
        activation: 'relu', 'elu' or None.
        dropout: The dropout rate of the result, in training mode.
        residual: Shaped like the result.
        data2: With `weight2`, a second product, whose input width may differ.
        first_rows: Whether `data2` may have more rows than `data`, or else `data` more than
            `residual`. Those are left out, as the first sources of a block are its destinations.
        input_dropout: The dropout rate of `data`.
        splits: Widths that add up to `out`. The result is then cut into as many arrays, and may
            have no residual, activation or dropout.
    """
    if (data2 is None) != (weight2 is None):
        raise ValueError("linear: data2 and weight2 must be given together")
    widths = None if splits is None else [operator.index(width) for width in splits]
    seed = dropout_seed_input(data, input_dropout, "input_dropout")
    if not input_dropout and (dropped := note_of(data, Dropped)):
        data, input_dropout, seed = dropped.data, dropped.rate, {"input_dropout_seed": dropped.seed}
    second = {} if data2 is None else {"data2": data2, "weight2": weight2}
    factors = {"data": data, "weight": weight} | second | seed
    options = {
        "second": bool(second) or None,
        "first_rows": first_rows or None,
        "input_dropout": input_dropout or None,
        "transpose_weight": transpose_weight,
    }
    # The gradient of data that depends on no parameter is seldom wanted. See linear.cc.
    left_to_proxy = [key for key in ("data", "data2") if may_be_unwanted(factors.get(key))]
    # A variable's own guard would settle an unknown width as 0, and keep the proxy's backward pass.
    weights = [key for key in ("weight", "weight2") if is_data_variable(factors.get(key))]

    def call(rate: float, name: str | None = None) -> Any:
        inputs, attributes = epilogue(data, bias, residual, activation, rate)
        attributes["splits"] = widths
        if left_to_proxy:
            blocked = {key: builtin("BlockGrad", factors[key]) for key in weights}
            others = factors.keys() - left_to_proxy
            inputs["proxy"] = _PROXY(factors | blocked, options, no_grad=others)
            attributes["proxy"] = True
        inputs = factors | {key: identity_guard(factors[key]) for key in weights} | inputs
        return _LINEAR(inputs, options | attributes, name, attr, out, no_grad=left_to_proxy)

    result = call(dropout, name)
    if widths:
        return [result] if len(widths) == 1 and isinstance(result, NDArray) else result
    return result if dropout or name else with_note(result, TakesDropout(call))
