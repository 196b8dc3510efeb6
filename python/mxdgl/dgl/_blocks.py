"""Leaves out the nodes that no edge touches."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.dgl._graph.core import DST, SRC, G, GraphCore
from mxdgl.dgl._ids import NO_IDS, distinct
from mxdgl.dgl.base import DGLError
from mxdgl.graph import Relation


def to_block(
    g: G, dst_nodes: Any = None, include_dst_in_src: bool = True, src_nodes: Any = None
) -> G:
    """The block of all edges of `g`, with its features. `NID` and `EID` hold the ids in `g`.

    `dst_nodes` default to the nodes that have edges, and must include them, except that a type
    of which none are given gets no edges. Unless `src_nodes` are given, the sources are the
    destinations, and then the other ends as they first appear.
    """
    if g.is_block:
        raise DGLError("to_block: the graph is a block already")
    frames = {side + key: frame for side in (SRC, DST) for key, frame in g._nodes.items()}
    whole = g._assemble(frames, g._edges, g.idtype, is_block=True)
    given = {
        side: None if value is None else g._node_ids(value)
        for side, value in ((SRC, src_nodes), (DST, dst_nodes))
    }
    eids = _all_edges(g)
    if (wanted := given[DST]) is not None:
        eids = {key: x if len(wanted.get(key[2], ())) else NO_IDS for key, x in eids.items()}
    ends = whole._ends_of(eids)
    nodes: dict[str, NumpyArray] = {}
    for key in g._nodes:
        for side in DST, SRC:
            if (chosen := given[side]) is not None:
                nodes[side + key] = _covering(chosen.get(key, NO_IDS), ends[side + key], side + key)
            elif side == DST:
                nodes[DST + key] = np.unique(ends[DST + key])
            else:
                first = nodes[DST + key] if include_dst_in_src else NO_IDS
                nodes[SRC + key] = distinct(first, ends[SRC + key])
    return whole._select(nodes, eids, True)


def compact_graphs(
    graphs: Any, always_preserve: Any = None, copy_ndata: bool = True, copy_edata: bool = True
) -> Any:
    """A graph, or a list with the same nodes, without those that have no edge in any of them.

    `NID` holds the old ids. `always_preserve` stay, and come first.
    """
    if not (parts := list(graphs) if isinstance(graphs, Sequence) else [graphs]):
        return []
    if len({(tuple((key, x.size) for key, x in part._nodes.items())) for part in parts}) > 1:
        raise DGLError("compact_graphs: all graphs must have the same types and numbers of nodes")
    kept = {} if always_preserve is None else parts[0]._node_ids(always_preserve)
    ends = [part._ends_of(_all_edges(part)) for part in parts]
    nodes = {key: distinct(kept.get(key, NO_IDS), *(x[key] for x in ends)) for key in ends[0]}
    results = []
    for part in parts:
        copy = part._copy(ndata=copy_ndata, edata=copy_edata)
        results.append(result := copy._select(nodes, _all_edges(part), True))
        for relation, edges in copy._edges.items():  # A sampled graph's EID stays its parent's.
            result._edges[relation] = result._edges[relation]._replace(data=edges.data)
            edges.data.batch_sizes = np.array([edges.data.size])
    return results if isinstance(graphs, Sequence) else results[0]


def _all_edges(g: GraphCore) -> dict[Relation, NumpyArray]:
    return {relation: np.arange(edges.data.size) for relation, edges in g._edges.items()}


def _covering(nodes: NumpyArray, ends: NumpyArray, key: str) -> NumpyArray:
    if len(own := distinct(nodes)) < len(nodes):
        raise DGLError(f"to_block: the nodes of {key} must be distinct")
    if len(others := distinct(own, ends)[len(own) :]):
        raise DGLError(f"to_block: the nodes of {key} must include {others[0]}, which has an edge")
    return nodes
