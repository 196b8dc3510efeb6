"""What the libraries built on MXNet share."""

from collections.abc import Callable
from typing import Any

import mxnet as mx

from libraries import Timed


def forward(function: Callable[..., Any], *inputs: Any) -> Timed:
    arrays = [mx.nd.array(array, dtype=array.dtype) for array in inputs]

    def run() -> list[Any]:
        result = function(*arrays)
        result.wait_to_read()
        return [result]

    return run


def with_gradients(function: Callable[..., Any], upstream: Any, *inputs: Any) -> Timed:
    arrays, head = list(map(mx.nd.array, inputs)), mx.nd.array(upstream)
    for array in arrays:
        array.attach_grad()

    def run() -> list[Any]:
        with mx.autograd.record():
            result = function(*arrays)
        result.backward(head)
        mx.nd.waitall()
        return [result, *(array.grad for array in arrays)]

    return run
