"""Graphs from other graphs."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from mxdgl.graph.core import Graph, graph_of
from mxdgl.graph.edges import Edges
from mxdgl.graph.ids import MAX_LENGTH
from mxnet.ndarray.sparse import CSRNDArray


def add_self_loops(graph: CSRNDArray) -> Graph:
    """Adds a loop at every node, whether or not it has one.

    Edges keep their ids, and the loops take the next ones in node order. In a graph of weights,
    each loop weighs 1 and ends its row.
    """
    edges = Edges.of(graph, "add_self_loops")
    edges.require_square("add_self_loops")
    nodes = np.arange(edges.num_dst)
    values = np.ones(len(nodes), edges.values.dtype) if edges.has_weights else nodes + edges.num_ids
    src, dst = np.concatenate([edges.src, nodes]), np.concatenate([edges.dst, nodes])
    return graph_of(replace(edges, src=src, dst=dst, values=np.concatenate([edges.values, values])))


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
    return graph_of(replace(edges, src=src, dst=dst, values=values))


def batch(graphs: Iterable[CSRNDArray]) -> Graph:
    """Joins graphs into one with no edges between them, for node and edge data joined likewise.

    Each graph's node and edge ids follow on from the one before. `batch_num_nodes()` tells the
    graphs apart again, which is how the pooling layers do it.
    """
    parts = [Edges.of(graph, "batch") for graph in graphs]
    if not parts:
        raise ValueError("batch: graphs must not be empty")
    if len({part.has_weights for part in parts}) > 1:
        raise ValueError("batch: graphs must all hold edge ids or all hold weights, got both")
    sizes = np.array([(part.num_dst, part.num_src, part.num_ids) for part in parts])
    num_dst, num_src, _ = sizes.sum(axis=0).tolist()
    if max(num_dst, num_src) > MAX_LENGTH:
        raise ValueError(f"batch: at most {MAX_LENGTH} nodes fit, got {max(num_dst, num_src)}")
    shifts = np.repeat(sizes.cumsum(axis=0) - sizes, [len(part.src) for part in parts], axis=0)
    values = np.concatenate([part.values for part in parts])
    shapes = [
        [(part.num_dst, part.num_src)] if part.batch_shapes is None else part.batch_shapes
        for part in parts
    ]
    joined = Edges(
        src=np.concatenate([part.src for part in parts]) + shifts[:, 1],
        dst=np.concatenate([part.dst for part in parts]) + shifts[:, 0],
        values=values if parts[0].has_weights else values + shifts[:, 2],
        num_src=num_src,
        num_dst=num_dst,
        ctx=parts[0].ctx,
        batch_shapes=np.concatenate(shapes),
    )
    return graph_of(joined)
