"""The typed forms of the transforms that renumber nodes, and `to_homogeneous`.

Nodes are given and returned as dicts by type, and edges as dicts by relation.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, from_numpy, view_of
from mxdgl._mxnet.numpy_mode import follows_numpy_mode
from mxdgl.graph import subgraphs
from mxdgl.graph.convert import build
from mxdgl.graph.core import Graph
from mxdgl.graph.edges import find_edges, has_weights, list_edges
from mxdgl.graph.hetero import HeteroGraph, as_hetero_graph, assemble, with_relations
from mxdgl.graph.ids import MAX_LENGTH, Ids, as_ids, warn_if_mask
from mxdgl.graph.relations import DESTINATION, SOURCE, Relation, Schema, Typed, typed_form_of

Nodes = dict[str, NumpyArray]
_NONE = np.empty(0, np.int64)


@follows_numpy_mode
def to_homogeneous(graph: Typed, *, return_mapping: bool = False) -> Any:
    """One `Graph` of all the nodes and edges, type after type and relation after relation.

    So node data is joined by concatenation, in the order of `graph.ntypes`. If any relation has
    weights, the result has, and the other edges weigh 1.

    With `return_mapping`, it also returns `(ntype, nid)` and `(etype, eid)`: for each new node and
    edge, the number of its type or relation, and its id there.
    """
    caller = "to_homogeneous"
    if not isinstance(graph, Mapping):
        raise TypeError(f"{caller}: the graph must be a HeteroGraph, got {type(graph).__name__}")
    typed = as_hetero_graph(graph, caller)
    if (size := typed.num_nodes()) > MAX_LENGTH:
        raise ValueError(f"{caller}: a graph must have at most {MAX_LENGTH} nodes, got {size}")
    counts = [typed.num_nodes(name) for name in typed.ntypes]
    firsts = dict(zip(typed.ntypes, np.cumsum([0, *counts]), strict=False))
    edges = {key: [*map(view_of, list_edges(x, caller, with_ids=True))] for key, x in typed.items()}
    src = np.concatenate([x[0] + firsts[key[SOURCE]] for key, x in edges.items()])
    dst = np.concatenate([x[1] + firsts[key[DESTINATION]] for key, x in edges.items()])
    weights = _join_weights(typed, {key: x[2] for key, x in edges.items()})
    result = Graph(build(src, dst, weights, (size, size), typed.ctx, caller))
    if not return_mapping:
        return result
    order = slice(None) if weights is None else np.argsort(dst, kind="stable")
    nodes = _label([np.arange(count) for count in counts])
    eids = [array[order] for array in _label([x[2] for x in edges.values()])]
    return result, *(tuple(from_numpy(x, typed.ctx) for x in pair) for pair in (nodes, eids))


@typed_form_of(subgraphs.node_subgraph)
@follows_numpy_mode
def node_subgraph(graph: Typed, nodes: Mapping[str, Ids], *, return_mapping: bool = False) -> Any:
    typed = as_hetero_graph(graph, "node_subgraph")
    return _induce(typed, _read_nodes(typed, nodes, "node_subgraph"), return_mapping)


@typed_form_of(subgraphs.edge_subgraph)
@follows_numpy_mode
def edge_subgraph(
    graph: Typed,
    eids: Mapping[Any, Ids],
    *,
    relabel_nodes: bool = True,
    return_mapping: bool = False,
) -> Any:
    caller = "edge_subgraph"
    typed = as_hetero_graph(graph, caller)
    chosen = Schema(typed, caller).by_relation(eids, "eids")
    graphs, old_ids = {}, {}
    for key, edges in typed.items():
        graphs[key], _, old_ids[key] = subgraphs.edge_subgraph(
            edges, chosen.get(key, _NONE), relabel_nodes=False, return_mapping=True
        )
    is_kept = {name: np.full(typed.num_nodes(name), not relabel_nodes) for name in typed.ntypes}
    result = with_relations(typed, graphs)
    if relabel_nodes:
        ends = {key: [*map(view_of, edges.edges())] for key, edges in graphs.items()}
        for (a, _, b), (src, dst) in ends.items():
            is_kept[a][src] = is_kept[b][dst] = True
        result = _renumber(result, ends, is_kept)
    nodes = {name: from_numpy(np.flatnonzero(x), typed.ctx) for name, x in is_kept.items()}
    return (result, nodes, old_ids) if return_mapping else result


@typed_form_of(subgraphs.khop_in_subgraph)
@follows_numpy_mode
def khop_in_subgraph(
    graph: Typed, nodes: Mapping[str, Ids], k: int, *, return_mapping: bool = False
) -> tuple[Any, ...]:
    caller = "khop_in_subgraph"
    typed = as_hetero_graph(graph, caller)
    seeds = _read_nodes(typed, nodes, caller)
    found = frontier = {name: np.unique(ids) for name, ids in seeds.items()}
    for _ in range(subgraphs.check_hops(k)):
        before, found = found, dict(found)
        for (a, _, b), edges in typed.items():
            found[a] = subgraphs.add_sources(edges, frontier[b], found[a])
        frontier = {name: ids[len(before[name]) :] for name, ids in found.items()}
        if not any(map(len, frontier.values())):
            break
    found = {name: np.sort(ids) for name, ids in found.items()}
    result = _induce(typed, found, return_mapping)
    subgraph, *mappings = result if return_mapping else [result]
    places = {name: from_numpy(found[name].searchsorted(seeds[name]), typed.ctx) for name in nodes}
    return subgraph, places, *mappings


@typed_form_of(subgraphs.reorder_graph)
@follows_numpy_mode
def reorder_graph(
    graph: Typed, node_permute_algo: Any = "rcmk", *, return_mapping: bool = False
) -> Any:
    caller = "reorder_graph"
    typed = as_hetero_graph(graph, caller)
    if isinstance(node_permute_algo, str):
        joined, nodes, _ = to_homogeneous(typed, return_mapping=True)
        order = subgraphs.order_for_locality(joined, node_permute_algo)
        types, ids = (view_of(array)[order] for array in nodes)
        orders = {name: ids[types == i] for i, name in enumerate(typed.ntypes)}
    else:
        orders = _read_nodes(typed, node_permute_algo, caller)
        for name in typed.ntypes:
            if name not in node_permute_algo:
                orders[name] = np.arange(typed.num_nodes(name))
            elif len(orders[name]) != typed.num_nodes(name):
                raise ValueError(
                    f"{caller}: the order of {name!r} must list all {typed.num_nodes(name)} nodes, "
                    f"got {len(orders[name])}"
                )
    return _induce(typed, orders, return_mapping)


def _read_nodes(graph: HeteroGraph, nodes: Any, caller: str) -> Nodes:
    """The checked ids of every type, of which there are none for a type that is left out."""
    lists = dict.fromkeys(graph.ntypes, _NONE)
    for name, ids in Schema(graph, caller).by_type(nodes, "nodes").items():
        what, count = f"{caller}: the nodes of {name!r}", graph.num_nodes(name)
        warn_if_mask(ids, what, [count])
        lists[name] = as_ids(ids if np.ndim(ids) else [ids], what, count)
    return lists


def _induce(graph: HeteroGraph, nodes: Nodes, has_mapping: bool) -> Any:
    results = {
        (a, name, b): subgraphs.node_subgraph(
            edges, (nodes[a], nodes[b]), return_mapping=has_mapping
        )
        for (a, name, b), edges in graph.items()
    }
    counts = {name: len(ids) for name, ids in nodes.items()}
    if not has_mapping:
        return assemble(results, counts)
    graphs, eids = ({key: result[i] for key, result in results.items()} for i in (0, 2))
    return assemble(graphs, counts), {x: from_numpy(nodes[x], graph.ctx) for x in nodes}, eids


def _renumber(graph: HeteroGraph, ends: Mapping[Relation, list[NumpyArray]], is_kept: Nodes) -> Any:
    """Leaves out nodes that have no edges, and keeps the ids of the edges."""
    caller, graphs = "edge_subgraph", {}
    new_ids = {name: np.cumsum(mask) - 1 for name, mask in is_kept.items()}
    counts = {name: np.count_nonzero(mask) for name, mask in is_kept.items()}
    for (a, name, b), (src, dst) in ends.items():
        edges = graph[a, name, b]
        weights = _weights_of(edges, np.arange(len(src))) if has_weights(edges) else None
        built = build(
            new_ids[a][src], new_ids[b][dst], weights, (counts[b], counts[a]), graph.ctx, caller
        )
        graphs[a, name, b] = Graph(built)
    return assemble(graphs, counts)


def _weights_of(graph: Graph, eids: NumpyArray) -> NumpyArray:
    return view_of(find_edges(graph, eids, "HeteroGraph")[2])


def _join_weights(graph: HeteroGraph, eids: Mapping[Relation, NumpyArray]) -> NumpyArray | None:
    if not any(map(has_weights, graph.values())):
        return None
    parts = [
        _weights_of(edges, eids[key]) if has_weights(edges) else np.ones(len(eids[key]), np.float16)
        for key, edges in graph.items()
    ]
    return np.concatenate(parts)


def _label(lists: list[NumpyArray]) -> list[NumpyArray]:
    """For the concatenated `lists`, the number of each entry's list, and the entry."""
    return [np.repeat(np.arange(len(lists)), [*map(len, lists)]), np.concatenate(lists)]
