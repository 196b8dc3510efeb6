"""The structure of one relation."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import mxnet as mx
import numpy as np
import scipy.sparse
from mxdgl._mxnet.arrays import NumpyArray, view_of
from mxdgl.graph import Graph, edges_into, from_edges

T = TypeVar("T")


class Edges:
    """Edges that never change, numbered from 0, as two lists of ends or as a native graph.

    Either form is made from the other when it is first needed. So a loop of `add_edges` builds no
    graph, and a batch lists no edges.
    """

    def __init__(
        self, src: NumpyArray, dst: NumpyArray, num_src: int, num_dst: int, ctx: mx.Context
    ) -> None:
        self.ends, self.count = (src, dst), len(src)
        self.num_src, self.num_dst, self.ctx = int(num_src), int(num_dst), ctx

    @classmethod
    def of(cls, graph: Graph) -> "Edges":
        """`graph` holds each id from 0 once, and nobody writes to it."""
        edges = cls.__new__(cls)
        edges.graph, edges.count, edges.ctx = graph, graph.num_edges, graph.ctx
        edges.num_dst, edges.num_src = graph.shape
        return edges

    @cached_property
    def ends(self) -> tuple[NumpyArray, NumpyArray]:
        src, dst = self.graph.edges()
        return view_of(src), view_of(dst)

    @cached_property
    def graph(self) -> Graph:
        return from_edges(*self.ends, (self.num_src, self.num_dst), ctx=self.ctx)

    @cached_property
    def reversed(self) -> "Edges":
        return Edges(*self.ends[::-1], self.num_dst, self.num_src, self.ctx)

    @cached_property
    def in_degrees(self) -> NumpyArray:
        return np.bincount(self.ends[1], minlength=self.num_dst)

    def into(self, nodes: NumpyArray) -> NumpyArray:
        """The ids of the edges into each of `nodes` in turn."""
        return edges_into(self.graph, nodes, "in_edges")[1] if len(nodes) else nodes

    def take(
        self, eids: NumpyArray, sources: NumpyArray | None, destinations: NumpyArray | None
    ) -> "Edges":
        """The edges `eids`, between lists of nodes that include their ends. None is all nodes."""
        src, num_src = _renumber(self.ends[0][eids], sources, self.num_src)
        dst, num_dst = _renumber(self.ends[1][eids], destinations, self.num_dst)
        return Edges(src, dst, num_src, num_dst, self.ctx)

    def to_scipy(self) -> scipy.sparse.coo_matrix:
        """A row for each source, and an entry of 1 for each edge."""
        entries = np.ones(self.count, np.int64), self.ends
        return scipy.sparse.coo_matrix(entries, (self.num_src, self.num_dst), copy=True)

    def derive(self, key: Hashable, make: Callable[[], T]) -> T:
        """The result of `make`, which is called once."""
        kept: dict[Hashable, Any] = vars(self).setdefault("_derived", {})
        return kept[key] if key in kept else kept.setdefault(key, make())


def _renumber(ids: NumpyArray, nodes: NumpyArray | None, count: int) -> tuple[NumpyArray, int]:
    if nodes is None:
        return ids, count
    new_ids = np.empty(count, np.int64)
    new_ids[nodes] = np.arange(len(nodes))
    return new_ids[ids], len(nodes)
