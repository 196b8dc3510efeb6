"""Gathers, joins and splits rows of arrays of any type, including empty ones."""

import itertools
from collections.abc import Sequence

import mxnet as mx
import numpy as np
from mxdgl import ops
from mxdgl._mxnet.arrays import NumpyArray, from_numpy
from mxdgl._mxnet.indexing import slice_rows
from mxnet.ndarray import NDArray


def is_float(array: NDArray) -> bool:
    return np.dtype(array.dtype).kind == "f"


def is_dense_float(array: NDArray) -> bool:
    return is_float(array) and array.stype == "default"


def is_empty(array: NDArray) -> bool:
    """A sparse array has no `size`."""
    return 0 in array.shape


def dense(array: NDArray) -> NDArray:
    return array if array.stype == "default" else array.tostype("default")


def full(rows: int, like: NDArray, value: float = 0) -> NDArray:
    """`rows` rows of the shape, the type and the context of those of `like`."""
    return from_numpy(np.full((rows, *like.shape[1:]), value, like.dtype), like.ctx)


def gather(array: NDArray, ids: NumpyArray | NDArray) -> NDArray:
    """`array[ids]`, for ids that have been checked."""
    if not len(ids) or is_empty(array):
        return full(len(ids), array)
    ids = ids if isinstance(ids, NDArray) else from_numpy(ids, array.ctx)
    if is_dense_float(array):
        return ops.gather_rows(array, ids)
    if array.dtype == np.bool_:  # MXNet's take refuses them.
        return mx.nd.take(array.astype("uint8"), ids).astype("bool")
    return mx.nd.take(array, ids)


def first_rows(array: NDArray, count: int) -> NDArray:
    return array if count == len(array) else array[:count] if count else full(0, array)


def concat(arrays: Sequence[NDArray]) -> NDArray:
    """A new array of the rows of all `arrays`, some of which may have none."""
    if not (filled := [array for array in arrays if not is_empty(array)]):
        return full(sum(map(len, arrays)), arrays[0])
    if filled[0].dtype == np.bool_:  # MXNet's concat refuses them.
        return concat([array.astype("uint8") for array in filled]).astype("bool")
    return mx.nd.concat(*filled, dim=0)


def split(array: NDArray, bounds: Sequence[int]) -> Sequence[NDArray]:
    """The rows between each two of `bounds`, which run from 0 to the number of rows."""
    if len(bounds) == 2:
        return [array]
    parts = _Split(bounds)
    return parts(array) if mx.autograd.is_recording() and is_float(array) else parts.forward(array)


class _Split(mx.autograd.Function):
    """Splits rows with one gradient array. MXNet would give each slice one as long as the whole."""

    def __init__(self, bounds: Sequence[int]) -> None:
        super().__init__()
        self._bounds = bounds

    def forward(self, array: NDArray) -> list[NDArray]:
        pairs = itertools.pairwise(self._bounds)
        return [
            slice_rows(array, a, b) if a < b and array.size else full(b - a, array)
            for a, b in pairs
        ]

    def backward(self, *gradients: NDArray) -> NDArray:
        with mx.np_shape(True):
            return concat(gradients)
