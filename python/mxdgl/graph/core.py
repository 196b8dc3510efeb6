"""`Graph`: a CSRNDArray that works at any size."""

import ctypes
import functools
import inspect
import operator
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeVar

import mxnet as mx
import numpy as np
import scipy.sparse
from mxdgl._mxnet.arrays import (
    NumpyArray,
    csr_parts,
    from_numpy,
    make_csr,
    read_indptr,
    shallow_copy,
    shape_of,
    to_numpy,
)
from mxdgl._mxnet.dlpack import count_entries
from mxdgl._mxnet.invoke import Operator, copy_into
from mxdgl._mxnet.numpy_mode import follows_numpy_mode
from mxdgl.graph import host
from mxdgl.graph.edges import find_edges, list_edges
from mxdgl.graph.ids import Ids, as_edge_ends, as_ids
from mxdgl.graph.metadata import batch_shapes_of, copy_metadata, get_metadata, set_metadata
from mxdgl.graph.prepared import keep, prepared_of
from mxnet.base import NDArrayHandle
from mxnet.ndarray.sparse import CSRNDArray

_DEGREES = Operator("_contrib_mxdgl_degrees")
_EDGE_ID = Operator("_contrib_mxdgl_edge_id")
_REVERSE = Operator("_contrib_mxdgl_reverse")
G = TypeVar("G", bound="Graph")

_PICKLE_VERSION = 1
_CSR_PARTS = ("indptr", "indices", "values")


