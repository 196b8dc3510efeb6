"""A copy of some of a sharded table's rows."""

from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, filled
from mxdgl._storage import ShardedTable
from mxdgl.distributed.tensor import DistTensor


class CachedTable(ShardedTable):
    """Reads as its DistTensor did when it was made, for the rows `ids`, which ascend."""

    def __init__(self, table: DistTensor, ids: NumpyArray) -> None:
        self._table, self._ids = table, ids
        self._rows = self._pull(ids)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._table.shape

    @property
    def dtype(self) -> Any:
        return self._table.dtype

    def __len__(self) -> int:
        return len(self._table)

    def __getitem__(self, index: Any) -> mx.nd.NDArray:
        if not len(self._ids):
            return self._table[index]
        ids, shape = self._table._resolve(index)
        places = self._ids.searchsorted(ids)
        is_kept = self._ids.take(places, mode="clip") == ids

        def fill(out: NumpyArray) -> None:
            rows = out.reshape(len(ids), *self.shape[1:])
            rows[is_kept], rows[~is_kept] = self._rows[places[is_kept]], self._pull(ids[~is_kept])

        return filled(shape or (1,), fill, dtype=self.dtype)

    def read_block(self, block: slice) -> NumpyArray:
        return self._table.read_block(block)

    def write_block(self, block: slice, rows: NumpyArray) -> None:
        raise TypeError("a cached table cannot be written to: write to its DistTensor")

    def _pull(self, ids: NumpyArray) -> NumpyArray:
        rows = np.empty((len(ids), *self.shape[1:]), self.dtype)
        self._table._pull(ids, rows)
        return rows
