"""The frontiers in which a graph's nodes or edges are visited."""

from typing import Any

from mxdgl.dgl._graph.core import GraphCore
from mxdgl.dgl._ids import distinct, read_ids
from mxdgl.dgl.base import _as_dgl_errors
from mxdgl.graph import Graph, traversal
from mxnet.ndarray import NDArray


def bfs_nodes_generator(graph: GraphCore, source: Any, reverse: bool = False) -> list[NDArray]:
    """The nodes at each distance from `source`, which is one node or several."""
    starts = distinct(read_ids(source, "source", graph.num_nodes()))
    found = traversal.breadth_first(_adjacency(graph, reverse), starts)
    return [graph._tensor(starts), *(graph._tensor(nodes) for nodes, _ in found)]


def bfs_edges_generator(graph: GraphCore, source: Any, reverse: bool = False) -> list[NDArray]:
    """The ids of the edges by which each frontier is first reached."""
    starts = distinct(read_ids(source, "source", graph.num_nodes()))
    found = traversal.breadth_first(_adjacency(graph, reverse), starts)
    return [graph._tensor(eids) for _, eids in found]


def topological_nodes_generator(graph: GraphCore, reverse: bool = False) -> list[NDArray]:
    """Frontiers in which each node comes after all its sources. A cycle is an error."""
    with _as_dgl_errors():
        return list(map(graph._tensor, traversal.topological(_adjacency(graph, reverse))))


def _adjacency(graph: GraphCore, reverse: bool) -> Graph:
    """The graph whose row for a node lists the nodes that are visited from it."""
    edges = graph._only_relation("a traversal").structure
    return (edges if reverse else edges.reversed).graph
