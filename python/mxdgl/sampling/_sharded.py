"""What the samplers need of a graph whose rows are spread over the ranks, and its blocks.

Its ids may pass 2^31, which no CSRNDArray can hold, so a block is numbered before it becomes one.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, from_numpy, make_csr, view_of
from mxdgl._storage import ShardedTable
from mxdgl.graph import DESTINATION, SOURCE, Relation, Schema, as_ids, warn_if_mask
from mxdgl.sampling._typed import DEFAULT_RELATION, TypedGraph
from mxdgl.sampling.block import Block, Nodes


class Draw(NamedTuple):
    """A request to sample one relation for one layer.

    `prob` and `allowed` are handles from `scatter`, and `excluded` is from `locate`. Each of the
    three may be None.
    """

    nodes: NumpyArray
    fanout: int
    stream: int
    prob: Any
    allowed: Any
    excluded: Any


class Drawn(NamedTuple):
    """A row of edges for each node of a `Draw`."""

    indptr: NumpyArray
    sources: NumpyArray
    eids: NumpyArray
    weights: NumpyArray | None = None


class ShardedRelation(ABC):
    """One relation of a sharded graph. No method is collective. Ids are checked NumPy arrays."""

    num_src: int
    num_dst: int
    num_edges: int

    @abstractmethod
    def degrees(self, nodes: NumpyArray, direction: str) -> NumpyArray:
        """The numbers of edges 'in' or 'out'."""

    @abstractmethod
    def ends(self, eids: NumpyArray) -> NumpyArray:
        """A source and a destination for each edge."""

    @abstractmethod
    def first_edges(self, src: NumpyArray, dst: NumpyArray) -> NumpyArray:
        """The id of the first edge of each pair, or -1."""

    @abstractmethod
    def locate(self, eids: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
        """Each edge's owner, and its position there."""

    @abstractmethod
    def scatter(self, values: Any, what: str) -> Any:
        """Sends a number for each edge to the edges' owners, and returns a handle for a `Draw`."""

    @abstractmethod
    def scatter_mask(self, excluded: NumpyArray) -> Any:
        """`scatter` for ones, with zeros at these edges."""


class ShardedGraph(ABC):
    _relations: Mapping[Relation, Any]
    """Each is a `ShardedRelation`. A graph without types has only `DEFAULT_RELATION`."""
    _num_nodes: Mapping[str, int]
    _is_plain: bool
    """Whether it has no types. A typed graph may have `DEFAULT_RELATION` too."""

    @abstractmethod
    def _draw(
        self, draws: Mapping[Relation, Draw], key: int, replace: bool
    ) -> dict[Relation, Drawn]:
        """Samples one layer of all relations, with one request to each owner of the nodes."""

    @abstractmethod
    def _owners(self, ntype: str, nodes: NumpyArray) -> NumpyArray: ...

    @abstractmethod
    def _owned(self, ntype: str) -> NumpyArray:
        """This rank's nodes, ascending."""

    @abstractmethod
    def _node_table(self, ntype: str, rows: NumpyArray) -> ShardedTable:
        """The table of which each rank gives its own nodes' rows. All call it together."""


class ShardedTyped(TypedGraph):
    """`TypedGraph` for a sharded graph."""

    def __init__(self, g: ShardedGraph, caller: str) -> None:
        self.is_plain, self._given, self.ctx = g._is_plain, g, mx.cpu()
        self.whole = g
        Schema.__init__(self, g._relations, caller)
        self.ntypes = list(g._num_nodes)

    def warn_if_mask(self, ids: Any, argument: str, *, any_type: bool = False) -> None:
        counts = [*self.num_nodes().values(), *(x.num_edges for x in self.graphs.values())]
        warn_if_mask(ids, f"{self.caller}: {argument}", counts, any_type=any_type)

    def like_given(self, graphs: Mapping[Relation, Any]) -> ShardedGraph:
        return self.whole

    def num_nodes(self) -> dict[str, int]:
        return dict(self.whole._num_nodes)

    def own_nodes(self) -> dict[str, NumpyArray]:
        return {name: self.whole._owned(name) for name in self.ntypes}

    def owners(self, kind: Any, ids: NumpyArray, *, are_edges: bool) -> NumpyArray:
        """The ranks that own some nodes of one type, or some edges of one relation."""
        if are_edges:
            relation = DEFAULT_RELATION if self.is_plain else self.resolve(kind, "indices")
            return self.edge_ids(relation, ids, "indices")[0]
        (name,) = self.by_type({kind: ids}, "indices")
        nodes = as_ids(ids, f"{self.caller}: indices", self.num_nodes()[name])
        return self.whole._owners(name, nodes)

    def own_destinations(self, relation: Relation) -> NumpyArray:
        nodes = self.whole._owned(relation[DESTINATION])
        return nodes[self.graphs[relation].degrees(nodes, "in") > 0]

    def content(self, relation: Relation) -> object:
        return None  # A sharded graph cannot be written to.

    def edge_ids(self, relation: Relation, ids: Any, argument: str) -> Any:
        """Where the edges are, which is how their owners know them."""
        self.warn_if_mask(ids, argument)
        graph = self.graphs[relation]
        return graph.locate(as_ids(ids, f"{self.caller}: {argument}", graph.num_edges))

    def destinations(self, by_type: Mapping[str, Any], argument: str) -> Nodes:
        what, counts = f"{self.caller}: {argument}", self.num_nodes()
        nodes = {
            name: from_numpy(as_ids(x, what, counts[name]), self.ctx) for name, x in by_type.items()
        }
        return {name: ids for name, ids in nodes.items() if len(ids) or self.is_plain}

    def edge_weights(self, prob: Any) -> dict[Relation, Any]:
        given, what = self.by_relation(prob, "prob"), f"{self.caller}: prob"
        return {relation: self.graphs[relation].scatter(x, what) for relation, x in given.items()}


