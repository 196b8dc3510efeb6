"""Functions that return a changed graph, and leave the given one as it is."""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from mxdgl import graph as native
from mxdgl import ops
from mxdgl.dgl import _ids, _rows
from mxdgl.dgl._blocks import compact_graphs as compact_graphs
from mxdgl.dgl._blocks import to_block as to_block
from mxdgl.dgl._edges import Edges
from mxdgl.dgl._frame import Features
from mxdgl.dgl._graph.core import EdgeSet, EdgeType, G, GraphCore
from mxdgl.dgl._graph.mutation import Mutation
from mxdgl.dgl._paths import khop_graph as khop_graph
from mxdgl.dgl._paths import laplacian_lambda_max as laplacian_lambda_max
from mxdgl.dgl._paths import line_graph as line_graph
from mxdgl.dgl._paths import metapath_reachable_graph as metapath_reachable_graph
from mxdgl.dgl.base import EID, DGLError
from mxnet.ndarray import NDArray

M = TypeVar("M", bound=Mutation)


def add_nodes(g: M, num: int, data: Features | None = None, ntype: str | None = None) -> M:
    """`DGLGraph.add_nodes` on a clone."""
    (result := g._clone()).add_nodes(num, data, ntype)
    return result


def add_edges(g: M, u: Any, v: Any, data: Features | None = None, etype: EdgeType = None) -> M:
    """`DGLGraph.add_edges` on a clone."""
    (result := g._clone()).add_edges(u, v, data, etype)
    return result


def remove_nodes(g: M, nids: Any, ntype: str | None = None, store_ids: bool = False) -> M:
    """`DGLGraph.remove_nodes` on a clone."""
    (result := g._clone()).remove_nodes(nids, ntype, store_ids)
    return result


def remove_edges(g: M, eids: Any, etype: EdgeType = None, store_ids: bool = False) -> M:
    """`DGLGraph.remove_edges` on a clone."""
    (result := g._clone()).remove_edges(eids, etype, store_ids)
    return result


def add_self_loop(
    g: M, edge_feat_names: Iterable[str] | None = None, fill_data: Any = 1.0, etype: EdgeType = None
) -> M:
    """Adds a loop at every node. A batch is undone.

    In the features `edge_feat_names`, or in all, a loop has the number `fill_data`, or the 'sum',
    'mean', 'max' or 'min' over its node's incoming edges.
    """
    edges, data = _square(g, etype, "add_self_loop")

    def fill(array: NDArray) -> NDArray:
        if not isinstance(fill_data, str):
            return _rows.full(edges.num_dst, array, fill_data)
        return _reduce(edges, array, fill_data)

    names = data if edge_feat_names is None else edge_feat_names
    loops = {} if fill_data is None else {name: fill(data[name]) for name in names}
    nodes = np.arange(edges.num_dst)
    return add_edges(g, nodes, nodes, loops, etype)


def remove_self_loop(g: M, etype: EdgeType = None) -> M:
    """Leaves out every loop."""
    src, dst = _square(g, etype, "remove_self_loop").structure.ends
    return remove_edges(g, np.flatnonzero(src == dst), etype)


def reverse(g: G, copy_ndata: bool = True, copy_edata: bool = False) -> G:
    """Every edge turned round, with its id."""
    if g.is_block:
        raise DGLError("reverse: a block cannot be reversed; see block_to_graph")
    copy = g._copy(ndata=copy_ndata, edata=copy_edata)
    edges = {key[::-1]: EdgeSet(x.reversed, data) for key, (x, data) in copy._edges.items()}
    return g._assemble(copy._nodes, edges, g.idtype)


def add_reverse_edges(
    g: M,
    readonly: None = None,
    copy_ndata: bool = True,
    copy_edata: bool = False,
    ignore_bipartite: bool = False,
    exclude_self: bool = True,
) -> M:
    """Appends the reverse of each edge, with `copy_edata` with its features and its `EID`."""
    result = g._copy(ndata=copy_ndata, edata=copy_edata)
    for relation in g._edges:
        count, eids = g.num_edges(relation), _ids.NO_IDS
        if relation[0] == relation[2] or not ignore_bipartite:
            edges, data = _square(result, relation, "add_reverse_edges")
            (src, dst), eids = edges.ends, np.arange(edges.count)
            eids = eids[src != dst] if exclude_self else eids
            result.add_edges(dst[eids], src[eids], data.take(eids), relation)
        if copy_edata:
            result._edges[relation].data[EID] = g._tensor(np.append(np.arange(count), eids))
    return result


def to_bidirected(g: G, copy_ndata: bool = False, readonly: None = None) -> G:
    """Exactly one edge each way wherever `g` has any, sorted by source and destination."""
    result = g._copy(ndata=copy_ndata)
    for relation in g._edges:
        symmetric = native.to_bidirected(_square(g, relation, "to_bidirected").structure.graph)
        result._edges[relation] = EdgeSet.bare(Edges.of(symmetric).reversed)
    result._forget_batch()
    return result


def to_simple(
    g: G,
    return_counts: str | None = "count",
    writeback_mapping: bool = False,
    copy_ndata: bool = True,
    copy_edata: bool = False,
    aggregator: str = "arbitrary",
) -> Any:
    """Makes parallel edges one, sorted by source and destination.

    The feature `return_counts` says of how many. Copied features are the first edge's, or the 'sum'
    or the 'mean'. With `writeback_mapping`, the new id of each old edge follows the graph.
    """
    result, mappings = g._copy(ndata=copy_ndata, edata=copy_edata), {}
    for relation, (edges, data) in result._edges.items():
        keys = edges.ends[0] * edges.num_dst + edges.ends[1]
        _, first, new_ids, counts = np.unique(keys, True, True, True)
        frame = data.take(first)
        if aggregator != "arbitrary":
            groups = Edges(np.zeros_like(new_ids), new_ids, 1, len(first), edges.ctx)
            frame.update({name: _reduce(groups, x, aggregator) for name, x in data.items()})
        if return_counts is not None:
            frame[return_counts] = g._tensor(counts)
        result._edges[relation] = EdgeSet(edges.take(first, None, None), frame)
        mappings[relation] = g._tensor(new_ids)
    result._forget_batch()
    mapping = mappings if len(mappings) > 1 else next(iter(mappings.values()))
    return (result, mapping) if writeback_mapping else result


def _square(g: GraphCore, etype: EdgeType, caller: str) -> EdgeSet:
    if len({*g._ends(relation := g.to_canonical_etype(etype))}) > 1:
        raise DGLError(f"{caller} needs a relation within one set of nodes, got {relation}")
    return g._edges[relation]


def _reduce(edges: Edges, array: NDArray, reducer: str) -> NDArray:
    if reducer not in ("sum", "mean", "max", "min"):
        raise DGLError(f"a reduction must be 'sum', 'mean', 'max' or 'min', got {reducer!r}")
    values = array if _rows.is_float(array) else array.astype("float64")
    return ops.spmm(edges.graph, None, values, reduce=reducer).astype(array.dtype, copy=False)
