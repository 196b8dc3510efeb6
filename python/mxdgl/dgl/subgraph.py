"""Graphs of some of another's nodes, edges or types, with their features.

With several types, nodes are dicts by type and edges are dicts by relation. With `store_ids`, the
features `NID` and `EID` hold the ids in the parent.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from mxdgl import graph as native
from mxdgl._mxnet.arrays import NumpyArray, view_of
from mxdgl.dgl._graph.core import Device, EdgeType, G, GraphCore
from mxdgl.dgl._ids import NO_IDS, distinct, read_ids_or_mask
from mxdgl.dgl.base import DGLError, _as_dgl_errors
from mxdgl.graph import Relation

Nodes = dict[str, NumpyArray]


def node_subgraph(
    graph: G,
    nodes: Any,
    *,
    relabel_nodes: bool = True,
    store_ids: bool = True,
    output_device: Device = None,
) -> G:
    """The nodes, given as ids or as a mask, with the edges between them sorted by source."""
    chosen = dict.fromkeys(graph._nodes, NO_IDS) | {
        key: read_ids_or_mask(ids, "nodes", graph._nodes[key].size)
        for key, ids in graph._by_key(nodes).items()
    }
    return _induce(graph, chosen, relabel_nodes, store_ids).to(output_device)


def edge_subgraph(
    graph: G,
    edges: Any,
    *,
    relabel_nodes: bool = True,
    store_ids: bool = True,
    output_device: Device = None,
) -> G:
    """The edges, given as ids or as a mask. Their ends are numbered as they first appear."""
    eids = {
        relation: read_ids_or_mask(ids, "edges", graph.num_edges(relation))
        for relation, ids in graph._by_relation(edges).items()
    }
    return _of_edges(graph, eids, relabel_nodes, store_ids).to(output_device)


def in_subgraph(
    graph: G,
    nodes: Any,
    *,
    relabel_nodes: bool = False,
    store_ids: bool = True,
    output_device: Device = None,
) -> G:
    """The edges into `nodes`."""
    eids = _edges_at(graph, graph._node_ids(nodes), 1)
    return _of_edges(graph, eids, relabel_nodes, store_ids).to(output_device)


def out_subgraph(
    graph: G,
    nodes: Any,
    *,
    relabel_nodes: bool = False,
    store_ids: bool = True,
    output_device: Device = None,
) -> G:
    """The edges out of `nodes`."""
    eids = _edges_at(graph, graph._node_ids(nodes), 0)
    return _of_edges(graph, eids, relabel_nodes, store_ids).to(output_device)


def khop_in_subgraph(
    graph: G,
    nodes: Any,
    k: int,
    *,
    relabel_nodes: bool = True,
    store_ids: bool = True,
    output_device: Device = None,
) -> Any:
    """The subgraph of the nodes from which up to `k` edges lead to `nodes`, and their new ids."""
    return _k_hops(graph, nodes, k, False, relabel_nodes, store_ids, output_device)


def khop_out_subgraph(
    graph: G,
    nodes: Any,
    k: int,
    *,
    relabel_nodes: bool = True,
    store_ids: bool = True,
    output_device: Device = None,
) -> Any:
    """The subgraph of the nodes to which up to `k` edges lead from `nodes`, and their new ids."""
    return _k_hops(graph, nodes, k, True, relabel_nodes, store_ids, output_device)


def node_type_subgraph(graph: G, ntypes: Iterable[str], output_device: Device = None) -> G:
    """The types, with the relations between them. Features are shared with `graph`."""
    keys = list(map(graph._key, ntypes))
    relations = [x for x in graph._edges if {*graph._ends(x)} <= {*keys}]
    return _of_types(graph, keys, relations).to(output_device)


def edge_type_subgraph(graph: G, etypes: Iterable[EdgeType], output_device: Device = None) -> G:
    """The relations, with the types at their ends. Features are shared with `graph`."""
    relations = list(map(graph.to_canonical_etype, etypes))
    keys = {end for relation in relations for end in graph._ends(relation)}
    return _of_types(graph, [x for x in graph._nodes if x in keys], relations).to(output_device)


def _edges_at(graph: GraphCore, nodes: Nodes, end: int) -> dict[Relation, NumpyArray]:
    return {
        relation: (edges if end else edges.reversed).into(
            nodes.get(graph._ends(relation)[end], NO_IDS)
        )
        for relation, (edges, _) in graph._edges.items()
    }


def _of_edges(graph: G, eids: Mapping[Relation, NumpyArray], relabel: bool, store_ids: bool) -> G:
    eids = {relation: eids.get(relation, NO_IDS) for relation in graph._edges}
    ends = graph._ends_of(eids) if relabel else {}
    return graph._select({key: distinct(ids) for key, ids in ends.items()}, eids, store_ids)


def _induce(graph: G, nodes: Nodes, relabel: bool, store_ids: bool) -> G:
    eids = {}
    for relation, (edges, _) in graph._edges.items():
        src, dst = (nodes[key] for key in graph._ends(relation))
        with _as_dgl_errors():
            found = native.node_subgraph(edges.graph, (src, dst), return_mapping=True)[2]
        ordered = np.sort(view_of(found))
        sources = edges.take(ordered, src, dst).ends[0]
        eids[relation] = ordered[np.argsort(sources, kind="stable")]
    return graph._select(nodes if relabel else {}, eids, store_ids)


def _k_hops(
    graph: G, nodes: Any, k: int, is_out: bool, relabel: bool, store_ids: bool, device: Device
) -> Any:
    graphs = {
        key[::-1] if is_out else key: (edges.reversed if is_out else edges).graph
        for key, (edges, _) in graph._edges.items()
    }
    counts, seeds = {key: x.size for key, x in graph._nodes.items()}, graph._node_ids(nodes)
    typed = native.assemble(graphs, counts)
    _, places, found, _ = native.khop_in_subgraph(typed, seeds, k, return_mapping=True)
    chosen = {key: view_of(ids) for key, ids in found.items()}
    result = _induce(graph, chosen, relabel, store_ids).to(device)
    places = {key: result._tensor(view_of(ids)) for key, ids in places.items()}
    new_ids = places if isinstance(nodes, Mapping) else next(iter(places.values()))
    return (result, new_ids) if relabel else result


def _of_types(graph: G, keys: list[str], relations: list[Relation]) -> G:
    if not relations:
        raise DGLError(f"a subgraph must have a relation, but there is none between {keys}")
    nodes, edges = {x: graph._nodes[x] for x in keys}, {x: graph._edges[x] for x in relations}
    return graph._assemble(nodes, edges, graph.idtype, graph.is_block)
