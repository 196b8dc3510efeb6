"""The frontiers in which a graph's nodes or edges are visited."""

from typing import Any

from mxdgl.dgl._graph.core import GraphCore
from mxdgl.dgl._rows import distinct, read_ids
from mxdgl.dgl.base import DGLError, _as_dgl_errors
from mxdgl.graph import Graph, traversal
from mxnet.ndarray import NDArray


def bfs_nodes_generator(graph: GraphCore, source: Any, reverse: bool = False) -> list[NDArray]:
    """The nodes at each distance from `source`, which is one node or several."""
    starts = distinct(read_ids(source, "source", graph.num_nodes()))
    found = traversal.breadth_first(_rows(graph, reverse), starts)
    return [graph._tensor(starts), *(graph._tensor(nodes) for nodes, _ in found)]


def bfs_edges_generator(graph: GraphCore, source: Any, reverse: bool = False) -> list[NDArray]:
    """The ids of the edges by which each frontier is first reached."""
    starts = distinct(read_ids(source, "source", graph.num_nodes()))
    return [graph._tensor(x) for _, x in traversal.breadth_first(_rows(graph, reverse), starts)]


def topological_nodes_generator(graph: GraphCore, reverse: bool = False) -> list[NDArray]:
    """Frontiers in which each node comes after all its sources. A cycle is an error."""
    with _as_dgl_errors():
        return list(map(graph._tensor, traversal.topological(_rows(graph, reverse))))


def _rows(graph: GraphCore, reverse: bool) -> Graph:
    """The graph whose row for a node lists the nodes that are visited from it."""
    if not graph.is_homogeneous:
        raise DGLError("a traversal needs a graph of one type; see to_homogeneous")
    edges = graph._structure()
    return (edges if reverse else edges.reversed).graph
