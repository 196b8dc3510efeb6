"""Graphs from edge lists and from other libraries."""

import operator
from typing import Any

import mxnet as mx
import numpy as np
import scipy.sparse
from mxdgl._mxnet.arrays import NumpyArray, as_operand, empty_csr
from mxdgl._mxnet.invoke import Operator
from mxdgl.graph import host
from mxdgl.graph.core import Graph
from mxdgl.graph.ids import MAX_LENGTH, Ids, as_edge_ends, as_ids, as_integers, check_same_length
from mxnet.ndarray.sparse import CSRNDArray

_FROM_EDGES = Operator("_contrib_mxdgl_from_edges")


def from_edges(
    src: Ids,
    dst: Ids,
    num_nodes: int | tuple[int, int] | None = None,
    *,
    ctx: mx.Context | None = None,
) -> Graph:
    """The graph whose edge i runs from `src[i]` to `dst[i]` and has the id i.

    Loops and parallel edges are kept. `num_nodes` is a count, or `(num_src, num_dst)` for a
    rectangular graph, and defaults to the largest id plus one.
    """
    src, dst = as_integers(src, "from_edges: src"), as_integers(dst, "from_edges: dst")
    check_same_length(src, dst, "from_edges")
    if num_nodes is None:
        largest = max(int(src.max(initial=-1)), int(dst.max(initial=-1)))
        if largest >= MAX_LENGTH:  # Refused here, before the rows are allocated.
            as_edge_ends(src, dst, (MAX_LENGTH, MAX_LENGTH), "from_edges")
        num_nodes = largest + 1
    return Graph(build(src, dst, None, _node_counts(num_nodes)[::-1], ctx, "from_edges"))


def from_scipy(
    matrix: Any,
    *,
    transpose: bool = False,
    edge_ids: bool | None = None,
    ctx: mx.Context | None = None,
) -> Graph:
    """The graph in which entry (i, j) of a SciPy sparse matrix is an edge **from j to i**.

    So `spmm(from_scipy(A), X)` is `A @ X`. DGL and NetworkX read matrices the other way round, from
    i to j; `transpose=True` does that.

    Every stored entry is an edge, zeros and duplicates included. Its value is its edge id if
    `edge_ids` is true, and otherwise its weight, as a float. By default values are weights, unless
    they are integers that hold each of 0 to E - 1 once, as from `Graph.asscipy`.
    """
    if not scipy.sparse.issparse(matrix) or matrix.ndim != 2:
        raise TypeError(f"from_scipy: matrix must be SciPy sparse, got {type(matrix).__name__}")
    entries = matrix.tocoo()
    src, dst = (entries.row, entries.col) if transpose else (entries.col, entries.row)
    num_src, num_dst = _node_counts(matrix.shape if transpose else matrix.shape[::-1], "from_scipy")
    values = _edge_values(entries.data, edge_ids)
    return Graph(build(src, dst, values, (num_dst, num_src), ctx, "from_scipy"))


def from_networkx(
    nx_graph: Any, *, weight: str | None = None, ctx: mx.Context | None = None
) -> Graph:
    """A NetworkX graph of any of its four kinds.

    Nodes are numbered in sorted order, as in DGL, or in the graph's own if they cannot be sorted.
    Edge i is the i-th of `nx_graph.edges`. In an undirected graph, the reverses of all but the
    loops follow. With `weight`, the graph holds that attribute as float32 weights, not edge ids.
    """
    if not hasattr(nx_graph, "is_directed"):
        raise TypeError(f"from_networkx: needs a NetworkX graph, got {type(nx_graph).__name__}")
    try:
        nodes = sorted(nx_graph)
    except TypeError:
        nodes = list(nx_graph)
    ids = {node: i for i, node in enumerate(nodes)}
    edges = list(nx_graph.edges(data=True))
    if not nx_graph.is_directed():
        edges += [(dst, src, data) for src, dst, data in edges if src != dst]
    ends = np.array([(ids[src], ids[dst]) for src, dst, _ in edges], np.int64).reshape(-1, 2)
    values = None
    if weight is not None:
        for src, dst, data in edges:
            if weight not in data:
                raise ValueError(f"from_networkx: the edge {(src, dst)} has no {weight!r}")
        values = np.array([data[weight] for *_, data in edges], np.float32)
    return Graph(build(ends[:, 0], ends[:, 1], values, (len(nodes),) * 2, ctx, "from_networkx"))


def build(
    src: NumpyArray,
    dst: NumpyArray,
    values: NumpyArray | None,
    shape: tuple[int, ...],
    ctx: mx.Context | None,
    caller: str,
) -> CSRNDArray:
    """Groups edges by destination, in their order. Without `values`, edge i has the id i."""
    if len(src) > MAX_LENGTH:
        raise ValueError(f"{caller}: a graph must have at most {MAX_LENGTH} edges, got {len(src)}")
    inputs = {"like": empty_csr(shape), "src": as_operand(src), "dst": as_operand(dst)}
    if values is not None:
        inputs["values"] = as_operand(values)
    attributes = {"values": values is not None}
    return host.run(_FROM_EDGES, caller, inputs, attributes, ctx or mx.current_context())[0]


def _node_counts(num_nodes: Any, caller: str = "from_edges") -> tuple[int, int]:
    try:
        num_src, num_dst = map(operator.index, num_nodes if np.ndim(num_nodes) else [num_nodes] * 2)
    except (TypeError, ValueError):
        raise TypeError(
            f"{caller}: num_nodes must be an integer or a pair of them, got {num_nodes!r}"
        ) from None
    if not (0 <= num_src <= MAX_LENGTH and 0 <= num_dst <= MAX_LENGTH):
        raise ValueError(f"{caller}: num_nodes must be from 0 to {MAX_LENGTH}, got {num_nodes}")
    return num_src, num_dst


def _edge_values(values: NumpyArray, are_ids: bool | None) -> NumpyArray:
    if are_ids is None and values.dtype.kind in "iu":
        is_in_range = not values.size or (values.min() == 0 and values.max() == len(values) - 1)
        are_ids = is_in_range and bool(np.bincount(values.astype(np.int64, copy=False)).all())
    if are_ids:
        return as_ids(values, "from_scipy: matrix", MAX_LENGTH)
    if values.dtype in (np.float16, np.float32, np.float64):
        return values
    if values.dtype.kind not in "iub":
        raise TypeError(f"from_scipy: matrix must hold real numbers, got {values.dtype}")
    weights = values.astype(np.float32)
    return weights if np.array_equal(weights, values) else values.astype(np.float64)