class Graph(CSRNDArray):
    """A graph whose rows are destinations and whose columns are sources.

    Integer values are edge ids, which index edge data. Float values are constant weights, and the
    edges are then numbered in storage order.

    `Graph(csr)` wraps a CSRNDArray without copying it. Use that to get `shape` and `copy` past
    46,340 nodes, where a plain CSRNDArray refuses them. A Graph also keeps what operators work out
    from it, such as its transpose, until it is freed.
    """

    _batch_shapes: NumpyArray | None = None
    """For a batch, the shape of each graph in it."""
    _is_block = False
    """Whether this is a sampled block, whose edge data must have exactly one row for each edge."""
    _METADATA: ClassVar[dict[str, str | None]] = {
        "_batch_shapes": "batch_shapes",
        "_is_block": None,
    }

    def __init__(self, handle: CSRNDArray | NDArrayHandle | None, writable: bool = True) -> None:
        super().__init__(None, writable)
        if isinstance(handle, CSRNDArray):
            copy_metadata(self, handle)
            self._prepared = prepared_of(handle)
            if not type(self)._is_block:  # A block is used once, so keeping it would gain nothing.
                keep(handle)
            handle = shallow_copy(handle)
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
    def indptr(self) -> mx.nd.NDArray:
        """The offset at which each row starts, followed by the number of edges."""
        indptr, parent_degrees = read_indptr(self)
        return super().indptr if parent_degrees is None else from_numpy(indptr, self.ctx)

    @property
    def num_src(self) -> int:
        """The number of source nodes, which are the columns."""
        return self.shape[1]

    @property
    def num_dst(self) -> int:
        """The number of destination nodes, which are the rows."""
        return self.shape[0]

    @property
    def num_edges(self) -> int:
        """The number of stored entries. Parallel edges each count."""
        return count_entries(self)

    @property
    def batch_size(self) -> int:
        """How many graphs `mxdgl.batch` joined into this one. It is 1 for any other graph."""
        return 1 if self._batch_shapes is None else len(self._batch_shapes)

    @follows_numpy_mode
    def batch_num_nodes(self) -> mx.nd.NDArray:
        """The number of destinations of each graph in the batch, as int64."""
        counts = [self.num_dst] if self._batch_shapes is None else self._batch_shapes[:, 0]
        return from_numpy(np.array(counts, np.int64), self.ctx)

    @follows_numpy_mode
    def batch_num_edges(self) -> mx.nd.NDArray:
        """The number of edges of each graph in the batch, as int64."""
        ends = csr_parts(self)[0][self.batch_num_nodes().asnumpy().cumsum()]
        return from_numpy(np.diff(ends, prepend=0), self.ctx)

    @follows_numpy_mode
    def in_degrees(self, v: Ids | None = None) -> mx.nd.NDArray:
        """The number of edges into each destination, or into each of `v`, as int64."""
        return self._degrees("in", v, self.num_dst)

    @follows_numpy_mode
    def out_degrees(self, u: Ids | None = None) -> mx.nd.NDArray:
        """The number of edges out of each source, or out of each of `u`, as int64."""
        return self._degrees("out", u, self.num_src)

    @follows_numpy_mode
    def edges(self) -> tuple[mx.nd.NDArray, mx.nd.NDArray]:
        """The sources and the destinations, in edge id order."""
        src, dst = list_edges(self, "edges")
        return src, dst

    @follows_numpy_mode
    def find_edges(self, eids: Ids) -> tuple[mx.nd.NDArray, mx.nd.NDArray]:
        """The sources and the destinations of the edges `eids`."""
        src, dst, _ = find_edges(self, _at_least_1d(eids), "find_edges")
        return src, dst

    @follows_numpy_mode
    def edge_ids(self, src: Ids, dst: Ids) -> mx.nd.NDArray:
        """The id of the first stored edge from `src[i]` to `dst[i]`, or -1, as int64."""
        src, dst = _at_least_1d(src), _at_least_1d(dst)
        sources, destinations = as_edge_ends(src, dst, self.shape[::-1], "edge_ids")
        rows, columns = from_numpy(destinations, self.ctx), from_numpy(sources, self.ctx)
        return _EDGE_ID({"data": self, "u": rows, "v": columns}, {"as_ids": True})

    def reverse(self) -> "Graph":
        """The graph with every edge turned round. Each keeps its id, or else its weight."""
        graph = Graph(*host.run(_REVERSE, "reverse", {"graph": self}, {"keep_values": True}))
        graph._batch_shapes = None if self._batch_shapes is None else self._batch_shapes[:, ::-1]
        return graph

    def asscipy(self) -> scipy.sparse.csr_matrix:
        """The same matrix, parallel edges and stored zeros included. float16 becomes float32."""
        indptr, indices, values = csr_parts(self)
        values = values.astype(np.float32) if values.dtype == np.float16 else values
        return scipy.sparse.csr_matrix((values, indices, indptr), shape=self.shape)

    def astype(self, dtype: Any, copy: bool = True) -> "Graph":
        """The same structure with converted values. Ids converted to floats become weights."""
        if not copy and np.dtype(dtype) == self.dtype:
            return self
        arrays = self._to_arrays()
        arrays["values"] = arrays["values"].astype(dtype)
        return self._copy_from(arrays, self.ctx)

    def copyto(self, other: mx.Context | mx.nd.NDArray) -> Any:
        """Copies to a context, which is what `copy` and `as_in_context` do, or into an array."""
        if isinstance(other, mx.Context):
            return self._copy_from(self._to_arrays(), other)
        if isinstance(other, Graph) and (other.shape, other.dtype) == (self.shape, self.dtype):
            overwrite(other, self._to_arrays())
            return other
        return super().copyto(other)

    def slice_axis(self, axis: int, begin: int, end: int | None, **kwargs: Any) -> Any:
        """Slices rows sparsely, for NDArrayIter. MXNet's method goes dense, and loses edges."""
        if axis not in (0, -2) or kwargs:
            return super().slice_axis(axis=axis, begin=begin, end=end, **kwargs)
        rows = range(self.num_dst)[begin:end]
        if len(rows) == self.num_dst:
            return self.copy()
        part = self.asscipy()[rows.start : rows.stop]
        values = part.data.astype(self.dtype)
        return Graph(make_csr(part.indptr, part.indices, values, part.shape, self.ctx))

    def __reduce__(self) -> tuple[Any, ...]:
        # MXNet's own pickling refuses sparse arrays in np_shape mode.
        parts, degrees = csr_parts(self), read_indptr(self)[1]
        return _unpickle, (_PICKLE_VERSION, parts, self.shape, self._batch_shapes, degrees)

    def __repr__(self) -> str:
        return f"\n<Graph {self.num_dst}x{self.num_src}, {self.num_edges} edges @{self.ctx}>"

    def _degrees(self, direction: str, nodes: Ids | None, count: int) -> mx.nd.NDArray:
        if nodes is None:
            return _DEGREES({"graph": self}, {"direction": direction})
        ids = from_numpy(
            as_ids(_at_least_1d(nodes), f"{direction}_degrees: nodes", count), self.ctx
        )
        return _DEGREES({"graph": self, "nodes": ids}, {"direction": direction, "nodes": True})

    def _copy_from(self, arrays: Mapping[str, NumpyArray], ctx: mx.Context) -> "Graph":
        graph = self._from_arrays(arrays, self.shape, ctx)
        graph._is_block = self._is_block
        return graph

    def _to_arrays(self) -> dict[str, NumpyArray]:
        """The graph's whole content except its shape, by the names that its files use."""
        arrays = dict(zip(_CSR_PARTS, csr_parts(self), strict=True)) | get_metadata(self)
        degrees = read_indptr(self)[1]
        return arrays if degrees is None else arrays | {"parent_degrees": degrees}

    @classmethod
    def _from_arrays(
        cls, arrays: Mapping[str, Any], shape: tuple[int, ...], ctx: mx.Context | None
    ) -> "Graph":
        indptr, indices, values = (arrays[name] for name in _CSR_PARTS)
        graph = cls(make_csr(indptr, indices, values, shape, ctx, arrays.get("parent_degrees")))
        set_metadata(graph, arrays)
        return graph


