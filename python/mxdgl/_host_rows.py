"""Makes, reads and updates the rows of tables that are NumPy arrays. See update_rows.h."""

import ctypes
import sys
from collections.abc import Callable, Sequence
from ctypes import byref, c_double, c_int64, c_void_p
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from mxdgl._mxnet import plugin
from mxdgl._mxnet.arrays import NumpyArray, to_numpy

InitFunction = Callable[[tuple[int, ...], Any], Any]

_gather = plugin.LIBRARY.mxdgl_gather_rows
_gather.argtypes = c_void_p, c_int64, c_int64, c_void_p, c_int64, c_void_p


def read_rows(table: NumpyArray, ids: NumpyArray, out: NumpyArray) -> None:
    """`out[:] = table[ids]` with prefetching, for int64 ids and a contiguous `out` of that size."""
    if not (table.flags.c_contiguous and table.dtype == out.dtype and table.size):
        out[...] = table[ids]
        return
    ids, row_bytes = np.ascontiguousarray(ids, np.int64), table.nbytes // len(table)
    assert out.flags.c_contiguous and out.nbytes == len(ids) * row_bytes
    plugin.check(
        _gather(
            table.ctypes.data, len(table), row_bytes, ids.ctypes.data, len(ids), out.ctypes.data
        )
    )


class Kind(IntEnum):
    SGD = 0
    ADAGRAD = 1
    ROW_ADAGRAD = 2
    ADAM = 3


class Rule(NamedTuple):
    kind: Kind
    rate: float
    epsilon: float
    beta1: float
    beta2: float
    penalty: float
    power: int


def state_width(kind: Kind, width: int) -> int:
    return (0, width, 1, 2 * width + 1)[kind]


class _Rule(ctypes.Structure):
    _fields_ = tuple(zip(Rule._fields, (c_int64, *[c_double] * 5, c_int64), strict=True))


class _Table(ctypes.Structure):
    _fields_ = (("rows", c_void_p), ("states", c_void_p), ("num_rows", c_int64), ("width", c_int64))


def update_rows(
    rule: Rule,
    table: NumpyArray,
    states: NumpyArray,
    ids: NumpyArray,
    gradients: Sequence[NumpyArray],
) -> None:
    """The rows of all the `gradients`, end to end, belong to `ids`."""
    if not len(ids):
        return
    num_rows, width = table.shape
    parts = [np.ascontiguousarray(part, np.float32).reshape(-1, width) for part in gradients]
    shapes = (table, table.shape), (states, (num_rows, state_width(rule.kind, width)))
    for array, shape in shapes:
        if array.dtype != np.float32 or array.shape != shape or not array.flags.carray:
            raise ValueError(
                f"a table and its optimiser's state must be writable, contiguous float32 arrays, "
                f"here of shape {shape}, got {array.dtype} of shape {array.shape}"
            )
    rows = np.concatenate([part.ctypes.data + 4 * width * np.arange(len(part)) for part in parts])
    if len(rows) != len(ids):
        raise ValueError(f"{len(ids)} ids need as many rows of gradients, got {len(rows)}")
    target = _Table(table.ctypes.data, states.ctypes.data, num_rows, width)
    arrays = np.ascontiguousarray(ids, np.int64).ctypes, rows.ctypes
    plugin.check(
        plugin.LIBRARY.mxdgl_update_rows(
            byref(_Rule(*rule)), byref(target), *arrays, c_int64(len(ids))
        )
    )


def converted(values: NumpyArray, dtype: Any, what: str) -> NumpyArray:
    """Floats may be rounded, but an integer table takes only what it can hold exactly."""
    if values.dtype.kind not in "biuf":
        raise TypeError(f"{what} must be numbers, got {values.dtype}")
    with np.errstate(invalid="ignore"):
        result = values.astype(dtype, copy=False)
    if (
        result is not values
        and result.dtype.kind != "f"
        and not (is_exact := result == values).all()
    ):
        raise ValueError(f"{what} must be exact as {result.dtype}, got {values[~is_exact].flat[0]}")
    return result


def initial_rows(
    shape: tuple[int, ...], dtype: Any, init_func: InitFunction | None, name: str
) -> NumpyArray:
    if init_func is None or not all(shape):
        return np.zeros(shape, dtype)
    rows = converted(to_numpy(init_func(shape, dtype)), dtype, f"{name}: init_func's rows")
    # The user's own array must not be trained in place, but a fresh one may be too large to copy.
    if not (rows.flags.owndata and rows.flags.carray and sys.getrefcount(rows) <= 2):
        rows = rows.copy()
    if rows.shape != shape:
        raise ValueError(f"{name}: init_func must give shape {shape}, got {rows.shape}")
    return rows
