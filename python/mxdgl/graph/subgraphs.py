"""Graphs of some of another's nodes.

With `return_mapping`, each function also returns `nodes` and `eids`, the old id of each new node
and edge. So `node_data[nodes]` and `edge_data[eids]` are the new graph's data. Of a graph that is
not square, `nodes` is the pair (sources, destinations). Of a `HeteroGraph`, nodes are dicts by type
and edges are dicts by relation.
"""

import operator
from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, columns_of, from_numpy, view_of
from mxdgl._mxnet.dlpack import count_entries
from mxdgl._mxnet.invoke import Operator
from mxdgl._mxnet.numpy_mode import follows_numpy_mode
from mxdgl.graph import host
from mxdgl.graph.convert import build
from mxdgl.graph.core import Graph, with_parts_of
from mxdgl.graph.edges import find_edges, has_weights, rows_of
from mxdgl.graph.ids import Ids, as_ids, as_input, warn_if_mask
from mxdgl.graph.relations import has_typed_form
from mxdgl.graph.transform import select, to_bidirected
from mxnet.ndarray.sparse import CSRNDArray
from scipy.sparse.csgraph import reverse_cuthill_mckee

_COLLECT_SOURCES = Operator("_contrib_mxdgl_collect_sources")


@has_typed_form
@follows_numpy_mode
def node_subgraph(
    graph: CSRNDArray, nodes: Ids | tuple[Ids, Ids], *, return_mapping: bool = False
) -> Any:
    """The distinct `nodes` in the order given, with all the edges between them.

    Edges keep their weights, and are numbered in storage order. A graph that is not square takes
    the pair (sources, destinations).
    """
    return _induce(graph, nodes, "node_subgraph", return_mapping)


@has_typed_form
@follows_numpy_mode
def edge_subgraph(
    graph: CSRNDArray, eids: Ids, *, relabel_nodes: bool = True, return_mapping: bool = False
) -> Any:
    """The edges with these ids, of which the i-th gets the id i, and the nodes that they touch.

    The nodes keep their order. Without `relabel_nodes`, all of them stay. In a graph of weights,
    edges are numbered in storage order as always, which the mapping follows.
    """
    caller = "edge_subgraph"
    num_dst, num_src = host.check_graph(graph, caller)
    warn_if_mask(eids, f"{caller}: eids", [count_entries(graph)])
    eids = as_ids(eids, f"{caller}: eids")
    src, dst, values = map(view_of, find_edges(graph, eids, caller))

    has_src = np.full(num_src, not relabel_nodes)
    has_dst = has_src if num_dst == num_src else np.full(num_dst, not relabel_nodes)
    if relabel_nodes:
        has_src[src] = has_dst[dst] = True
        src, dst = (np.cumsum(has_src) - 1)[src], (np.cumsum(has_dst) - 1)[dst]
    shape = np.count_nonzero(has_dst), np.count_nonzero(has_src)
    built = build(src, dst, values if has_weights(graph) else None, shape, graph.ctx, caller)
    result = Graph(built) if relabel_nodes else with_parts_of(graph, built)
    if not return_mapping:
        return result
    if has_weights(graph):
        eids = eids[np.argsort(dst, kind="stable")]
    nodes = [from_numpy(np.flatnonzero(has), graph.ctx) for has in (has_src, has_dst)]
    return result, nodes[0] if num_dst == num_src else tuple(nodes), from_numpy(eids, graph.ctx)


@has_typed_form
@follows_numpy_mode
def khop_in_subgraph(
    graph: CSRNDArray, nodes: Ids, k: int, *, return_mapping: bool = False
) -> tuple[Any, ...]:
    """The subgraph of the nodes from which up to `k` edges lead to `nodes`, in their old order.

    As in DGL, it is returned together with the new ids of `nodes`.
    """
    caller = "khop_in_subgraph"
    size, _ = host.check_graph(graph, caller, is_square=True)
    warn_if_mask(nodes, f"{caller}: nodes", [size])
    seeds = as_ids(nodes if np.ndim(nodes) else [nodes], f"{caller}: nodes", size)
    found, done = np.unique(seeds), 0
    for _ in range(check_hops(k)):
        if done == len(found):
            break
        found, done = add_sources(graph, found[done:], found), len(found)
    found = np.sort(found)
    result = _induce(graph, found, caller, return_mapping)
    subgraph, *mappings = result if return_mapping else [result]
    return subgraph, from_numpy(found.searchsorted(seeds), graph.ctx), *mappings


@has_typed_form
@follows_numpy_mode
def reorder_graph(
    graph: CSRNDArray, node_permute_algo: str | Ids = "rcmk", *, return_mapping: bool = False
) -> Any:
    """The same graph, numbered so that the rows which an operator reads together lie together.

    'rcmk' is the reverse Cuthill-McKee order, which suits meshes and communities. 'degree' puts the
    sources of the most edges first, which suits hubs. An array lists the old ids in the new order.
    Edges are numbered in storage order.
    """
    caller = "reorder_graph"
    size, _ = host.check_graph(graph, caller, is_square=True)
    if isinstance(node_permute_algo, str):
        order = order_for_locality(Graph(graph), node_permute_algo)
    elif len(order := as_ids(node_permute_algo, f"{caller}: the order")) != size:
        raise ValueError(f"{caller}: the order must list all {size} nodes, got {len(order)}")
    return _induce(graph, order, caller, return_mapping)


def check_hops(k: int) -> int:
    if operator.index(k) < 0:
        raise ValueError(f"khop_in_subgraph: k must not be negative, got {k}")
    return k


def add_sources(graph: CSRNDArray, nodes: NumpyArray, found: NumpyArray) -> NumpyArray:
    """`found`, followed by the other sources of the edges into `nodes`."""
    caller = "khop_in_subgraph"
    inputs = {"dst_nodes": from_numpy(found, graph.ctx), "graph0": rows_of(graph, nodes, caller)}
    (sources,) = host.run(_COLLECT_SOURCES, caller, inputs, {"num_graphs": 1})
    return view_of(columns_of(sources))


def order_for_locality(graph: Graph, algorithm: str) -> NumpyArray:
    if algorithm not in ("rcmk", "degree"):
        raise ValueError(
            f"reorder_graph: node_permute_algo must be 'rcmk', 'degree' or an order of the nodes, "
            f"got {algorithm!r}"
        )
    if algorithm == "degree" or not graph.num_edges:
        return np.argsort(-view_of(graph.out_degrees()), kind="stable")
    return reverse_cuthill_mckee(to_bidirected(graph).asscipy(), symmetric_mode=True)


def _induce(graph: CSRNDArray, nodes: Any, caller: str, return_mapping: bool) -> Any:
    num_dst, num_src = host.check_graph(graph, caller)
    is_pair = isinstance(nodes, tuple) and len(nodes) == 2 and np.ndim(nodes[0]) > 0
    if not is_pair and num_dst != num_src:
        raise ValueError(
            f"{caller}: a graph of shape {(num_dst, num_src)} has two kinds of node, "
            "so nodes must be the pair (sources, destinations)"
        )
    given = {"dst_nodes": nodes[1], "src_nodes": nodes[0]} if is_pair else {"nodes": nodes}
    lists = {name: as_input(ids, f"{caller}: {name}") for name, ids in given.items()}
    result, *eids = select(graph, caller, lists, {"node_lists": len(lists)}, return_mapping)
    if not return_mapping:
        return Graph(result)
    copies = [from_numpy(as_ids(ids, caller), graph.ctx) for ids in reversed(given.values())]
    return Graph(result), tuple(copies) if is_pair else copies[0], *eids
