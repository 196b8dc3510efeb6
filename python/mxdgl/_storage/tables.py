"""Tables of rows in host memory: their kinds, their first values and what they accept."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, to_numpy

InitFunction = Callable[[tuple[int, ...], Any], Any]


class ShardedTable(ABC):
    """What archives and loaders need of a table whose rows are spread over the ranks."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]: ...

    @property
    @abstractmethod
    def dtype(self) -> Any: ...

    @abstractmethod
    def __getitem__(self, index: Any) -> mx.nd.NDArray: ...

    @abstractmethod
    def read_block(self, block: slice) -> NumpyArray:
        """A run of rows as they are stored, bypassing any pull handler."""

    @abstractmethod
    def write_block(self, block: slice, rows: NumpyArray) -> None:
        """Stores a run of contiguous rows of the table's type, bypassing any push handler."""


Table: TypeAlias = NumpyArray | ShardedTable


def row_blocks(num_rows: int, row_bytes: int, max_bytes: int) -> list[slice]:
    """Cuts rows into runs of at most `max_bytes`, or of one row if a row is larger."""
    step = max(max_bytes // max(row_bytes, 1), 1)
    return [slice(first, min(first + step, num_rows)) for first in range(0, num_rows, step)]


def cast_exactly(values: NumpyArray, dtype: Any, what: str) -> NumpyArray:
    """Floats may be rounded, but an integer table takes only what it can hold exactly."""
    if values.dtype.kind not in "biuf":
        raise TypeError(f"{what} must be numbers, got {values.dtype}")
    with np.errstate(invalid="ignore"):
        result = values.astype(dtype, copy=False)
    may_differ = result is not values and result.dtype.kind != "f"
    if may_differ and not (is_exact := result == values).all():
        raise ValueError(f"{what} must be exact as {result.dtype}, got {values[~is_exact].flat[0]}")
    return result


def initial_rows(
    shape: tuple[int, ...], dtype: Any, init_func: InitFunction | None, name: str
) -> NumpyArray:
    if init_func is None or not all(shape):
        return np.zeros(shape, dtype)
    rows = cast_exactly(to_numpy(init_func(shape, dtype)), dtype, f"{name}: init_func's rows")
    # The user's own array must not be trained in place, but a fresh one may be too large to copy.
    if not (rows.flags.owndata and rows.flags.carray and sys.getrefcount(rows) <= 2):
        rows = rows.copy()
    if rows.shape != shape:
        raise ValueError(f"{name}: init_func must give shape {shape}, got {rows.shape}")
    return rows
