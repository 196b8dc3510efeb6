"""The best few candidates of each query, from scores that arrive in blocks. See top_k.h."""

import ctypes
from ctypes import byref, c_int64, c_void_p

import numpy as np
from mxdgl._mxnet import plugin
from mxdgl._mxnet.arrays import NumpyArray


class _State(ctypes.Structure):
    _fields_ = (
        *((name, c_int64) for name in ("num_queries", "k")),
        *((name, c_void_p) for name in ("scores", "ids", "excluded", "begins", "ends")),
    )


class TopK:
    """Query i leaves out the ascending ids `excluded[begins[i]:ends[i]]`."""

    def __init__(self, k: int, excluded: NumpyArray, begins: NumpyArray, ends: NumpyArray) -> None:
        shape = len(begins), k
        self._scores, self._ids = np.full(shape, -np.inf), np.full(shape, -1, np.int64)
        self._lists = [np.ascontiguousarray(x, np.int64) for x in (excluded, begins, ends)]
        arrays = self._scores, self._ids, *self._lists
        self._state = _State(*shape, *(array.ctypes.data for array in arrays))

    def add(self, ids: NumpyArray, scores: NumpyArray) -> None:
        """Takes the (queries, ids) `scores`. The ids ascend, also from one call to the next."""
        ids = np.ascontiguousarray(ids, np.int64)
        scores = np.ascontiguousarray(scores, np.promote_types(scores.dtype, np.float32))
        assert scores.shape == (len(self._ids), len(ids))
        block = scores.ctypes, scores.dtype == np.float64, ids.ctypes, c_int64(len(ids))
        plugin.check(plugin.LIBRARY.mxdgl_update_top_k(byref(self._state), *block))

    def result(self) -> tuple[NumpyArray, NumpyArray]:
        """Ids and scores, best first, with ties to the lower id. -1 and -inf pad a short row."""
        order = np.lexsort([self._ids, -self._scores])
        return np.take_along_axis(self._ids, order, 1), np.take_along_axis(self._scores, order, 1)
