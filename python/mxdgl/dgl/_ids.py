"""Reads and checks node and edge ids in the forms that DGL's programs give."""

from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, to_numpy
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
