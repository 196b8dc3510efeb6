"""`HeteroGraph`: a graph with several types of node and of edge."""

import operator
from collections.abc import Iterator, Mapping
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, from_numpy, shape_of
from mxdgl._mxnet.numpy_mode import follows_numpy_mode
from mxdgl.graph.convert import from_edges
from mxdgl.graph.core import Graph
from mxdgl.graph.edges import count_ids
from mxdgl.graph.ids import MAX_LENGTH, as_ids
from mxdgl.graph.metadata import batch_shapes_of
from mxdgl.graph.relations import DESTINATION, SOURCE, Relation, Schema
from mxnet.ndarray.sparse import CSRNDArray

_PICKLE_VERSION = 1


class HeteroGraph(Mapping[Relation, Graph]):
    """A read-only dict from (source type, relation, destination type) to `Graph`.

    Each type numbers its nodes from 0, and each relation its edges. Types and relations are kept
    in sorted order. A relation's name alone also finds its graph, if no other has that name.

    Args:
        graphs: For each relation, a graph of shape (destinations, sources), or `(src, dst)` as
            `from_edges` takes them.
        num_nodes: The counts of some node types. The others follow from the graphs' shapes, or
            else from the largest id. A type need not be in any relation.
        ctx: Where the graphs are. It defaults to the context of those that are given.
    """

    _graphs: dict[Relation, Graph]
    _num_nodes: dict[str, int]
    _batch_sizes: dict[str, NumpyArray]
    """For each node type, its count in each part. A graph that is no batch has one part."""

    def __init__(
        self,
        graphs: Mapping[Relation, Any],
        num_nodes: Mapping[str, int] | None = None,
        *,
        ctx: mx.Context | None = None,
    ) -> None:
        self._build(graphs, num_nodes, ctx, "HeteroGraph")
        for relation, graph in self.items():
            count_ids(graph, f"HeteroGraph: {relation}")

    def __getitem__(self, key: Relation | str) -> Graph:
        graph = self._graphs.get(key)  # type: ignore[arg-type]
        return self._graphs[self.to_canonical_etype(key)] if graph is None else graph

    def __iter__(self) -> Iterator[Relation]:
        return iter(self._graphs)

    def __len__(self) -> int:
        return len(self._graphs)

    __eq__, __hash__ = object.__eq__, object.__hash__  # Graphs compare element by element.

    @property
    def ntypes(self) -> list[str]:
        """The name of each node type."""
        return list(self._num_nodes)

    @property
    def etypes(self) -> list[str]:
        """The name of each relation."""
        return [relation[1] for relation in self]

    @property
    def canonical_etypes(self) -> list[Relation]:
        """Each relation as (source type, name, destination type)."""
        return list(self)

    @property
    def ctx(self) -> mx.Context:
        """The device that holds the relations."""
        return next(iter(self.values())).ctx

    def to_canonical_etype(self, etype: Relation | str) -> Relation:
        """The whole triple of the one relation that has this name."""
        matches = [relation for relation in self if etype in (relation, relation[1])]
        if len(matches) != 1:
            raise KeyError(f"{etype!r} must name one of the relations {matches or list(self)}")
        return matches[0]

    def num_nodes(self, ntype: str | None = None) -> int:
        """The number of nodes of one type, or of all."""
        if ntype is not None and ntype not in self._num_nodes:
            raise KeyError(f"{ntype!r} must be one of the node types {self.ntypes}")
        return sum(self._num_nodes.values()) if ntype is None else self._num_nodes[ntype]

    def num_edges(self, etype: Relation | str | None = None) -> int:
        """The number of edges of one relation, or of all."""
        return sum(graph.num_edges for graph in (self.values() if etype is None else [self[etype]]))

    @property
    def batch_size(self) -> int:
        """How many graphs `mxdgl.batch` joined into this one. It is 1 for any other graph."""
        return len(next(iter(self._batch_sizes.values())))

    @follows_numpy_mode
    def batch_num_nodes(self, ntype: str) -> mx.nd.NDArray:
        """The number of nodes of one type in each graph of the batch, as int64."""
        self.num_nodes(ntype)
        return from_numpy(self._batch_sizes[ntype], self.ctx)

    def batch_num_edges(self, etype: Relation | str) -> mx.nd.NDArray:
        """The number of edges of one relation in each graph of the batch, as int64."""
        return self[etype].batch_num_edges()

    def reverse(self) -> "HeteroGraph":
        """Every edge turned round. A relation keeps its name, and swaps its two types."""
        return with_relations(self, {key[::-1]: graph.reverse() for key, graph in self.items()})

    def as_in_context(self, ctx: mx.Context) -> "HeteroGraph":
        """This graph with all its relations on `ctx`."""
        return with_relations(self, {key: x.as_in_context(ctx) for key, x in self.items()})

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (_PICKLE_VERSION, self._graphs, self._batch_sizes)

    def __repr__(self) -> str:
        edges = {relation: graph.num_edges for relation, graph in self.items()}
        return f"<HeteroGraph nodes {self._num_nodes}, edges {edges} @{self.ctx}>"

    def _build(
        self, graphs: Any, num_nodes: Mapping[str, int] | None, ctx: mx.Context | None, caller: str
    ) -> None:
        if not isinstance(graphs, Mapping) or not isinstance(num_nodes, Mapping | None):
            raise TypeError(f"{caller}: the graphs and num_nodes must be dicts")
        schema, given = Schema(graphs, caller), dict(num_nodes or {})
        if not schema.graphs:
            raise ValueError(f"{caller}: there must be a relation, even if it has no edges")
        for name in (*given, *(name for relation in schema.graphs for name in relation)):
            if not isinstance(name, str):
                raise TypeError(
                    f"{caller}: types and relations must be named by text, got {name!r}"
                )
        inherited = graphs._batch_sizes if isinstance(graphs, HeteroGraph) else {}
        given = {name: int(sizes.sum()) for name, sizes in inherited.items()} | given
        self._num_nodes = counts = _count_nodes(schema, given)

        places = {x.ctx for x in schema.graphs.values() if isinstance(x, CSRNDArray)}
        if ctx is None and len(places) > 1:
            raise ValueError(f"{caller}: the graphs must be on one context, got {places}")
        ctx = ctx or next(iter(places), mx.current_context())
        self._graphs = {
            key: (x if isinstance(x, Graph) else Graph(x)).as_in_context(ctx)
            if isinstance(x, CSRNDArray)
            else from_edges(x[0], x[1], (counts[key[SOURCE]], counts[key[DESTINATION]]), ctx=ctx)
            for key, x in schema.graphs.items()
        }
        self._batch_sizes = _batch_sizes(self._graphs, counts, inherited, caller)


