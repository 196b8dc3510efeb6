"""Graphs with the same nodes as another, and other edges.

With `return_mapping`, each function also returns `eids`, the old id of each new edge. So
`edge_data[eids]` is the new graph's edge data. Of a `HeteroGraph`, edge ids are dicts by relation.
"""

from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import (
    columns_of,
    csr_parts,
    from_numpy,
    ids_of,
    make_csr,
    shape_of,
    view_of,
)
from mxdgl._mxnet.dlpack import count_entries
from mxdgl._mxnet.invoke import Operator
from mxdgl._mxnet.numpy_mode import follows_numpy_mode
from mxdgl.graph import host
from mxdgl.graph.batching import batch  # noqa: F401  (released under this module too)
from mxdgl.graph.convert import build
from mxdgl.graph.core import Graph, with_parts_of
from mxdgl.graph.edges import count_ids, has_weights
from mxdgl.graph.ids import Ids, as_input, warn_if_mask
from mxdgl.graph.relations import has_typed_form
from mxnet.ndarray.sparse import CSRNDArray

_ADD_EDGES = Operator("_contrib_mxdgl_add_edges")
_SELECT_EDGES = Operator("_contrib_mxdgl_select_edges")
_TO_BIDIRECTED = Operator("_contrib_mxdgl_to_bidirected")


@has_typed_form
@follows_numpy_mode
def add_self_loops(graph: CSRNDArray, *, return_mapping: bool = False) -> Any:
    """Adds a loop at every node, whether or not it has one.

    Edges keep their ids, and the loops take the next ones in node order. In a graph of weights,
    each loop weighs 1 and ends its row. The mapping indexes the old edge data followed by a row for
    each loop.
    """
    caller = "add_self_loops"
    shape = host.check_graph(graph, caller, is_square=True)
    nodes = np.arange(shape[0], dtype=np.int32)
    ones = np.ones(len(nodes), graph.dtype) if has_weights(graph) else None
    result = _add_edges(graph, build(nodes, nodes, ones, shape, graph.ctx, caller), caller)
    if not return_mapping:
        return result
    if has_weights(graph):
        return result, ids_of(add_self_loops(_numbered(graph)))
    return result, from_numpy(np.arange(count_ids(result, caller)), graph.ctx)


@has_typed_form
@follows_numpy_mode
def add_reverse_edges(
    graph: CSRNDArray, *, exclude_self: bool = True, return_mapping: bool = False
) -> Any:
    """Adds the reverse of each edge, with its weight, whether or not the graph has one.

    Edges keep their ids, and their reverses take the next ones in the same order. As in DGL, a loop
    gets no reverse unless `exclude_self` is false.
    """
    caller = "add_reverse_edges"
    host.check_graph(graph, caller, is_square=True)
    reverses, *old_ids = select(graph, caller, {}, {"remove_loops": exclude_self}, return_mapping)
    reverses = Graph(reverses).reverse()
    result = _add_edges(graph, reverses, caller)
    if not return_mapping:
        return result
    eids = np.concatenate([np.arange(count_ids(graph, caller)), view_of(old_ids[0])])
    if has_weights(graph):
        numbered = add_reverse_edges(_numbered(graph), exclude_self=exclude_self)
        eids = eids[view_of(ids_of(numbered))]
    return result, from_numpy(eids, graph.ctx)


@has_typed_form
@follows_numpy_mode
def remove_self_loops(graph: CSRNDArray, *, return_mapping: bool = False) -> Any:
    """Leaves out every loop. The other edges keep their order, and are numbered from 0."""
    caller = "remove_self_loops"
    host.check_graph(graph, caller, is_square=True)
    return _finish(graph, select(graph, caller, {}, {"remove_loops": True}, return_mapping))


@has_typed_form
@follows_numpy_mode
def remove_edges(graph: CSRNDArray, eids: Ids, *, return_mapping: bool = False) -> Any:
    """Leaves out the edges with these ids. The others keep their order, and are numbered from 0."""
    caller = "remove_edges"
    host.check_graph(graph, caller)
    warn_if_mask(eids, f"{caller}: eids", [count_entries(graph)])
    removed = {"eids": as_input(eids, f"{caller}: eids")}
    return _finish(graph, select(graph, caller, removed, {"eids": True}, return_mapping))


@has_typed_form
@follows_numpy_mode
def to_bidirected(graph: CSRNDArray, *, return_mapping: bool = False) -> Any:
    """The graph with exactly one edge each way wherever `graph` has any, in sorted rows.

    Edges are numbered anew in storage order. In a graph of weights, parallel edges add up, and an
    edge that was missing takes the weight of its reverse. Likewise, the mapping names the first of
    parallel edges, and for an edge that was missing its reverse.
    """
    host.check_graph(graph, "to_bidirected", is_square=True)
    attributes = {"return_mapping": bool(return_mapping)}
    result, *lists = host.run(_TO_BIDIRECTED, "to_bidirected", {"graph": graph}, attributes)
    return _finish(graph, [result, *map(columns_of, lists)])


def select(
    graph: CSRNDArray,
    caller: str,
    lists: dict[str, Any],
    options: dict[str, Any],
    has_mapping: bool,
) -> list[Any]:
    """The result of the operator `select_edges`, and perhaps its mapping."""
    attributes = options | {"return_mapping": bool(has_mapping)}
    result, *mappings = host.run(_SELECT_EDGES, caller, {"graph": graph} | lists, attributes)
    return [result, *map(columns_of, mappings)]


def _add_edges(graph: CSRNDArray, added: CSRNDArray, caller: str) -> Graph:
    return with_parts_of(graph, *host.run(_ADD_EDGES, caller, {"graph": graph, "added": added}))


def _finish(graph: CSRNDArray, results: list[Any]) -> Any:
    result = with_parts_of(graph, results[0])
    return (result, *results[1:]) if results[1:] else result


def _numbered(graph: CSRNDArray) -> CSRNDArray:
    """A graph of weights, holding its ids instead. A transform of it shows where each edge goes."""
    indptr, indices, _ = csr_parts(graph)
    return make_csr(indptr, indices, np.arange(len(indices)), shape_of(graph), graph.ctx)
