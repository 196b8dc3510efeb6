"""Treats a single graph as one relation on one node type, so each sampler is written once."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Generic, TypeVar

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, from_numpy, shape_of, view_of
from mxdgl._mxnet.dlpack import count_entries
from mxdgl._mxnet.invoke import Operator
from mxdgl.graph import (
    DESTINATION,
    SOURCE,
    Graph,
    Graphs,
    HeteroGraph,
    Relation,
    Schema,
    as_ids,
    check_edge_data,
    count_ids,
    derive,
    warn_if_mask,
    with_relations,
)
from mxnet.ndarray.sparse import CSRNDArray

_REVERSE = Operator("_contrib_mxdgl_reverse")
T = TypeVar("T")

DEFAULT_RELATION = ("node", "edge", "node")
"""The relation of a graph without types."""


class TypedGraph(Schema):
    """Converts a caller's arguments to dicts by type or by relation, and results back."""

    def __init__(self, g: Graphs, caller: str) -> None:
        self.is_plain, self._given = not isinstance(g, Mapping), g
        super().__init__({DEFAULT_RELATION: g} if self.is_plain else g, caller)
        for graph in self.graphs.values() or [None]:
            if not isinstance(graph, CSRNDArray):
                raise TypeError(
                    f"{caller}: a graph must be a CSRNDArray, got {type(graph).__name__}"
                    + ". It needs the whole graph in one process" * hasattr(graph, "owned_nodes")
                )
        self.ctx = next(iter(self.graphs.values())).ctx

    def by_type(self, value: Any, argument: str) -> dict[str, Any]:
        return {DEFAULT_RELATION[0]: value} if self.is_plain else super().by_type(value, argument)

    def nodes(self, value: Any, argument: str) -> dict[str, Any]:
        """`by_type` for lists of nodes."""
        lists = self.by_type(value, argument)
        for ids in lists.values():
            self.warn_if_mask(ids, argument)
        return lists

    def warn_if_mask(self, ids: Any, argument: str, *, any_type: bool = False) -> None:
        warn_if_mask(ids, f"{self.caller}: {argument}", _Counts(self.graphs), any_type=any_type)

    def by_relation(self, value: Any, argument: str) -> dict[Relation, Any]:
        is_whole = self.is_plain and value is not None
        return {DEFAULT_RELATION: value} if is_whole else super().by_relation(value, argument)

    def untyped(self, values: Mapping[Any, T]) -> Any:
        return next(iter(values.values())) if self.is_plain else dict(values)

    def like_given(self, graphs: Mapping[Relation, CSRNDArray]) -> Any:
        """Graphs of the same nodes, as one graph, a dict or a HeteroGraph, as these were given."""
        if isinstance(self._given, HeteroGraph):
            return with_relations(self._given, graphs)
        return self.untyped(graphs)

    def num_nodes(self) -> dict[str, int]:
        """The number of nodes of each type. A single graph has as many as destinations."""
        if isinstance(self._given, HeteroGraph):
            return {name: self._given.num_nodes(name) for name in self.ntypes}
        shapes = [(key, shape_of(graph)) for key, graph in self.graphs.items()]
        counts = {key[SOURCE]: shape[1] for key, shape in shapes}
        return dict(
            sorted((counts | {key[DESTINATION]: shape[0] for key, shape in shapes}).items())
        )

    def own_nodes(self) -> dict[str, NumpyArray]:
        """The nodes whose rows this process holds."""
        return {name: np.arange(count) for name, count in self.num_nodes().items()}

    def own_destinations(self, relation: Relation) -> NumpyArray:
        """Those of `own_nodes` that have an edge in `relation`."""
        return np.flatnonzero(view_of(Graph(self.graphs[relation]).in_degrees()))

    def content(self, relation: Relation) -> object:
        """A token for the graph's current edges. A write to the graph gives a new token."""
        return derive(self.graphs[relation], "content", object)

    def reversed(self) -> dict[Relation, CSRNDArray]:
        """For each relation, a graph whose rows are its sources' edges, sorted, with their ids."""
        return {
            relation: derive(graph, "reversed", partial(_reverse, graph))
            for relation, graph in self.graphs.items()
        }

    def ids(self, ids: Any, argument: str) -> mx.nd.NDArray:
        """A copy of `ids`, as an int64 NDArray on the graphs' context."""
        is_on_gpu = isinstance(ids, mx.nd.NDArray) and ids.ctx == self.ctx != mx.cpu()
        if is_on_gpu and (ids.dtype, ids.ndim, ids.stype) == (np.int64, 1, "default") and len(ids):
            return ids.as_nd_ndarray().copy()
        return from_numpy(as_ids(ids, f"{self.caller}: {argument}"), self.ctx)

    def edge_ids(self, relation: Relation, ids: Any, argument: str) -> mx.nd.NDArray:
        graph, what = self.graphs[relation], f"{self.caller}: {argument}"
        self.warn_if_mask(ids, argument)
        checked, limit = as_ids(ids, what), count_entries(graph)
        if checked.max(initial=-1) >= limit:  # Ids exceed the edge count where they leave gaps.
            limit = max(limit, derive(graph, "num_ids", partial(count_ids, graph, self.caller)))
        return from_numpy(as_ids(checked, what, limit), self.ctx)

    def destinations(self, by_type: Mapping[str, Any], argument: str) -> dict[str, mx.nd.NDArray]:
        """The nodes that a block is made for, without the types that have none."""
        nodes = {name: self.ids(ids, argument) for name, ids in by_type.items()}
        if not self.is_plain:
            return {name: ids for name, ids in nodes.items() if len(ids)}
        num_dst, num_src = shape_of(self.graphs[DEFAULT_RELATION])
        if num_dst > num_src:
            self.refuse_two_kinds()
        return nodes

    def refuse_two_kinds(self) -> None:
        shape = shape_of(self.graphs[DEFAULT_RELATION])
        raise ValueError(
            f"{self.caller}: a graph of shape {shape} has two kinds of node; "
            "pass it as {(source type, relation, destination type): graph}"
        )

    def edge_weights(self, prob: Any) -> dict[Relation, mx.nd.NDArray]:
        def convert(weights: Any) -> mx.nd.NDArray:
            if isinstance(weights, str):
                raise TypeError(f"{self.caller}: prob must be the weights, not a name: {weights!r}")
            if not isinstance(weights, mx.nd.NDArray):
                weights = np.asarray(weights)
                weights = from_numpy(
                    weights if weights.dtype == np.float32 else weights.astype(float)
                )
            weights = weights.as_nd_ndarray()
            is_column = weights.shape[1:] == (1,)
            return (weights.reshape(-1) if is_column else weights).as_in_context(self.ctx)

        arrays = {key: convert(weights) for key, weights in self.by_relation(prob, "prob").items()}
        for relation, weights in arrays.items():
            check_edge_data(self.graphs[relation], self.caller, prob=weights)
        return arrays


