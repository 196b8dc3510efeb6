"""The calling conventions that the structure operators share with MXNet's built-in ones."""

from collections.abc import Mapping, Sequence
from typing import Any

import mxnet as mx
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import MAX_INPUTS, NEW_VARIABLE, Attributes, Operator
from mxdgl.graph import Graph


def require_count(operator: Operator, num_args: object, count: int) -> None:
    if num_args is not None and str(num_args) != str(count):
        raise ValueError(
            f"{operator.name}: num_args must be the number of arrays, {count}, got {num_args}"
        )


def count_inputs(operator: Operator, num_args: object, given: int, least: int) -> int:
    """How many arrays a call takes. In a symbol, `num_args` may ask for more than were given."""
    count = max(given, least)
    if str(num_args).isdecimal() and count < int(str(num_args)) <= MAX_INPUTS:
        return int(str(num_args))
    require_count(operator, num_args, count)
    return count


def count_arrays(named: Mapping[str, object]) -> int:
    return sum(isinstance(value, Tensor) for value in named.values())


def call(
    operator: Operator,
    names: Sequence[str],
    positional: Sequence[Tensor | None],
    named: Mapping[str, Any],
    attributes: Attributes,
    name: str | None,
    attr: Mapping[str, str] | None,
    out: Any,
    *,
    makes_variables: bool = True,
) -> Any:
    """Calls an operator whose inputs are `names`, given by position, by name, or not at all."""
    inputs = {
        key: array for key, array in zip(names, positional, strict=False) if array is not None
    }
    attributes = dict(attributes)
    for key, value in named.items():
        if not isinstance(value, Tensor) and key not in names:
            attributes[key] = value  # Such as ctx_group.
        elif key in names and key not in inputs:
            inputs[key] = value
        else:
            raise TypeError(f"{operator.name}: got an unexpected or repeated argument '{key}'")

    missing = [key for key in names if key not in inputs]
    is_symbolic = all(isinstance(array, mx.sym.Symbol) for array in inputs.values())
    if missing and not (makes_variables and is_symbolic):
        raise ValueError(
            f"{operator.name}: {missing[0]} is missing: got {len(inputs)} arrays where "
            f"num_args, the number of inputs, is {len(names)}"
        )

    result = operator(
        {key: inputs.get(key, NEW_VARIABLE) for key in names}, attributes, name, attr, out
    )
    if is_symbolic or out is not None:
        return result
    # Waiting makes a bad id raise here. Left pending, its error would also fail later calls.
    arrays = result if isinstance(result, list) else [result]
    arrays[0].wait_to_read()
    arrays = [Graph(x) if isinstance(x, mx.nd.sparse.CSRNDArray) else x for x in arrays]
    return arrays if isinstance(result, list) else arrays[0]
