import operator
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._host_rows import InitFunction, Rule, initial_rows, read_rows, update_rows
from mxdgl._ids import Ids, as_ids
from mxdgl._mxnet.arrays import NumpyArray, filled, to_numpy, view_of
from mxdgl._mxnet.gluon import has_fresh_gradient
from mxdgl._world import ALONE, World


class NodeEmbedding:
    """A table of learnt rows in host memory, of which a step reads and updates only a few.

    Under `autograd.record`, each call is remembered until the next `step` of its optimiser, which
    is one of `mxdgl.optim`. The table is no Gluon parameter, and may be larger than any NDArray.

    Args:
        num_embeddings: The number of rows.
        embedding_dim: Their width.
        name: For errors.
        init_func: `init_func(shape, dtype)` gives the rows. The default is zeros.
    """

    weight: Any
    """The float32 rows, as a NumPy array that may be read and written in place."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        name: str | None = None,
        init_func: InitFunction | None = None,
    ) -> None:
        self._describe(num_embeddings, embedding_dim, name)
        self.weight = initial_rows(
            (num_embeddings, embedding_dim), np.float32, init_func, self.name
        )

    def _describe(self, num_embeddings: int, embedding_dim: int, name: str | None) -> None:
        self.name = name or type(self).__name__
        if operator.index(num_embeddings) < 0 or operator.index(embedding_dim) < 1:
            raise ValueError(
                f"{self.name}: needs a number of rows from 0 and a width from 1, "
                f"got {num_embeddings} and {embedding_dim}"
            )
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        self._lookups: list[tuple[NumpyArray, mx.nd.NDArray]] = []

    def __call__(self, ids: Ids, ctx: mx.Context | None = None) -> mx.nd.NDArray:
        """The rows of `ids`, which may have any shape, on `ctx`."""
        given = to_numpy(ids)
        flat = as_ids(given.flatten(), f"{self.name}: ids", self.num_embeddings)
        width = self.embedding_dim
        rows = filled(
            (*given.shape, width), lambda out: self._read(flat, out.reshape(-1, width)), ctx
        )
        if mx.autograd.is_recording() and len(flat):
            mx.autograd.mark_variables([rows], [mx.nd.empty(rows.shape, rows.ctx)])
            self._lookups.append((flat, rows))
        return rows

    def zero_grad(self) -> None:
        """Forgets the gradients so far. A call that still awaits its backward pass is kept."""
        self._lookups = [(ids, rows) for ids, rows in self._lookups if not has_fresh_gradient(rows)]

    def _forget(self) -> None:
        self._lookups = []

    def _take_gradients(self) -> tuple[NumpyArray, list[NumpyArray]]:
        """The ids and the gradients of the calls that a backward pass has reached."""
        lookups, self._lookups = self._lookups, []
        reached = [(ids, rows) for ids, rows in lookups if has_fresh_gradient(rows)]
        all_ids = np.concatenate([np.empty(0, np.int64), *(ids for ids, _ in reached)])
        return all_ids, [view_of(rows.grad) for _, rows in reached]

    # A table that lives elsewhere replaces the rest.

    @staticmethod
    def _ranks() -> World:
        """Those that share the table."""
        return ALONE

    def _allocate_states(self, width: int) -> Any:
        return np.zeros((self.num_embeddings, width), np.float32)

    def _read(self, ids: NumpyArray, out: NumpyArray) -> None:
        read_rows(self.weight, ids, out)

    def _update(
        self, rule: Rule, states: Any, ids: NumpyArray, gradients: list[NumpyArray]
    ) -> None:
        update_rows(rule, self.weight, states, ids, gradients)

    _update_together = _update
