"""Selects rows of an array, where MXNet's own indexing is slow or refuses the case."""

from collections.abc import Callable
from typing import Any

import mxnet as mx
from mxnet.ndarray.sparse import CSRNDArray


def slice_rows(array: mx.nd.NDArray, start: int, stop: int) -> mx.nd.NDArray:
    """The view `array[start:stop]`, without the time that `__getitem__` spends on its argument."""
    return array._slice(start, stop)


def take_would_densify(table: Any) -> bool:
    """On a GPU, `mx.nd.take` makes all of a CSR table dense for each call."""
    return isinstance(table, CSRNDArray) and table.ctx.device_type == "gpu"


def select_rows(select: Callable[[], mx.nd.NDArray], ctx: mx.Context) -> mx.nd.NDArray:
    """`select()` on `ctx`. It may give no rows, which MXNet allows only in np_shape mode."""
    with mx.np_shape(True):
        return select().as_in_context(ctx)
