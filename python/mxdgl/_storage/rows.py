"""Gathers and updates the rows of tables that are NumPy arrays. See update_rows.h."""

import ctypes
from collections.abc import Sequence
from ctypes import byref, c_double, c_int64, c_void_p
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from mxdgl._mxnet import plugin
from mxdgl._mxnet.arrays import NumpyArray

_gather = plugin.LIBRARY.mxdgl_gather_rows
_gather.argtypes = c_void_p, c_int64, c_int64, c_void_p, c_int64, c_void_p


def read_rows(table: NumpyArray, ids: NumpyArray, out: NumpyArray) -> None:
    """`out[:] = table[ids]` with prefetching, for int64 ids and a contiguous `out` of that size."""
    if not (table.flags.c_contiguous and table.dtype == out.dtype and table.size):
        out[...] = table[ids]
        return
    ids, row_bytes = np.ascontiguousarray(ids, np.int64), table.nbytes // len(table)
    assert out.flags.c_contiguous and out.nbytes == len(ids) * row_bytes
    source = table.ctypes.data, len(table), row_bytes
    plugin.check(_gather(*source, ids.ctypes.data, len(ids), out.ctypes.data))


class OptimizerKind(IntEnum):
    SGD = 0
    ADAGRAD = 1
    ROW_ADAGRAD = 2
    ADAM = 3


class UpdateRule(NamedTuple):
    kind: OptimizerKind
    rate: float
    epsilon: float
    beta1: float
    beta2: float
    penalty: float
    power: int


def state_width(kind: OptimizerKind, width: int) -> int:
    return (0, width, 1, 2 * width + 1)[kind]


class _Rule(ctypes.Structure):
    _fields_ = tuple(zip(UpdateRule._fields, (c_int64, *[c_double] * 5, c_int64), strict=True))


class _Table(ctypes.Structure):
    _fields_ = (("rows", c_void_p), ("states", c_void_p), ("num_rows", c_int64), ("width", c_int64))


def update_rows(
    rule: UpdateRule,
    table: NumpyArray,
    states: NumpyArray,
    ids: NumpyArray,
    gradients: Sequence[NumpyArray],
) -> None:
    """Takes one optimiser step. The `gradients`, concatenated, have a row for each of `ids`."""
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
    arrays = np.ascontiguousarray(ids, np.int64).ctypes, rows.ctypes, c_int64(len(ids))
    plugin.check(plugin.LIBRARY.mxdgl_update_rows(byref(_Rule(*rule)), byref(target), *arrays))
