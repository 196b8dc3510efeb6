"""The rows that a table gave out under autograd, and the gradients that came back to them."""

import weakref

import mxnet as mx
import numpy as np
from mxdgl._mxnet import gradients
from mxdgl._mxnet.accumulation import Leaf, accumulate
from mxdgl._mxnet.arrays import NumpyArray, shallow_copy, view_of
from mxdgl._mxnet.numpy_mode import as_numpy


class _Rows(Leaf):
    """The rows of one lookup."""

    ids: NumpyArray


class Lookups:
    """Tracks each lookup until the next step, and after that while the user holds its rows."""

    def __init__(self) -> None:
        self._current: list[_Rows] = []
        self._earlier: list[weakref.ref[_Rows]] = []
        self.given: list[tuple[NumpyArray, NumpyArray]] = []
        """Ids and their gradients, which were computed outside autograd."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Lookups, ()

    def record(self, ids: NumpyArray, values: mx.nd.NDArray) -> mx.nd.NDArray:
        rows = _Rows(shallow_copy(values))
        rows.ids = ids
        mx.autograd.mark_variables([rows], [mx.nd.empty(rows.shape, rows.ctx)])
        if not gradients.is_single_pass():
            accumulate(rows)
        self._current.append(rows)
        if not mx.is_np_array():
            return rows
        converted = as_numpy(rows)
        converted._rows = rows  # The lookup is tracked for as long as the user holds this array.
        return converted

    def gradients(self) -> tuple[NumpyArray, list[NumpyArray]]:
        """The ids and the gradients of the lookups that a backward pass has reached."""
        parts = [(rows.ids, view_of(rows.grad)) for rows in self._all() if rows.is_reached()]
        parts += self.given
        ids = np.concatenate([np.empty(0, np.int64), *(ids for ids, _ in parts)])
        return ids, [gradient for _, gradient in parts]

    def zero_grad(self) -> None:
        waiting = [rows for rows in self._current if not rows.is_reached()]
        self.clear(keeping=waiting)

    def clear(self, keeping: list[_Rows] | None = None) -> None:
        kept = keeping or []
        kept_ids = set(map(id, kept))
        self._earlier = [weakref.ref(rows) for rows in self._all() if id(rows) not in kept_ids]
        self._current, self.given = kept, []
        for rows in self._all():
            rows.restart()

    def _all(self) -> list[_Rows]:
        earlier = (reference() for reference in self._earlier)
        return [rows for rows in earlier if rows is not None] + self._current