def typed_graph(g: Any, caller: str) -> TypedGraph:
    """For the functions that also take a sharded graph."""
    return ShardedTyped(g, caller) if isinstance(g, ShardedGraph) else TypedGraph(g, caller)


class ShardedSource:
    """The counterpart of `neighbor._Source` for a sharded graph."""

    def __init__(self, g: ShardedTyped, is_outward: bool, prob: Any) -> None:
        if is_outward:
            raise ValueError(
                f"{g.caller}: a DistGraph is sharded by destination, so edge_dir must be 'in'. "
                "For 'out', build one of the reversed edges"
            )
        self._g, self._prob = g, g.edge_weights(prob)

    def oriented(self, relation: Relation) -> Relation:
        return relation

    def draw_blocks(
        self,
        nodes: Nodes,
        fanouts: Mapping[Relation, int],
        replace: bool,
        filters: Mapping[str, Mapping[Relation, Any]],
        key: mx.nd.NDArray,
        layer: int,
        adds_degrees: bool,
    ) -> tuple[Nodes, dict[Relation, Block]]:
        g, draws = self._g, {}
        for i, (relation, graph) in enumerate(g.graphs.items()):
            if relation[DESTINATION] in nodes:
                seeds, stream = view_of(nodes[relation[DESTINATION]]), layer * len(g.graphs) + i
                if (allowed := filters["allowed"].get(relation)) is not None:
                    allowed = graph.scatter(allowed, f"{g.caller}: allowed")
                options = self._prob.get(relation), allowed, filters["exclude_edges"].get(relation)
                draws[relation] = Draw(seeds, fanouts[relation], stream, *options)
        drawn = g.whole._draw(draws, int(key.asscalar()), bool(replace))

        sources, blocks = dict(nodes), {}
        for name in dict.fromkeys(relation[SOURCE] for relation in drawn):
            own = {relation: rows for relation, rows in drawn.items() if relation[SOURCE] == name}
            first = view_of(nodes[name]) if name in nodes else np.empty(0, np.int64)
            found, columns = _number_sources(first, [rows.sources for rows in own.values()])
            if not g.is_plain and not len(found) and g.num_nodes()[name]:
                found = np.zeros(1, np.int64)  # As in `make_blocks`.
            sources[name] = from_numpy(found, g.ctx)
            for (relation, rows), indices in zip(own.items(), columns, strict=True):
                ends = sources[name], nodes[relation[DESTINATION]]
                blocks[relation] = self._block(relation, rows, indices, *ends, adds_degrees)
        return sources, {relation: blocks[relation] for relation in drawn}

    def _block(
        self,
        relation: Relation,
        rows: Drawn,
        indices: NumpyArray,
        src: mx.nd.NDArray,
        dst: mx.nd.NDArray,
        adds_degrees: bool,
    ) -> Block:
        graph, ctx, degrees = self._g.graphs[relation], self._g.ctx, None
        if adds_degrees:
            degrees = np.append(
                graph.degrees(view_of(dst), "in"), graph.degrees(view_of(src), "out")
            )
        values = np.arange(len(indices)) if rows.weights is None else rows.weights
        block = Block(make_csr(rows.indptr, indices, values, (len(dst), len(src)), ctx, degrees))
        block.src_nodes, block.dst_nodes, block.parent_eids = src, dst, from_numpy(rows.eids, ctx)
        return block


def _number_sources(
    first: NumpyArray, lists: list[NumpyArray]
) -> tuple[NumpyArray, list[NumpyArray]]:
    """`first`, which may repeat, and then the other ids as they appear; and each list's places."""
    import pandas as pd  # Importing pandas takes as long as importing the rest of mxdgl.

    codes, distinct = pd.factorize(np.concatenate([first, *lists]))
    places = np.unique(codes[: len(first)], return_index=True)[1]
    found = np.concatenate([first, distinct[len(places) :]])
    places = np.concatenate([places, np.arange(len(first), len(found))])
    return found, np.split(places[codes[len(first) :]], np.cumsum([*map(len, lists)])[:-1])
