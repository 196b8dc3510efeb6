"""`Graph`: a CSRNDArray that works at any size."""

import ctypes
from typing import Any

import mxnet as mx
import numpy as np
import scipy.sparse
from mxdgl._edges import Edges
from mxdgl._ids import Ids, as_ids
from mxdgl._mxnet.arrays import count_entries, csr_parts, from_numpy, make_csr, shape_of, share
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

    def __init__(self, handle: CSRNDArray | NDArrayHandle | None, writable: bool = True) -> None:
        super().__init__(None, writable)
        if isinstance(handle, CSRNDArray):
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
        return Graph(edges.to_csr())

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
        return Graph(make_csr(indptr, indices, values.astype(dtype), self.shape, self.ctx))

    def copyto(self, other: mx.Context | mx.nd.NDArray) -> Any:
        """Copies to a context, which is what `copy` and `as_in_context` do, or into an array."""
        if isinstance(other, mx.Context):
            return Graph(make_csr(*csr_parts(self), self.shape, other))
        return super().copyto(other)

    def __reduce__(self) -> tuple[Any, ...]:
        # MXNet's own pickling refuses sparse arrays in np_shape mode.
        return _unpickle, (_PICKLE_VERSION, *csr_parts(self), self.shape)

    def __repr__(self) -> str:
        return f"\n<Graph {self.num_dst}x{self.num_src}, {self.num_edges} edges @{self.ctx}>"


def _at_least_1d(ids: Ids) -> Ids:
    return ids if isinstance(ids, mx.nd.NDArray) else np.atleast_1d(ids)


# Pickles refer to this function by name, so it must stay in this module.
def _unpickle(version: int, *parts: Any) -> Graph:
    if version > _PICKLE_VERSION:
        raise ValueError(f"this Graph was pickled in format {version}; upgrade mxdgl to read it")
    return Graph(make_csr(*parts))