def _at_least_1d(ids: Ids) -> Ids:
    return ids if isinstance(ids, mx.nd.NDArray) and ids.ndim else np.atleast_1d(to_numpy(ids))


def _keeping_metadata(method: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a CSRNDArray method, so that a new CSR of the same shape is a graph like `self`."""

    @functools.wraps(method)
    def wrapped(self: Graph, *args: Any, **kwargs: Any) -> Any:
        result = method(self, *args, **kwargs)
        if type(result) is not CSRNDArray or shape_of(result) != self.shape:
            return result
        others = [x for x in (*args, *kwargs.values()) if isinstance(x, mx.nd.NDArray)]
        if any(x is result for x in others):
            return result
        # With another array the edges may change, and a block's parent ids would then be wrong.
        if others and self._is_block and not _have_same_edges(self, result):
            graph = Graph(result)
            graph._batch_shapes = self._batch_shapes
            return graph
        return with_storage(self, result)

    return wrapped


def _have_same_edges(a: CSRNDArray, b: CSRNDArray) -> bool:
    return all(map(np.array_equal, csr_parts(a)[:2], csr_parts(b)[:2]))


for _name, _method in inspect.getmembers(CSRNDArray, inspect.isfunction):
    _is_operator = hasattr(operator, _name.replace("__r", "__"))
    if _name not in vars(Graph) and (_is_operator or not _name.startswith("_")):
        setattr(Graph, _name, _keeping_metadata(_method))

to_arrays = Graph._to_arrays


def with_storage(graph: G, csr: CSRNDArray) -> G:
    """`graph` with the values of `csr`, which has the same nodes and edges."""
    result = type(graph)(csr)
    copy_metadata(result, graph)
    return result


def overwrite(graph: Graph, arrays: Mapping[str, NumpyArray]) -> None:
    """Replaces a graph in place by the `to_arrays` of another with the same shape and type."""
    copy_into(graph, Graph._from_arrays(arrays, graph.shape, graph.ctx))
    keep(graph, has_moved=True)
    for wrapper in graph, vars(graph).get("_for_loaders", graph):
        set_metadata(wrapper, arrays)


def check_edge_data(graph: object, caller: str, **arrays: object) -> None:
    """Refuses a parent's edge data for a block. Symbols and None are not checked."""
    if not (isinstance(graph, Graph) and graph._is_block):
        return  # In other graphs ids may leave gaps, so spare rows are no error.
    for name, data in arrays.items():
        if isinstance(data, mx.nd.NDArray) and shape_of(data)[:1] != (graph.num_edges,):
            raise ValueError(
                f"{caller}: {name} must have a row for each of the block's {graph.num_edges} "
                f"edges, got shape {shape_of(data)}. "
                "Index the parent's edge data by block.parent_eids"
            )


def with_parts_of(graph: CSRNDArray, csr: CSRNDArray) -> Graph:
    """`csr`, which has the nodes of `graph` and other edges, as a batch if that is one."""
    result = Graph(csr)
    result._batch_shapes = batch_shapes_of(graph)
    return result


def _unpickle(
    version: int,
    parts: tuple[NumpyArray, NumpyArray, NumpyArray],
    shape: tuple[int, ...],
    batch_shapes: NumpyArray | None,
    parent_degrees: NumpyArray | None = None,
    *_: Any,
) -> Graph:
    if version > _PICKLE_VERSION:
        raise ValueError(f"this Graph was pickled in format {version}; upgrade mxdgl to read it")
    optional = {"batch_shapes": batch_shapes, "parent_degrees": parent_degrees}
    return Graph._from_arrays(dict(zip(_CSR_PARTS, parts, strict=True)) | optional, shape, None)


_unpickle.__module__ = "mxdgl.graph"  # The name by which every release's pickles refer to it.
