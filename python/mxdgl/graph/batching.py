"""Many graphs as one, with no edges between them."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, csr_parts, from_numpy, view_of
from mxdgl._mxnet.invoke import MAX_INPUTS, Operator
from mxdgl._mxnet.numpy_mode import follows_numpy_mode
from mxdgl.graph import host
from mxdgl.graph.core import Graph
from mxdgl.graph.hetero import HeteroGraph, as_hetero_graph, assemble, batch_sizes_of
from mxdgl.graph.metadata import batch_shapes_of
from mxdgl.graph.relations import Graphs, Typed
from mxnet.ndarray.sparse import CSRNDArray

_BATCH = Operator("_contrib_mxdgl_batch")
_UNBATCH = Operator("_contrib_mxdgl_unbatch")
# MXNet has the attributes parsed again for each output, so a call's time is quadratic in its parts.
_PARTS_PER_CALL = 128


def batch(graphs: Iterable[Graphs]) -> Any:
    """Joins graphs into one with no edges between them, for node and edge data joined likewise.

    Each graph's node and edge ids follow on from the one before. `batch_num_nodes()` tells the
    graphs apart again, which is how the pooling layers do it. Typed graphs give a
    `HeteroGraph`, which joins each type and each relation in that way.
    """
    graphs = list(graphs)
    if graphs and isinstance(graphs[0], Mapping):
        return _batch_typed(graphs)
    joined, sizes = join(graphs, "batch")
    shapes, inner = sizes[:, :2], list(map(batch_shapes_of, graphs))
    if any(parts is not None for parts in inner):
        pairs = zip(shapes, inner, strict=True)
        shapes = np.vstack([shape if parts is None else parts for shape, parts in pairs])
    return as_batch(joined, shapes)


@follows_numpy_mode
def unbatch(graph: Graphs, *, return_mapping: bool = False) -> Any:
    """The list of the graphs that `batch` joined. Any other graph is a batch of one.

    Each one's edges keep their order, and are numbered from 0. With `return_mapping`, a second list
    has the ids that they have in the batch.
    """
    if isinstance(graph, Mapping):
        return _unbatch_typed(as_hetero_graph(graph, "unbatch"), return_mapping)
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


def of_one_schema(graphs: Sequence[Typed], caller: str) -> list[HeteroGraph]:
    if not all(isinstance(graph, Mapping) for graph in graphs):
        raise TypeError(f"{caller}: if one graph is typed, all must be")
    parts = [as_hetero_graph(graph, caller) for graph in graphs]
    for i, part in enumerate(parts):
        if (part.ntypes, list(part)) != (parts[0].ntypes, list(parts[0])):
            raise ValueError(
                f"{caller}: all graphs must have the same types and relations, even without edges, "
                f"but graph 0 is {parts[0]} and graph {i} is {part}"
            )
    return parts


def join(graphs: list[CSRNDArray], caller: str) -> tuple[CSRNDArray, NumpyArray]:
    """Returns the batch, and each graph's numbers of destinations, sources and edge ids."""
    if not graphs:
        raise ValueError(f"{caller}: graphs must not be empty")
    if len(graphs) > MAX_INPUTS:
        firsts = range(0, len(graphs), MAX_INPUTS)
        chunks, sizes = zip(
            *(join(graphs[i : i + MAX_INPUTS], caller) for i in firsts), strict=True
        )
        return join(list(chunks), caller)[0], np.concatenate(sizes)
    for graph in graphs:
        if not isinstance(graph, CSRNDArray):
            host.check_graph(graph, caller)
    inputs: dict[Any, mx.nd.NDArray] = dict(enumerate(graphs))
    joined, table = host.run(_BATCH, caller, inputs, {"num_graphs": len(graphs)})
    return joined, view_of(table)


def as_batch(joined: CSRNDArray, shapes: NumpyArray) -> Graph:
    graph = Graph(joined)
    graph._batch_shapes = np.ascontiguousarray(shapes)
    return graph


def _batch_typed(graphs: list[Typed]) -> HeteroGraph:
    parts = of_one_schema(graphs, "batch")
    joined = {key: batch(part[key] for part in parts) for key in parts[0]}
    sizes = list(map(batch_sizes_of, parts))
    return assemble(joined, {name: np.concatenate([x[name] for x in sizes]) for name in sizes[0]})


def _unbatch_typed(graph: HeteroGraph, has_mapping: bool) -> Any:
    def entries(columns: Mapping[Any, Any]) -> list[dict[Any, Any]]:
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    results = {key: unbatch(edges, return_mapping=has_mapping) for key, edges in graph.items()}
    graphs = {key: result[0] if has_mapping else result for key, result in results.items()}
    parts = list(map(assemble, entries(graphs), entries(batch_sizes_of(graph))))
    return (parts, entries({key: x[1] for key, x in results.items()})) if has_mapping else parts
