"""Many graphs as one, with no edges between them."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any, Protocol, runtime_checkable

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, csr_parts, empty_csr, from_numpy, view_of
from mxdgl._mxnet.invoke import MAX_INPUTS, Operator
from mxdgl._mxnet.numpy_mode import follows_numpy_mode
from mxdgl.graph import host
from mxdgl.graph.core import Graph
from mxdgl.graph.metadata import batch_shapes_of
from mxnet.ndarray.sparse import CSRNDArray

_BATCH = Operator("_contrib_mxdgl_batch")
_TAKE_GRAPHS = Operator("_contrib_mxdgl_take_graphs")
_UNBATCH = Operator("_contrib_mxdgl_unbatch")
# MXNet has the attributes parsed again for each output, so a call's time is quadratic in its parts.
_PARTS_PER_CALL = 128


def batch(graphs: Iterable[CSRNDArray]) -> Graph:
    """Joins graphs into one with no edges between them, for node and edge data joined likewise.

    Each graph's node and edge ids follow on from the one before. `batch_num_nodes()` tells the
    graphs apart again, which is how the pooling layers do it.
    """
    graphs = list(graphs)
    joined, sizes = _join(graphs, "batch")
    shapes, inner = sizes[:, :2], list(map(batch_shapes_of, graphs))
    if any(parts is not None for parts in inner):
        pairs = zip(shapes, inner, strict=True)
        shapes = np.vstack([shape if parts is None else parts for shape, parts in pairs])
    return _as_batch(joined, shapes)


@follows_numpy_mode
def unbatch(graph: CSRNDArray, *, return_mapping: bool = False) -> Any:
    """The list of the graphs that `batch` joined. Any other graph is a batch of one.

    Each one's edges keep their order, and are numbered from 0. With `return_mapping`, a second list
    has the ids that they have in the batch.
    """
    shape, shapes = host.check_graph(graph, "unbatch"), batch_shapes_of(graph)
    bounds = np.cumsum(np.vstack([(0, 0), shape if shapes is None else shapes]), axis=0)
    on_host = host.move(graph, host.HOST)
    parts: list[Graph] = []
    eids: list[mx.nd.NDArray] = []
    for first in range(0, len(bounds) - 1, _PARTS_PER_CALL):
        rows, columns = bounds[first : first + _PARTS_PER_CALL + 1].T.tolist()
        attributes = {"rows": rows, "columns": columns, "return_mapping": bool(return_mapping)}
        results = host.run(_UNBATCH, "unbatch", {"graph": on_host}, attributes, graph.ctx)
        if return_mapping:
            offsets, ids, _ = csr_parts(results.pop())
            eids += [from_numpy(ids[a:b], graph.ctx) for a, b in itertools.pairwise(offsets)]
        parts += map(Graph, results)
    return (parts, eids) if return_mapping else parts


@runtime_checkable
class Packable(Protocol):
    """A sequence of graphs that can join them without building each."""

    def __len__(self) -> int: ...

    def pack(self) -> tuple[CSRNDArray, NumpyArray]:
        """All graphs as one, and each one's numbers of destinations, sources and edge ids."""


class PackedGraphs:
    """Graphs stored as one, so that a batch of any of them is one call."""

    def __init__(self, graphs: Iterable[CSRNDArray], caller: str) -> None:
        packed, self.sizes = (
            graphs.pack()
            if isinstance(graphs, Packable) and len(graphs)
            else _join(list(graphs), caller)
        )
        """Each graph's numbers of destinations, sources and edge ids."""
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
        return lambda: _as_batch(host.move(joined, self.ctx), shapes)


def _join(graphs: list[CSRNDArray], caller: str) -> tuple[CSRNDArray, NumpyArray]:
    """Returns the batch, and each graph's numbers of destinations, sources and edge ids."""
    if not graphs:
        raise ValueError(f"{caller}: graphs must not be empty")
    if len(graphs) > MAX_INPUTS:
        firsts = range(0, len(graphs), MAX_INPUTS)
        chunks, sizes = zip(
            *(_join(graphs[i : i + MAX_INPUTS], caller) for i in firsts), strict=True
        )
        return _join(list(chunks), caller)[0], np.concatenate(sizes)
    for graph in graphs:
        if not isinstance(graph, CSRNDArray):
            host.check_graph(graph, caller)
    inputs: dict[Any, mx.nd.NDArray] = dict(enumerate(graphs))
    joined, table = host.run(_BATCH, caller, inputs, {"num_graphs": len(graphs)})
    return joined, view_of(table)


def _as_batch(joined: CSRNDArray, shapes: NumpyArray) -> Graph:
    graph = Graph(joined)
    graph._batch_shapes = np.ascontiguousarray(shapes)
    return graph
