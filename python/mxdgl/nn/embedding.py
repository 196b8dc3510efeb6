import functools
import operator
import warnings
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._comm import SINGLE_RANK, World
from mxdgl._mxnet import gluon
from mxdgl._mxnet.arrays import NumpyArray, filled, to_numpy
from mxdgl._mxnet.numpy_mode import in_current_mode
from mxdgl._storage import (
    Archive,
    FilePath,
    InitFunction,
    Table,
    UpdateRule,
    initial_rows,
    read_rows,
    update_rows,
    write_archive,
)
from mxdgl.graph import Ids, as_ids, warn_if_mask
from mxdgl.nn._lookups import Lookups

_FORMAT, _VERSION = "table of embeddings", 1


class NodeEmbedding:
    """A table of learnt rows in host memory, of which a step reads and updates only a few.

    Under `autograd.record`, the gradients of its calls add up until the next `step` of its
    optimiser, which is one of `mxdgl.optim`. The table is not a Gluon parameter, so it may be
    larger than any NDArray, and has a `save` and a `load` of its own.

    Args:
        num_embeddings: The number of rows.
        embedding_dim: The width of a row.
        name: The name that error messages use.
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
        self.weight = initial_rows(self._shape, np.float32, init_func, self.name)

    def _describe(self, num_embeddings: int, embedding_dim: int, name: str | None) -> None:
        self.name = name or type(self).__name__
        if operator.index(num_embeddings) < 0 or operator.index(embedding_dim) < 1:
            raise ValueError(
                f"{self.name}: needs a number of rows from 0 and a width from 1, "
                f"got {num_embeddings} and {embedding_dim}"
            )
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        self._lookups = Lookups()
        _warn_when_gluon_saves()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lookups=Lookups())  # Autograd's record does not survive copying.
        _warn_when_gluon_saves()

    @property
    def _shape(self) -> tuple[int, int]:
        return self.num_embeddings, self.embedding_dim

    def __call__(self, ids: Ids, ctx: mx.Context | None = None) -> mx.nd.NDArray:
        """The rows of `ids`, which may have any shape, on `ctx`."""
        given = to_numpy(ids)
        warn_if_mask(given, f"{self.name}: ids", [self.num_embeddings])
        flat = as_ids(given.flatten(), f"{self.name}: ids", self.num_embeddings)
        shape = (*given.shape, self.embedding_dim)
        rows = filled(shape, lambda out: self._read(flat, out.reshape(-1, shape[-1])), ctx)
        is_learning = mx.autograd.is_recording() and len(flat)
        return self._lookups.record(flat, rows) if is_learning else in_current_mode(rows)

    def zero_grad(self) -> None:
        """Forgets the gradients so far. A call that still awaits its backward pass is kept."""
        self._lookups.zero_grad()

    def save(self, path: FilePath) -> None:
        """Writes the rows to one file, atomically."""
        write_archive(path, _FORMAT, _VERSION, {}, {"weight": self.stored_rows()}, self.ranks())

    def load(self, path: FilePath) -> None:
        """Replaces the rows by those that a table of this shape saved."""
        with Archive(path, _FORMAT, _VERSION, self.ranks()) as archive:
            archive.read_into({"weight": (rows := self.stored_rows())})
        self.keep_rows(rows)

    # Optimisers, trainers and checkpoints use a table through the methods below.

    def pending_gradients(self) -> tuple[NumpyArray, list[NumpyArray]]:
        """The ids that backward passes have reached since the last step, and their gradients."""
        return self._lookups.gradients()

    def add_gradients(self, ids: NumpyArray, gradients: NumpyArray) -> None:
        """Adds a row for each of `ids` to the pending gradients."""
        self._lookups.given.append((ids, gradients))

    def end_step(self) -> None:
        """Forgets the pending gradients, and the calls whose rows the user no longer holds."""
        self._lookups.clear()

    def stored_rows(self) -> Table:
        """The rows to save or fill: `weight` as float32, checked since the user may replace it."""
        if (shape := self.weight.shape) != self._shape:
            raise ValueError(f"{self.name}: weight must have shape {self._shape}, got {shape}")
        is_array = isinstance(self.weight, np.ndarray | mx.nd.NDArray)
        return to_numpy(self.weight).astype(np.float32, copy=False) if is_array else self.weight

    def keep_rows(self, rows: Table) -> None:
        """Takes back the filled `stored_rows`, which are a copy if `weight` had another type."""
        if isinstance(self.weight, mx.nd.NDArray) or self.weight.dtype != np.float32:
            self.weight = rows

    @staticmethod
    def ranks() -> World:
        """The ranks that share the table."""
        return SINGLE_RANK

    def allocate_states(self, width: int) -> Any:
        """A table of zeros, stored like `weight`, for an optimiser's state."""
        return np.zeros((self.num_embeddings, width), np.float32)

    def _read(self, ids: NumpyArray, out: NumpyArray) -> None:
        read_rows(self.weight, ids, out)

    def update(
        self, rule: UpdateRule, states: Any, ids: NumpyArray, gradients: list[NumpyArray]
    ) -> None:
        """Applies one step of `rule` to the rows `ids` and to their `states`."""
        update_rows(rule, self.weight, states, ids, gradients)

    update_together = update
    """`update` as a synchronous step, which all the ranks take together."""


@functools.cache
def _warn_when_gluon_saves() -> None:
    def warn(block: mx.gluon.Block, method: str) -> None:
        for table in gluon.attributes_of_type(block, NodeEmbedding):
            warnings.warn(
                f"{method} leaves out the table {table.name}, which is no Gluon parameter: "
                "use its own save and load",
                stacklevel=3,
            )

    gluon.before_saving(warn)
