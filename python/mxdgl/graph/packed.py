"""A data set of graphs stored as one, so that a batch of any of them is one call."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, runtime_checkable

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, empty_csr, from_numpy
from mxdgl._mxnet.invoke import Operator
from mxdgl.graph import host
from mxdgl.graph.batching import as_batch, join, of_one_schema
from mxdgl.graph.core import Graph
from mxdgl.graph.hetero import HeteroGraph, assemble
from mxdgl.graph.relations import Typed
from mxnet.ndarray.sparse import CSRNDArray

_TAKE_GRAPHS = Operator("_contrib_mxdgl_take_graphs")


@runtime_checkable
class Packable(Protocol):
    """A sequence of graphs that can join them without building each."""

    def __len__(self) -> int: ...

    def pack(self) -> tuple[CSRNDArray, NumpyArray]:
        """All graphs as one, and each one's numbers of destinations, sources and edge ids."""


class PackedGraphs:
    def __init__(self, graphs: Iterable[CSRNDArray], caller: str) -> None:
        packed, self.sizes = (
            graphs.pack()
            if isinstance(graphs, Packable) and len(graphs)
            else join(list(graphs), caller)
        )
        """Each graph's numbers of destinations, sources and edge ids."""
        self.num_dst, self.num_src, self.num_edge_ids = self.sizes.T
        self.ctx, self._packed = packed.ctx, host.move(packed, host.HOST)
        self._starts = from_numpy(np.vstack([(0, 0, 0), self.sizes.cumsum(0)]).ravel(), host.HOST)

    def take(self, members: NumpyArray) -> Callable[[], Graph]:
        """Queues the gather, and returns a function that waits for its batch."""
        shapes = self.sizes[members, :2]
        inputs = {
            "packed": self._packed,
            "like": empty_csr(shapes.sum(axis=0).tolist()),
            "starts": self._starts,
            "members": from_numpy(members, host.HOST),
        }
        with mx.autograd.pause():
            joined = _TAKE_GRAPHS(inputs, {})
        return lambda: as_batch(host.move(joined, self.ctx), shapes)


class PackedTypedGraphs:
    """`PackedGraphs` for each relation. Its numbers of nodes and of edge ids are dicts."""

    def __init__(self, graphs: Sequence[Typed], caller: str) -> None:
        parts = of_one_schema(graphs, caller)
        self._relations = {key: PackedGraphs([x[key] for x in parts], caller) for key in parts[0]}
        self.sizes = np.hstack([packed.sizes for packed in self._relations.values()])
        self.num_edge_ids = {key: packed.num_edge_ids for key, packed in self._relations.items()}
        self.num_dst = self.num_src = {
            name: np.array([x.num_nodes(name) for x in parts]) for name in parts[0].ntypes
        }
        self.ctx = parts[0].ctx

    def take(self, members: NumpyArray) -> Callable[[], HeteroGraph]:
        queued = {key: packed.take(members) for key, packed in self._relations.items()}
        sizes = {name: counts[members] for name, counts in self.num_dst.items()}
        return lambda: assemble({key: finish() for key, finish in queued.items()}, sizes)
