"""Sequences with an entry for each graph, which is cut from joined arrays when it is asked for."""

import copy
import operator
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.graph import Graph, from_edges

T = TypeVar("T")


class LazySequence(Sequence[T]):
    def __init__(self, counts: NumpyArray) -> None:
        self._bounds = np.concatenate([[0], counts.cumsum()])
        self._members = np.arange(len(counts))

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[T]:
        return map(self._make, self._members.tolist())

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self.take(index)
        return self._make(self._members[operator.index(index)])

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of length {len(self)}>"

    def take(self, ids: NumpyArray | slice) -> "LazySequence[T]":
        part = copy.copy(self)
        part._members = self._members[ids]
        return part

    def _make(self, member: int) -> T:
        raise NotImplementedError


class ArraySequence(LazySequence[NumpyArray]):
    """Each graph's rows of one array, as a view."""

    def __init__(self, rows: NumpyArray, counts: NumpyArray) -> None:
        super().__init__(counts)
        self._rows = rows

    def _make(self, member: int) -> NumpyArray:
        return self._rows[self._bounds[member] : self._bounds[member + 1]]


class GraphSequence(LazySequence[Graph]):
    """Graphs built on demand, because each one costs MXNet 0.4 ms and 6 KB."""

    def __init__(self, edges: NumpyArray, num_nodes: NumpyArray, num_edges: NumpyArray) -> None:
        """`edges` has a row for each edge, and its node ids restart in each graph."""
        super().__init__(num_edges)
        self._edges, self._num_nodes = edges, num_nodes

    def pack(self) -> tuple[Graph, NumpyArray]:
        """All graphs as one, and each one's numbers of destinations, sources and edges."""
        num_nodes, starts = self._num_nodes[self._members], self._bounds[self._members]
        num_edges = self._bounds[self._members + 1] - starts
        shifts = np.repeat(starts - (num_edges.cumsum() - num_edges), num_edges)
        edges = self._edges.take(np.arange(len(shifts)) + shifts, axis=0)
        edges += np.repeat(num_nodes.cumsum() - num_nodes, num_edges)[:, None]
        joined = from_edges(edges[:, 0], edges[:, 1], int(num_nodes.sum()))
        return joined, np.column_stack([num_nodes, num_nodes, num_edges])

    def _make(self, member: int) -> Graph:
        src, dst = self._edges[self._bounds[member] : self._bounds[member + 1]].T
        return from_edges(src, dst, int(self._num_nodes[member]))
