"""`Graph`: a CSRNDArray that works at any size."""

import ctypes
from typing import Any

import mxnet as mx
import numpy as np
import scipy.sparse
from mxdgl._edges import Edges
from mxdgl._ids import Ids, as_ids
from mxdgl._mxnet.arrays import (
    NumpyArray,
    count_entries,
    csr_parts,
    from_numpy,
    make_csr,
    shape_of,
    share,
)
from mxdgl._native import DEGREES, EDGE_ID
from mxnet.base import NDArrayHandle
from mxnet.ndarray.sparse import CSRNDArray

_PICKLE_VERSION = 1


class Graph(CSRNDArray):
    """A graph whose rows are destinations and whose columns are sources.

    Integer values are edge ids, which index edge data. Float values are constant weights, and the
    edges are then numbered in storage order.

    `Graph(csr)` wraps a CSRNDArray without copying it. Use that to get `shape`, `copy` and Gluon's
    deferred initialisation past 46,340 nodes, where a plain CSRNDArray refuses them.
    """

    _shapes: NumpyArray | None = None
    """For a batch, the shape of each graph in it."""

    def __init__(self, handle: CSRNDArray | NDArrayHandle | None, writable: bool = True) -> None:
        super().__init__(None, writable)
        if isinstance(handle, CSRNDArray):
            self._shapes = getattr(handle, "_shapes", None)
            handle = share(handle)
        elif handle is not None and not isinstance(handle, ctypes.c_void_p):
            raise TypeError(
                f"Graph wraps a CSRNDArray, got {type(handle).__name__}; "
                "see mxdgl.from_edges and mxdgl.from_scipy"
            )
        self.handle = handle

    @property
    def shape(self) -> tuple[int, ...]:
        """(num_dst, num_src)"""
        return shape_of(self)

    @property
    def num_src(self) -> int:
        return self.shape[1]

    @property
    def num_dst(self) -> int:
        return self.shape[0]

    @property
    def num_edges(self) -> int:
        return count_entries(self)

    @property
    def batch_size(self) -> int:
        """How many graphs `mxdgl.batch` joined into this one. It is 1 for any other graph."""
        return 1 if self._shapes is None else len(self._shapes)

    def batch_num_nodes(self) -> mx.nd.NDArray:
        """The number of destinations of each graph in the batch, as int64."""
        counts = [self.num_dst] if self._shapes is None else self._shapes[:, 0]
        return from_numpy(np.array(counts, np.int64), self.ctx)

    def batch_num_edges(self) -> mx.nd.NDArray:
        """The number of edges of each graph in the batch, as int64."""
        ends = csr_parts(self)[0][self.batch_num_nodes().asnumpy().cumsum()]
        return from_numpy(np.diff(ends, prepend=0), self.ctx)

    def in_degrees(self) -> mx.nd.NDArray:
        """The number of edges into each destination, as int64."""
        return DEGREES({"graph": self}, {"direction": "in"})

    def out_degrees(self) -> mx.nd.NDArray:
        """The number of edges out of each source, as int64."""
        return DEGREES({"graph": self}, {"direction": "out"})

    def edges(self) -> tuple[mx.nd.NDArray, mx.nd.NDArray]:
        """The sources and the destinations, in edge id order."""
        edges = Edges.of(self, "edges")
        order = slice(None) if edges.has_weights else np.argsort(edges.values, kind="stable")
        return from_numpy(edges.src[order], self.ctx), from_numpy(edges.dst[order], self.ctx)

    def edge_ids(self, src: Ids, dst: Ids) -> mx.nd.NDArray:
        """The id of the first stored edge from `src[i]` to `dst[i]`, or -1, as int64."""
        sources = as_ids(_at_least_1d(src), "edge_ids: src", self.num_src)
        destinations = as_ids(_at_least_1d(dst), "edge_ids: dst", self.num_dst)
        if len(sources) != len(destinations):
            raise ValueError(
                "edge_ids: src and dst must have the same length, "
                f"got {len(sources)} and {len(destinations)}"
            )
        rows, columns = from_numpy(destinations, self.ctx), from_numpy(sources, self.ctx)
        return EDGE_ID({"data": self, "u": rows, "v": columns}, {"as_ids": True})

    def reverse(self) -> "Graph":
        """The graph with every edge turned round. Each keeps its id, or else its weight."""
        edges = Edges.of(self, "reverse")
        edges.src, edges.dst = edges.dst, edges.src
        edges.num_src, edges.num_dst = edges.num_dst, edges.num_src
        edges.batch_shapes = None if self._shapes is None else self._shapes[:, ::-1]
        return graph_of(edges)

    def asscipy(self) -> scipy.sparse.csr_matrix:
        """The same matrix, parallel edges and stored zeros included. float16 becomes float32."""
        indptr, indices, values = csr_parts(self)
        values = values.astype(np.float32) if values.dtype == np.float16 else values
        return scipy.sparse.csr_matrix((values, indices, indptr), shape=self.shape)

    def astype(self, dtype: Any, copy: bool = True) -> "Graph":
        """The same structure with converted values. Ids converted to floats become weights."""
        if not copy and np.dtype(dtype) == self.dtype:
            return self
        indptr, indices, values = csr_parts(self)
        return _assemble(
            (indptr, indices, values.astype(dtype)), self.shape, self._shapes, self.ctx
        )

    def copyto(self, other: mx.Context | mx.nd.NDArray) -> Any:
        """Copies to a context, which is what `copy` and `as_in_context` do, or into an array."""
        if isinstance(other, mx.Context):
            return _assemble(csr_parts(self), self.shape, self._shapes, other)
        return super().copyto(other)

    def __reduce__(self) -> tuple[Any, ...]:
        # MXNet's own pickling refuses sparse arrays in np_shape mode.
        return _unpickle, (_PICKLE_VERSION, csr_parts(self), self.shape, self._shapes)

    def __repr__(self) -> str:
        return f"\n<Graph {self.num_dst}x{self.num_src}, {self.num_edges} edges @{self.ctx}>"


def graph_of(edges: Edges) -> Graph:
    graph = Graph(edges.to_csr())
    graph._shapes = edges.batch_shapes
    return graph


def _assemble(
    parts: tuple[NumpyArray, NumpyArray, NumpyArray],
    shape: tuple[int, ...],
    batch_shapes: NumpyArray | None,
    ctx: mx.Context | None = None,
) -> Graph:
    graph = Graph(make_csr(*parts, shape, ctx))
    graph._shapes = batch_shapes
    return graph


def _at_least_1d(ids: Ids) -> Ids:
    return ids if isinstance(ids, mx.nd.NDArray) else np.atleast_1d(ids)


# Pickles refer to this function by name, so it must stay in this module.
def _unpickle(version: int, *parts: Any) -> Graph:
    if version > _PICKLE_VERSION:
        raise ValueError(f"this Graph was pickled in format {version}; upgrade mxdgl to read it")
    return _assemble(*parts)
