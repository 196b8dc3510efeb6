"""A graph's edges as NumPy arrays, for the functions that build one graph from another."""

from dataclasses import dataclass

import mxnet as mx
import numpy as np
import scipy.sparse
from mxdgl._mxnet.arrays import NumpyArray, csr_parts, make_csr, shape_of
from mxdgl.graph.ids import MAX_LENGTH, as_ids
from mxdgl.graph.metadata import batch_shapes_of
from mxnet.ndarray.sparse import CSRNDArray


@dataclass
class Edges:
    src: NumpyArray
    dst: NumpyArray
    values: NumpyArray
    """Edge ids if they are integers, and otherwise weights."""
    num_src: int
    num_dst: int
    ctx: mx.Context | None = None
    batch_shapes: NumpyArray | None = None
    """For a batch, the (num_dst, num_src) of each graph in it."""

    @classmethod
    def of(cls, graph: CSRNDArray, caller: str) -> "Edges":
        """The edges of `graph` in storage order, checked as the operators would check them."""
        if not isinstance(graph, CSRNDArray):
            raise TypeError(f"{caller}: the graph must be a CSRNDArray, got {type(graph).__name__}")
        num_dst, num_src = shape_of(graph)
        indptr, indices, values = csr_parts(graph)
        degrees = np.diff(indptr)
        has_right_ends = len(degrees) == num_dst and indptr[0] == 0 and indptr[-1] == len(indices)
        if not has_right_ends or (degrees < 0).any():
            raise ValueError(
                f"{caller}: the graph's indptr must have {num_dst + 1} entries that rise from 0 "
                f"to {len(indices)}, got {indptr}"
            )
        src = as_ids(indices, f"{caller}: the graph's columns", num_src)
        dst = np.repeat(np.arange(num_dst), degrees)
        return cls(src, dst, values, num_src, num_dst, graph.ctx, batch_shapes_of(graph))

    @property
    def has_weights(self) -> bool:
        return self.values.dtype.kind == "f"

    @property
    def num_ids(self) -> int:
        """The number of rows that edge data must have."""
        if self.has_weights or len(self.values) == 0:
            return len(self.values)
        return int(self.values.max()) + 1

    def require_square(self, caller: str) -> None:
        if self.num_src != self.num_dst:
            raise ValueError(
                f"{caller}: the graph must be square, got shape {(self.num_dst, self.num_src)}"
            )

    def to_csr(self) -> CSRNDArray:
        """Groups the edges by destination. Within a row, they keep their order."""
        count = len(self.src)
        if count > MAX_LENGTH:
            raise ValueError(f"a graph must have at most {MAX_LENGTH} edges, got {count}")
        # With a column for each edge, SciPy's conversion is a counting sort that merges nothing.
        by_dst = scipy.sparse.csc_matrix(
            (self.src, self.dst, np.arange(count + 1)), shape=(self.num_dst, count)
        ).tocsr()
        shape = (self.num_dst, self.num_src)
        return make_csr(by_dst.indptr, by_dst.data, self.values[by_dst.indices], shape, self.ctx)
