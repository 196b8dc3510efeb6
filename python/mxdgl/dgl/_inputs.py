"""Reads the forms in which programs give edges, and builds the parts of a graph from them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import mxnet as mx
import numpy as np
import scipy.sparse
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.dgl._edges import Edges
from mxdgl.dgl._frame import Frame
from mxdgl.dgl._graph.core import DST, SRC, EdgeSet, G, check_count
from mxdgl.dgl._ids import read_ids
from mxdgl.dgl.base import DGLError
from mxdgl.graph import Relation
from mxnet.ndarray import NDArray


class EdgeInput(NamedTuple):
    """One relation's edges, with what their form says about the graph."""

    src: NumpyArray
    dst: NumpyArray
    shape: tuple[int, ...] = (0, 0)
    """The least numbers of sources and destinations."""
    like: NDArray | None = None
    """An array of the ids, whose type and context are the graph's by default."""


def read_edges(data: Any) -> EdgeInput:
    """`data` is (src, dst), (format, arrays), a list of pairs, or a SciPy or NetworkX graph."""
    if scipy.sparse.issparse(data):
        entries = data.tocoo()
        src, dst = read_ids(entries.row, "rows"), read_ids(entries.col, "columns")
        return EdgeInput(src, dst, data.shape)
    if hasattr(data, "is_directed"):
        ids = number_nodes(data)
        return networkx_edges(data.to_directed(as_view=True).edges(), ids, ids)
    if isinstance(data, list):
        data = tuple(zip(*data, strict=True)) or ([], [])
    if not (isinstance(data, tuple) and len(data) == 2):
        raise DGLError(f"edges must be a tuple of sources and destinations, got {data!r:.80}")
    layout, parts = data if isinstance(data[0], str) else ("coo", data)
    like = parts[0] if isinstance(parts[0], NDArray) else None
    if layout == "coo":
        src, dst = read_ids(parts[0], "the sources"), read_ids(parts[1], "the destinations")
        if len(src) != len(dst):
            raise DGLError(f"there are {len(src)} sources, but {len(dst)} destinations")
        return EdgeInput(src, dst, like=like)
    if layout not in ("csr", "csc"):
        raise DGLError(f"the format of edges must be 'coo', 'csr' or 'csc', got {layout!r}")
    indptr, columns, eids = (read_ids(part, f"an array of the {layout}") for part in parts)
    if not len(indptr) or indptr[0] or indptr[-1] != len(columns) or (np.diff(indptr) < 0).any():
        raise DGLError(f"indptr must ascend from 0 to the number of indices, {len(columns)}")
    order = order_of(eids, len(columns)) if len(eids) else slice(None)
    rows, step = (
        np.repeat(np.arange(len(indptr) - 1), np.diff(indptr)),
        1 if layout == "csr" else -1,
    )
    src, dst = (rows[order], columns[order])[::step]
    return EdgeInput(src, dst, (len(indptr) - 1, 0)[::step], like)


def order_of(eids: NumpyArray, count: int) -> NumpyArray:
    """The order in which edges with the ids `eids` stand in a graph."""
    if not np.array_equal(eids[order := np.argsort(eids)], np.arange(count)):
        raise DGLError(f"the edge ids must be the numbers from 0 to {count - 1}, each once")
    return order


def number_nodes(nodes: Any) -> dict[Any, int]:
    """NetworkX's nodes are numbered in sorted order."""
    return {node: i for i, node in enumerate(sorted(nodes))}


def networkx_edges(
    edges: Any, sources: Mapping[Any, int], destinations: Mapping[Any, int]
) -> EdgeInput:
    ends = np.array([(sources[u], destinations[v]) for u, v, *_ in edges], np.int64).reshape(-1, 2)
    return EdgeInput(ends[:, 0], ends[:, 1], (len(sources), len(destinations)))


def build(
    kind: type[G],
    edges: Mapping[Relation, EdgeInput],
    num_nodes: Mapping[str, int],
    idtype: Any,
    device: mx.Context | None,
    is_block: bool = False,
) -> G:
    """`num_nodes` has the counts that are not to follow from the edges, by the graph's keys."""
    if not (edges and all(isinstance(key, tuple) and len(key) == 3 for key in edges)):
        raise DGLError(f"relations must be (source type, name, destination type), got {[*edges]}")
    like = next((given.like for given in edges.values() if given.like is not None), None)
    ctx = device or (mx.cpu() if like is None else like.ctx)
    idtype = idtype or (np.int32 if like is not None and like.dtype == np.int32 else np.int64)

    counts = {key: check_count(count, "a number of nodes") for key, count in num_nodes.items()}
    keys = {x: (SRC + x[0], DST + x[2]) if is_block else x[::2] for x in sorted(edges)}
    for relation, given in edges.items():
        for key, ids, least in zip(keys[relation], given[:2], given.shape, strict=True):
            if (needed := max(least, ids.max(initial=-1) + 1)) > num_nodes.get(key, needed):
                raise DGLError(f"{relation} needs {needed} nodes of {key!r}, got {num_nodes[key]}")
            counts[key] = max(counts.get(key, 0), needed)
    ordered = sorted(counts, key=lambda key: (key.startswith(DST), key))
    sets = {
        relation: EdgeSet.bare(Edges(*edges[relation][:2], counts[a], counts[b], ctx))
        for relation, (a, b) in keys.items()
    }
    return kind._assemble({key: Frame(counts[key], ctx) for key in ordered}, sets, idtype, is_block)
