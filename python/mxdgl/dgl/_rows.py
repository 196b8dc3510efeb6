"""Ids as DGL's programs give them, and steps on rows that suit arrays of any type or length."""

import itertools
from collections.abc import Sequence
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl import ops
from mxdgl._mxnet.arrays import NumpyArray, from_numpy, to_numpy
from mxdgl.dgl.base import DGLError, _as_dgl_errors
from mxdgl.graph import MAX_LENGTH, as_ids, first_places
from mxnet.ndarray import NDArray

NO_IDS = np.empty(0, np.int64)


def is_scalar(value: object) -> bool:
    return isinstance(value, int | np.integer)


def read_ids(value: Any, argument: str, limit: int | None = MAX_LENGTH) -> NumpyArray:
    """A checked copy of one id or of several, as a vector."""
    if isinstance(value, list | tuple) and value and isinstance(value[0], NDArray):
        value = np.concatenate([to_numpy(item).ravel() for item in value])
    with _as_dgl_errors():
        return as_ids(np.array(to_numpy(value), ndmin=1), argument, limit)


def read_ids_or_mask(value: Any, argument: str, count: int) -> NumpyArray:
    if isinstance(value, list | tuple) and not all(isinstance(x, bool | np.bool_) for x in value):
        return read_ids(value, argument, count)
    if (mask := to_numpy(value)).dtype != bool:
        return read_ids(mask, argument, count)
    if mask.shape != (count,):
        raise DGLError(f"a mask of {argument} must have {count} entries, got shape {mask.shape}")
    return np.flatnonzero(mask)


def distinct(*lists: NumpyArray) -> NumpyArray:
    """The ids of all `lists`, each once, as they first appear."""
    ids = np.concatenate(lists)
    return ids[first_places(ids)]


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
    """Each slice of MXNet's would get a gradient as long as the whole array."""

    def __init__(self, bounds: Sequence[int]) -> None:
        super().__init__()
        self._bounds = bounds

    def forward(self, array: NDArray) -> list[NDArray]:
        pairs = itertools.pairwise(self._bounds)
        return [
            array._slice(a, b) if a < b and array.size else full(b - a, array) for a, b in pairs
        ]

    def backward(self, *gradients: NDArray) -> NDArray:
        with mx.np_shape(True):
            return concat(gradients)
