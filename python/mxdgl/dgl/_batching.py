"""Many graphs as one, with no edges between them."""

import itertools
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
from mxdgl import graph as native
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.dgl._edges import Edges
from mxdgl.dgl._frame import join_frames
from mxdgl.dgl._graph.core import EdgeSet, G, GraphCore
from mxdgl.dgl.base import ALL, DGLError, is_all


def batch(graphs: Iterable[G], ndata: Any = ALL, edata: Any = ALL) -> G:
    """Joins graphs of the same types. `ndata` and `edata` may list the features to keep."""
    if not (parts := list(graphs)):
        raise DGLError("batch: graphs must not be empty")
    first = parts[0]
    for i, part in enumerate(parts):
        if _kind_of(part) != _kind_of(first):
            raise DGLError(f"batch: graph 0 has {_kind_of(first)}, but graph {i} {_kind_of(part)}")
    # Joining graphs waits for the engine, so it comes before the features are queued there.
    joined = {
        relation: native.join([x._structure(relation).graph for x in parts], "batch")[0]
        for relation in first._edges
    }
    nodes = {
        key: join_frames([x._nodes[key] for x in parts], _names(ndata)) for key in first._nodes
    }
    edges = {}
    for relation, graph in joined.items():
        frames = [part._edges[relation].data for part in parts]
        edges[relation] = EdgeSet(Edges.of(native.Graph(graph)), join_frames(frames, _names(edata)))
    return first._assemble(nodes, edges, first.idtype, first.is_block)


def unbatch(g: G, node_split: Any = None, edge_split: Any = None) -> list[G]:
    """The graphs of a batch, or the parts of any graph that have the given sizes."""
    g = g._copy()
    if node_split is not None:
        g.set_batch_num_nodes(node_split)
    if edge_split is not None:
        g.set_batch_num_edges(edge_split)
    return [_part(g, ranges, False) for ranges in zip(*_ranges(g), strict=True)]


def slice_batch(g: G, gid: int, store_ids: bool = False) -> G:
    """One graph of a batch."""
    return _part(g, [ranges[gid] for ranges in _ranges(g)], store_ids)


def _kind_of(graph: GraphCore) -> Mapping[str, Any]:
    if not isinstance(graph, GraphCore):
        raise DGLError(f"batch: graphs must be DGLGraphs, got {type(graph).__name__}")
    types = {"ntypes": {*graph._nodes}, "etypes": {*graph._edges}}
    return types | {"idtype": graph.idtype, "device": graph.device}


def _names(names: Any) -> Collection[str] | None:
    return None if is_all(names) else list(names or ())


def _ranges(g: GraphCore) -> list[list[tuple[int, int]]]:
    """For each frame, where each part starts and ends."""
    sizes = [frame.batch_sizes for frame in g._frames()]
    if len({*map(len, sizes)}) > 1:
        raise DGLError(f"all types must have as many parts in a batch, got {[*map(len, sizes)]}")
    return [list(itertools.pairwise([0, *x.cumsum()])) for x in sizes]


def _part(g: G, ranges: Iterable[tuple[int, int]], store_ids: bool) -> G:
    ids = itertools.starmap(np.arange, ranges)
    nodes: dict[str, NumpyArray] = {key: next(ids) for key in g._nodes}
    eids = {relation: next(ids) for relation in g._edges}
    for relation, own in eids.items():
        for key, ends in zip(g._ends(relation), g._structure(relation).ends, strict=True):
            if not np.isin(ends[own], nodes[key]).all():
                raise DGLError(f"an edge of {relation} joins two parts of the batch")
    return g._select(nodes, eids, store_ids)
