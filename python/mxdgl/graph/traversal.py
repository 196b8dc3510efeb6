"""Visits a graph's nodes frontier by frontier, from each destination to its sources.

To follow edges forwards, pass `graph.reverse()`.
"""

from collections.abc import Iterator

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.graph.core import Graph
from mxdgl.graph.edges import edges_into
from mxdgl.graph.ids import first_places


def breadth_first(graph: Graph, starts: NumpyArray) -> Iterator[tuple[NumpyArray, NumpyArray]]:
    """Each frontier after `starts`, with the id of the edge that first reached each node in it."""
    is_visited = np.zeros(graph.num_dst, bool)
    frontier = starts
    while len(frontier):
        is_visited[frontier] = True
        reached, eids = edges_into(graph, frontier, "breadth_first")
        first = first_places(reached)
        first = first[~is_visited[reached[first]]]
        if len(frontier := reached[first]):
            yield frontier, eids[first]


def topological(graph: Graph) -> Iterator[NumpyArray]:
    """Kahn's algorithm. A node comes after every destination of which it is a source."""
    waiting = graph.out_degrees().asnumpy()
    frontier = np.flatnonzero(waiting == 0)
    while len(frontier):
        yield frontier
        reached, _ = edges_into(graph, frontier, "topological")
        np.subtract.at(waiting, reached, 1)
        # A node is ready at the last of its edges, so the search runs from the end.
        ready = reached[waiting[reached] == 0][::-1]
        frontier = ready[first_places(ready)][::-1]
    if waiting.any():
        raise ValueError("the graph has a cycle, and so no topological order")
