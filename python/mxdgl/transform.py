"""Graphs from other graphs."""

from dataclasses import replace

import numpy as np
from mxdgl._edges import Edges
from mxdgl.graph import Graph
from mxnet.ndarray.sparse import CSRNDArray


def add_self_loops(graph: CSRNDArray) -> Graph:
    """Adds a loop at every node, whether or not it has one.

    Edges keep their ids, and the loops take the next ones in node order. In a graph of weights,
    each loop weighs 1 and ends its row.
    """
    edges = Edges.of(graph, "add_self_loops")
    edges.require_square("add_self_loops")
    nodes = np.arange(edges.num_dst)
    if edges.has_weights:
        values = np.ones(len(nodes), edges.values.dtype)
    else:
        values = nodes + (int(edges.values.max()) + 1 if len(edges.values) else 0)
    with_loops = replace(
        edges,
        src=np.concatenate([edges.src, nodes]),
        dst=np.concatenate([edges.dst, nodes]),
        values=np.concatenate([edges.values, values]),
    )
    return Graph(with_loops.to_csr())


def to_bidirected(graph: CSRNDArray) -> Graph:
    """The graph with exactly one edge each way wherever `graph` has any, in sorted rows.

    Edges are numbered anew in storage order. In a graph of weights, parallel edges add up, and an
    edge that was missing takes the weight of its reverse.
    """
    edges = Edges.of(graph, "to_bidirected")
    edges.require_square("to_bidirected")
    size = edges.num_dst
    forward, backward = edges.dst * size + edges.src, edges.src * size + edges.dst
    pairs = np.unique(np.concatenate([forward, backward]))
    values = np.arange(len(pairs))
    if edges.has_weights:
        given, mirrored = np.searchsorted(pairs, forward), np.searchsorted(pairs, backward)
        weights = np.bincount(mirrored, edges.values, len(pairs))
        weights[given] = np.bincount(given, edges.values, len(pairs))[given]
        values = weights.astype(edges.values.dtype)
    dst, src = np.divmod(pairs, max(size, 1))
    return Graph(replace(edges, src=src, dst=dst, values=values).to_csr())
