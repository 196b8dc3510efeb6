"""Calls the operators that build and transform graphs, which run on the host."""

import re
from collections.abc import Mapping
from typing import Any

import mxnet as mx
from mxdgl._mxnet.arrays import csr_parts, make_csr, shape_of
from mxdgl._mxnet.invoke import Attributes, Operator
from mxnet.ndarray.sparse import CSRNDArray

HOST = mx.cpu()


def check_graph(graph: object, caller: str, *, is_square: bool = False) -> tuple[int, ...]:
    """Returns the graph's shape."""
    if not isinstance(graph, CSRNDArray):
        advice = ". Pass one of its relations" if isinstance(graph, Mapping) else ""
        kind = type(graph).__name__
        raise TypeError(f"{caller}: the graph must be a CSRNDArray, got {kind}{advice}")
    shape = shape_of(graph)
    if is_square and shape[0] != shape[1]:
        raise ValueError(f"{caller}: the graph must be square, got shape {shape}")
    return shape


def run(
    operator: Operator,
    caller: str,
    inputs: Mapping[str, mx.nd.NDArray],
    attributes: Attributes | None = None,
    ctx: mx.Context | None = None,
) -> list[Any]:
    """Returns the finished results on `ctx`, or else on the context of the first input.

    Bad input raises a ValueError in the name of `caller`.
    """
    origin = next(iter(inputs.values())).ctx
    if origin != HOST:
        inputs = {name: move(array, HOST) for name, array in inputs.items()}
    try:
        with mx.autograd.pause():
            results = operator(inputs, attributes or {})
        results = results if isinstance(results, list) else [results]
        results[0].wait_to_read()
    except mx.MXNetError as error:
        fault = re.search(rf"\] {operator.name}: (.*)", str(error))
        if not fault:
            raise
        kind = MemoryError if " allocate " in fault[1] else ValueError
        raise kind(f"{caller}: {fault[1]}") from None
    ctx = ctx or origin
    return results if ctx == HOST else [move(result, ctx) for result in results]


def move(array: mx.nd.NDArray, ctx: mx.Context) -> mx.nd.NDArray:
    """`as_in_context` for arrays of any size, and empty ones."""
    if isinstance(array, CSRNDArray) and array.ctx != ctx:
        return make_csr(*csr_parts(array), shape_of(array), ctx)
    with mx.np_shape(True):
        return array.as_in_context(ctx)