def _reverse(graph: CSRNDArray) -> CSRNDArray:
    result = _REVERSE({"graph": graph}, {})
    result.wait_to_read()  # MXNet raises an error only once, so a failed result must not be kept.
    return result


class _Counts:
    """The numbers of nodes and of edges of some graphs, which are looked up only when asked."""

    def __init__(self, graphs: Mapping[Relation, CSRNDArray]) -> None:
        self._graphs = graphs.values()

    def __contains__(self, count: object) -> bool:
        return any(count in (*shape_of(graph), count_entries(graph)) for graph in self._graphs)


class PerGraph(Generic[T]):
    """Holds what a sampler has made of its own arguments for the latest graphs."""

    def __init__(self, prepare: Callable[[TypedGraph], T]) -> None:
        self._prepare = prepare
        self._kept: tuple[object, TypedGraph, T] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": None}  # A copy would hold other graphs under the same ids.

    def __call__(self, g: TypedGraph, *, depends_on_edges: bool = True) -> T:
        kept = self._kept
        identities = [
            (relation, id(graph), depends_on_edges and g.content(relation))
            for relation, graph in g.graphs.items()
        ]
        if kept is None or kept[0] != identities:
            kept = self._kept = (identities, g, self._prepare(g))  # Holding g keeps its ids unique.
        return kept[2]