def as_hetero_graph(graphs: Mapping[Relation, CSRNDArray], caller: str) -> HeteroGraph:
    """A plain dict as a HeteroGraph. The caller's own operators will check its graphs."""
    if isinstance(graphs, HeteroGraph):
        return graphs
    result = HeteroGraph.__new__(HeteroGraph)
    result._build(graphs, None, None, caller)
    return result


def assemble(graphs: Mapping[Relation, Graph], batch_sizes: Mapping[str, Any]) -> HeteroGraph:
    """The HeteroGraph of graphs that are known to fit.

    `batch_sizes` has each type's count of nodes, or for a batch its count in each part.
    """
    result = HeteroGraph.__new__(HeteroGraph)
    result._graphs = {relation: graphs[relation] for relation in sorted(graphs)}
    sizes = {name: np.array(batch_sizes[name], np.int64, ndmin=1) for name in sorted(batch_sizes)}
    result._batch_sizes, result._num_nodes = sizes, {x: int(sizes[x].sum()) for x in sizes}
    return result


def batch_sizes_of(graph: HeteroGraph) -> dict[str, NumpyArray]:
    return graph._batch_sizes


def with_relations(graph: HeteroGraph, graphs: Mapping[Relation, Graph]) -> HeteroGraph:
    """The nodes of `graph`, with other edges."""
    return assemble(graphs, graph._batch_sizes)


def _count_nodes(schema: Schema, given: Mapping[str, int]) -> dict[str, int]:
    caller, counts = schema.caller, {name: operator.index(x) for name, x in given.items()}
    if not all(0 <= count <= MAX_LENGTH for count in counts.values()):
        raise ValueError(f"{caller}: num_nodes must be from 0 to {MAX_LENGTH}, got {counts}")
    origins: dict[str, object] = dict.fromkeys(counts, "num_nodes")
    pairs = {key: x for key, x in schema.graphs.items() if not isinstance(x, CSRNDArray)}
    for relation in sorted(schema.graphs.keys() - pairs.keys()):
        for name, count in zip(relation[::-2], shape_of(schema.graphs[relation]), strict=True):
            origin = origins.setdefault(name, relation)
            if counts.setdefault(name, count) != count:
                raise ValueError(
                    f"{caller}: {name!r} has {counts[name]} nodes in {origin}, but {count} in "
                    f"{relation}. A relation's graph has the shape (destinations, sources), so "
                    "build it with num_nodes=(sources, destinations), or give its (src, dst)"
                )
    for relation, pair in pairs.items():
        if not (isinstance(pair, list | tuple | np.ndarray) and len(pair) == 2):
            raise TypeError(
                f"{caller}: {relation} must have a graph or the pair (src, dst), "
                f"got {type(pair).__name__}"
            )
        for name, side, ends in zip(relation[::2], ("src", "dst"), pair, strict=True):
            limit = counts[name] if name in origins else MAX_LENGTH
            ids = as_ids(ends, f"{caller}: {side} of {relation}", limit)
            counts[name] = max(counts.get(name, 0), int(ids.max(initial=-1)) + 1)
        if len(pair[0]) != len(pair[1]):
            raise ValueError(
                f"{caller}: src and dst of {relation} must have the same length, "
                f"got {len(pair[0])} and {len(pair[1])}"
            )
    return dict(sorted(counts.items()))


def _batch_sizes(
    graphs: Mapping[Relation, Graph],
    counts: Mapping[str, int],
    inherited: Mapping[str, NumpyArray],
    caller: str,
) -> dict[str, NumpyArray]:
    """Graphs that are all batches of the same parts make a typed batch. Any others are one part."""
    sizes, whole = dict(inherited), {name: np.array([count]) for name, count in counts.items()}
    for relation, graph in graphs.items():
        if (shapes := batch_shapes_of(graph)) is None:
            return whole
        for name, column in zip(relation[::-2], shapes.T, strict=True):
            if not np.array_equal(sizes.setdefault(name, column), column):
                raise ValueError(f"{caller}: the batches differ in their parts' nodes of {name!r}")
    is_batch = all(name in sizes and sizes[name].sum() == counts[name] for name in counts)
    return {name: sizes[name] for name in counts} if is_batch else whole


def _unpickle(
    version: int, graphs: Mapping[Relation, Graph], batch_sizes: Mapping[str, Any], *_: Any
) -> HeteroGraph:
    if version > _PICKLE_VERSION:
        raise ValueError(
            f"this HeteroGraph was pickled in format {version}; upgrade mxdgl to read it"
        )
    return assemble(graphs, batch_sizes)
