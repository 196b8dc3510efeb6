"""The typed forms of the transforms that keep the nodes. Their mappings are dicts by relation."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from mxdgl._mxnet.arrays import from_numpy, view_of
from mxdgl._mxnet.numpy_mode import follows_numpy_mode
from mxdgl.graph import transform
from mxdgl.graph.convert import build
from mxdgl.graph.core import Graph, with_parts_of
from mxdgl.graph.edges import count_ids, find_edges, has_weights, list_edges
from mxdgl.graph.hetero import HeteroGraph, as_hetero_graph, with_relations
from mxdgl.graph.relations import DESTINATION, SOURCE, Relation, Schema, Typed, typed_form_of

Results: TypeAlias = dict[Relation, Any]
"""For the relations that change, the new graph, or with a mapping that and its `eids`."""


@typed_form_of(transform.add_self_loops)
@follows_numpy_mode
def add_self_loops(graph: Typed, *, return_mapping: bool = False) -> Any:
    typed = as_hetero_graph(graph, "add_self_loops")
    results = _within_types(transform.add_self_loops, typed, return_mapping)
    return _finish(typed, results, return_mapping)


@typed_form_of(transform.remove_self_loops)
@follows_numpy_mode
def remove_self_loops(graph: Typed, *, return_mapping: bool = False) -> Any:
    typed = as_hetero_graph(graph, "remove_self_loops")
    results = _within_types(transform.remove_self_loops, typed, return_mapping)
    return _finish(typed, results, return_mapping)


@typed_form_of(transform.remove_edges)
@follows_numpy_mode
def remove_edges(graph: Typed, eids: Mapping[Any, Any], *, return_mapping: bool = False) -> Any:
    typed = as_hetero_graph(graph, "remove_edges")
    results = {
        relation: transform.remove_edges(typed[relation], ids, return_mapping=return_mapping)
        for relation, ids in Schema(typed, "remove_edges").by_relation(eids, "eids").items()
    }
    return _finish(typed, results, return_mapping)


@typed_form_of(transform.add_reverse_edges)
@follows_numpy_mode
def add_reverse_edges(
    graph: Typed, *, exclude_self: bool = True, return_mapping: bool = False
) -> Any:
    caller = "add_reverse_edges"
    typed = as_hetero_graph(graph, caller)
    add = transform.add_reverse_edges
    results = _within_types(add, typed, return_mapping, exclude_self=exclude_self)
    for relation, reverse in _new_reverses(typed, caller).items():
        edges = typed[relation]
        results[reverse] = _reversed(edges, _own_ids(edges) if return_mapping else None)
    return _finish(typed, results, return_mapping)


@typed_form_of(transform.to_bidirected)
@follows_numpy_mode
def to_bidirected(graph: Typed, *, return_mapping: bool = False) -> Any:
    typed = as_hetero_graph(graph, "to_bidirected")
    results = _within_types(transform.to_bidirected, typed, return_mapping)
    for relation, reverse in _new_reverses(typed, "to_bidirected").items():
        simple, eids = _merge_parallel_edges(typed[relation])
        results[relation] = (simple, eids) if return_mapping else simple
        results[reverse] = _reversed(simple, eids if return_mapping else None)
    return _finish(typed, results, return_mapping)


def _within_types(
    function: Callable[..., Any], graph: HeteroGraph, has_mapping: bool, **options: bool
) -> Results:
    return {
        relation: function(edges, return_mapping=has_mapping, **options)
        for relation, edges in graph.items()
        if relation[SOURCE] == relation[DESTINATION]
    }


def _new_reverses(graph: HeteroGraph, caller: str) -> dict[Relation, Relation]:
    """The reverses of edges between two types need a relation of their own."""
    reverses = {(a, name, b): (b, f"rev_{name}", a) for a, name, b in graph if a != b}
    for relation, reverse in reverses.items():
        if reverse in graph:
            raise ValueError(f"{caller}: {relation} already has the reverse {reverse}")
    return reverses


def _reversed(graph: Graph, eids: Any) -> Any:
    """The reverse of `graph`, and its mapping if that of `graph` is given."""
    if eids is None:
        return graph.reverse()
    if has_weights(graph):  # Its edges are numbered in their new storage order.
        sources = view_of(list_edges(graph, "reverse")[0])
        eids = from_numpy(view_of(eids)[np.argsort(sources, kind="stable")], graph.ctx)
    return graph.reverse(), eids


def _merge_parallel_edges(graph: Graph) -> tuple[Graph, Any]:
    """As `to_bidirected` merges them: in sorted rows, with weights added up."""
    caller = "to_bidirected"
    src, dst, ids = map(view_of, list_edges(graph, caller, with_ids=True))
    _, first, groups = np.unique(dst * graph.num_src + src, return_index=True, return_inverse=True)
    weights = None
    if has_weights(graph):
        weights = np.bincount(groups, view_of(find_edges(graph, ids, caller)[2]), len(first))
        weights = weights.astype(graph.dtype)
    simple = build(src[first], dst[first], weights, graph.shape, graph.ctx, caller)
    return with_parts_of(graph, simple), from_numpy(ids[first], graph.ctx)


def _own_ids(graph: Graph) -> Any:
    return from_numpy(np.arange(count_ids(graph, "HeteroGraph")), graph.ctx)


def _finish(graph: HeteroGraph, results: Results, has_mapping: bool) -> Any:
    if not has_mapping:
        return with_relations(graph, {**graph, **results})
    unchanged = {
        key: (edges, _own_ids(edges)) for key, edges in graph.items() if key not in results
    }
    graphs, eids = ({key: x[i] for key, x in (unchanged | results).items()} for i in (0, 1))
    return with_relations(graph, graphs), {key: eids[key] for key in sorted(eids)}
