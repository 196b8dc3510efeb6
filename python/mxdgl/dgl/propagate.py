"""Messages that pass through a graph frontier by frontier."""

from collections.abc import Iterable
from typing import Any

from mxdgl.dgl._graph.passing import MessagePassing
from mxdgl.dgl._messages import Apply, Message, Reduce
from mxdgl.dgl.traversal import bfs_nodes_generator, topological_nodes_generator


def prop_nodes(
    graph: MessagePassing,
    nodes_generator: Iterable[Any],
    message_func: Message,
    reduce_func: Reduce,
    apply_node_func: Apply | None = None,
) -> None:
    """`pull` on each frontier in turn."""
    graph.prop_nodes(nodes_generator, message_func, reduce_func, apply_node_func)


def prop_edges(
    graph: MessagePassing,
    edges_generator: Iterable[Any],
    message_func: Message,
    reduce_func: Reduce,
    apply_node_func: Apply | None = None,
) -> None:
    """`send_and_recv` on each frontier in turn."""
    graph.prop_edges(edges_generator, message_func, reduce_func, apply_node_func)


def prop_nodes_bfs(
    graph: MessagePassing,
    source: Any,
    message_func: Message,
    reduce_func: Reduce,
    reverse: bool = False,
    apply_node_func: Apply | None = None,
) -> None:
    """`pull` on the nodes at each distance from `source` in turn."""
    frontiers = bfs_nodes_generator(graph, source, reverse)
    graph.prop_nodes(frontiers, message_func, reduce_func, apply_node_func)


def prop_nodes_topo(
    graph: MessagePassing,
    message_func: Message,
    reduce_func: Reduce,
    reverse: bool = False,
    apply_node_func: Apply | None = None,
) -> None:
    """`pull` on each node once its sources have been updated."""
    frontiers = topological_nodes_generator(graph, reverse)
    graph.prop_nodes(frontiers, message_func, reduce_func, apply_node_func)
