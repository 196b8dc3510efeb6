"""Ids given to Python functions, under the rules that the operators apply to theirs."""

from typing import TypeAlias

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, to_numpy
from numpy.typing import ArrayLike

Ids: TypeAlias = ArrayLike | mx.nd.NDArray

MAX_LENGTH = 2**31 - 2
"""The most nodes or edges that a graph may have."""


def as_ids(ids: Ids, what: str, limit: int | None = None) -> NumpyArray:
    """A 1-D int64 array, checked to be in [0, limit) if that is given. Errors start with `what`."""
    array = to_numpy(ids)
    if array.ndim != 1:
        raise ValueError(f"{what} must be 1-D, got shape {array.shape}")
    if len(array) > MAX_LENGTH:
        raise ValueError(f"{what} must have at most {MAX_LENGTH} entries, got {len(array)}")
    if array.dtype.kind == "f":
        digits = min(np.finfo(array.dtype).nmant + 1, 63)
        is_exact = (np.abs(array) < 2.0**digits) & (array == np.trunc(array))
        rule = f"whole numbers, below 2^{digits} as {array.dtype} (int64 has no such limit)"
        _require(is_exact, array, f"{what} must hold {rule}")
    elif array.dtype.kind not in "iu":
        raise TypeError(f"{what} must hold integers, got {array.dtype}")
    if limit is not None and array.size and (array.min() < 0 or array.max() >= limit):
        _require((array >= 0) & (array < limit), array, f"{what} must hold ids in [0, {limit})")
    return array.astype(np.int64, copy=False)


def _require(is_valid: NumpyArray, array: NumpyArray, rule: str) -> None:
    if not is_valid.all():
        index = is_valid.argmin()
        raise ValueError(f"{rule}, got {array[index]} at index {index}")
