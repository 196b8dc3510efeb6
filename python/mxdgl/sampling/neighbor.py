import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import mxnet as mx
from mxdgl._mxnet.arrays import NumpyArray, csr_parts, shape_of
from mxdgl._mxnet.indexing import slice_rows
from mxdgl._mxnet.invoke import Operator
from mxdgl._mxnet.numpy_mode import follows_numpy_mode
from mxdgl.graph import (
    Graph,
    Graphs,
    Relation,
    from_edges,
    has_weights,
    keep_weights,
    with_parts_of,
)
from mxdgl.sampling import _random
from mxdgl.sampling._sharded import ShardedSource, ShardedTyped, typed_graph
from mxdgl.sampling._typed import PerGraph, TypedGraph
from mxdgl.sampling.block import Block, Nodes, make_block, make_blocks, with_parent_degrees
from mxnet.ndarray.sparse import CSRNDArray

_SAMPLE_EDGES = Operator("_contrib_mxdgl_sample_edges")
_SAMPLE_LAYERS = Operator("_contrib_mxdgl_sample_layers")
Fanout = int | Mapping[Any, int]
ByRelation = Mapping[Relation, mx.nd.NDArray]


def sample_neighbors(
    g: Graphs,
    nodes: Any,
    fanout: Fanout,
    edge_dir: str = "in",
    prob: Any = None,
    replace: bool = False,
    exclude_edges: Any = None,
) -> Any:
    """A graph of the same shape as `g`, with the edges that `nodes` draw and their ids in `g`.

    It holds ids even if `g` holds weights. `NeighborSampler` gives blocks with the weights.

    Args:
        g: The graph.
        nodes: The nodes that draw edges, each independently of the others.
        fanout: How many edges each node draws, or -1 for all of them.
        edge_dir: Whether a node draws among its 'in' or its 'out' edges.
        prob: A weight for each edge id. An edge of weight 0 is never drawn.
        replace: Whether an edge can be drawn more than once.
        exclude_edges: Ids of edges that are left out before the draw.
    """
    typed = TypedGraph(g, "sample_neighbors")
    source = _Source.of(typed, _check_direction(edge_dir), prob)
    seeds = {name: typed.ids(ids, "nodes") for name, ids in typed.nodes(nodes, "nodes").items()}
    key = _random.batch_key(typed.ctx)
    filters = _filters(typed, exclude_edges, "exclude_edges", {})
    sampled = source.draw(seeds, _fanouts(typed, fanout), replace, filters, key, scatter=True)

    results = {}
    for relation, graph in typed.graphs.items():
        if (result := sampled.get(source.oriented(relation))) is None:
            num_dst, num_src = shape_of(graph)
            result = from_edges([], [], (num_src, num_dst), ctx=typed.ctx)
        results[relation] = with_parts_of(graph, result)
    return typed.like_given(results)


def draw_edges(
    graph: CSRNDArray, nodes: Any, fanout: int, prob: Any, replace: bool, exclude_edges: Any
) -> NumpyArray:
    """The ids of the edges that `sample_neighbors` would draw.

    It builds no graph over all nodes, so its cost depends only on `nodes`.
    """
    typed = TypedGraph(graph, "sample_neighbors")
    seeds = {name: typed.ids(ids, "nodes") for name, ids in typed.nodes(nodes, "nodes").items()}
    filters, key = _filters(typed, exclude_edges, "exclude_edges", {}), _random.batch_key(typed.ctx)
    rows = _Source.of(typed, False, prob).draw(
        seeds, _fanouts(typed, fanout), replace, filters, key
    )
    return csr_parts(typed.untyped(rows))[2]


class NeighborSampler:
    """Samples the blocks that a stack of layers needs for a batch of nodes.

    Args:
        fanouts: For each layer, input first, how many edges a node draws, or -1 for all. With
            several relations, each may be a dict.
        prob: A weight for each edge id. An edge of weight 0 is never drawn.
        replace: Whether an edge can be drawn more than once.
        edge_dir: With 'out', the blocks are those of the reversed graph.
        parent_degrees: Whether blocks carry the degrees that their nodes have in the whole graph.
            `GraphConv` then estimates its result on that graph, whatever its norm.
        all_relations: Whether every layer has a block for every relation, whatever the seeds, as
            an exported model needs. For a type without seeds, node 0 stands in, and draws no edges.
    """

    _adds_degrees = _has_all_relations = False  # Pickles of release 0.1.0 lack them.

    def __init__(
        self,
        fanouts: Sequence[Fanout],
        prob: Any = None,
        replace: bool = False,
        *,
        edge_dir: str = "in",
        parent_degrees: bool = False,
        all_relations: bool = False,
    ) -> None:
        if isinstance(fanouts, int | Mapping) or len(fanouts) == 0:
            raise ValueError(
                f"NeighborSampler: fanouts must list one for each layer, got {fanouts}"
            )
        self.fanouts, self.replace = list(fanouts), replace
        self._prob, self._is_outward = prob, _check_direction(edge_dir)
        self._adds_degrees, self._has_all_relations = parent_degrees, all_relations
        self._source = PerGraph(self._prepare)

    def sample(self, g: Graphs, seed_nodes: Any) -> tuple[Any, Any, list[Any]]:
        """`sample_blocks`, under the name that `DataLoader` calls."""
        return self.sample_blocks(g, seed_nodes)

    @follows_numpy_mode
    def sample_blocks(
        self, g: Graphs, seed_nodes: Any, exclude_eids: Any = None, *, allowed: Any = None
    ) -> tuple[Any, Any, list[Any]]:
        """Returns the input nodes, the output nodes, and a block for each layer, input first.

        No layer draws an edge whose id is in `exclude_eids`, or at which `allowed`, an NDArray with
        a number for each edge id, is 0.
        """
        typed = typed_graph(g, "NeighborSampler")
        source = self._source(typed, depends_on_edges=self._is_outward or self._adds_degrees)
        given = typed.nodes(seed_nodes, "seed_nodes")
        seeds = typed.destinations(given, "seed_nodes")
        allowed = typed.by_relation(allowed, "allowed")
        filters = _filters(typed, exclude_eids, "exclude_eids", allowed)
        key, layers = _random.native_key(typed.ctx), []
        if isinstance(source, _Source) and source.can_fuse(seeds, self.fanouts):
            blocks = source.draw_layers(
                typed.untyped(seeds), self.fanouts, self.replace, filters, key
            )
            if self._adds_degrees:
                degrees = typed.untyped(source.degrees)
                blocks = [with_parent_degrees(block, *degrees) for block in blocks]
            return blocks[0].src_nodes, blocks[-1].dst_nodes, blocks
        placeholder_seeds = _placeholder_seeds(typed, seeds) if self._has_all_relations else {}
        nodes = seeds | placeholder_seeds
        for layer, fanout in enumerate(reversed(self.fanouts)):
            fanouts = dict(_fanouts(typed, fanout))
            if layer == 0:
                fanouts |= {x: 0 for x in fanouts if source.oriented(x)[2] in placeholder_seeds}
            options = self.replace, filters, key, layer, self._adds_degrees
            nodes, by_relation = source.draw_blocks(nodes, fanouts, *options)
            layers.append(typed.untyped(by_relation))
        return typed.untyped(nodes), typed.untyped(seeds), layers[::-1]

    def _prepare(self, g: TypedGraph) -> "_Source | ShardedSource":
        if isinstance(g, ShardedTyped):
            return ShardedSource(g, self._is_outward, self._prob)
        return _Source.of(g, self._is_outward, self._prob)


@dataclass(frozen=True)
class _Source:
    """The graphs whose rows are drawn from, which for 'out' are the reverses of the given ones."""

    given: TypedGraph
    rows: Mapping[Relation, CSRNDArray]
    prob: ByRelation
    is_outward: bool

    @classmethod
    def of(cls, g: TypedGraph, is_outward: bool, prob: Any) -> "_Source":
        rows = g.reversed() if is_outward else g.graphs
        return cls(g, rows, g.edge_weights(prob), is_outward)

    @property
    def parents(self) -> dict[Relation, CSRNDArray]:
        return {self.oriented(relation): graph for relation, graph in self.given.graphs.items()}

    @cached_property
    def degrees(self) -> dict[Relation, tuple[mx.nd.NDArray, mx.nd.NDArray]]:
        """The in-degrees and the out-degrees of the graphs that blocks are cut from."""
        graphs = {self.oriented(relation): Graph(rows) for relation, rows in self.rows.items()}
        return {key: (graph.in_degrees(), graph.out_degrees()) for key, graph in graphs.items()}

    def oriented(self, relation: Relation) -> Relation:
        return relation[::-1] if self.is_outward else relation

    def draw(
        self,
        nodes: Nodes,
        fanouts: Mapping[Relation, int],
        replace: bool,
        filters: Mapping[str, ByRelation],
        key: mx.nd.NDArray | None,
        layer: int = 0,
        *,
        scatter: bool = False,
    ) -> dict[Relation, CSRNDArray]:
        """A row for each of `nodes`, or with `scatter` graphs of the given ones' shapes."""
        sampled = {}
        for i, relation in enumerate(self.given.graphs):
            oriented = self.oriented(relation)
            if oriented[2] not in nodes:
                continue
            inputs = {"graph": self.rows[relation], "nodes": nodes[oriented[2]]}
            given = ({} if key is None else {"key": key}) | self._optional_inputs(relation, filters)
            stream = layer * len(self.given.graphs) + i
            attributes = {"fanout": fanouts[relation], "replace": bool(replace), "stream": stream}
            attributes |= {
                "key": False,
                "scatter": scatter,
                "transpose": scatter and self.is_outward,
            }
            sampled[oriented] = _SAMPLE_EDGES(
                inputs | given, attributes | dict.fromkeys(given, True)
            )
        return sampled

    def draw_blocks(
        self,
        nodes: Nodes,
        fanouts: Mapping[Relation, int],
        replace: bool,
        filters: Mapping[str, ByRelation],
        key: mx.nd.NDArray,
        layer: int,
        adds_degrees: bool,
    ) -> tuple[Nodes, dict[Relation, Block]]:
        """One layer's sources, and its block for each relation."""
        sampled = self.draw(nodes, fanouts, replace, filters, key, layer)
        sources, blocks = make_blocks(self.given, nodes, sampled, self.parents)
        if adds_degrees:
            blocks = {x: with_parent_degrees(blocks[x], *self.degrees[x]) for x in blocks}
        return sources, blocks

    def can_fuse(self, seeds: Nodes, fanouts: Sequence[Fanout]) -> bool:
        """Whether `draw_layers` applies. The fanouts size its outputs, so none may be -1."""
        if not self.given.is_plain or not all(isinstance(f, int) and f >= 0 for f in fanouts):
            return False
        graph = self.given.untyped(self.given.graphs)
        needs_weights_by_id = self.is_outward and has_weights(graph)
        is_square = len(set(shape_of(graph))) == 1
        return is_square and not needs_weights_by_id and len(self.given.untyped(seeds)) > 0

    def draw_layers(
        self,
        seeds: mx.nd.NDArray,
        fanouts: Sequence[Fanout],
        replace: bool,
        filters: Mapping[str, ByRelation],
        key: mx.nd.NDArray,
    ) -> list[Block]:
        """The blocks that `draw` and `make_blocks` give layer by layer, from one operator."""
        ((relation, graph),) = self.rows.items()
        given = self._optional_inputs(relation, filters)
        attributes = {"fanouts": fanouts[::-1], "replace": bool(replace)}
        *layers, nodes, counts = _SAMPLE_LAYERS(
            {"graph": graph, "nodes": seeds, "key": key} | given,
            attributes | dict.fromkeys(given, True),
        )
        sizes = counts.asnumpy().tolist()
        ends = itertools.pairwise([seeds, *(slice_rows(nodes, 0, n) for n in sizes)])
        pairs = zip(layers, ends, strict=True)
        return [make_block(rows, dst, src, graph, crop=True) for rows, (dst, src) in pairs][::-1]

    def _optional_inputs(self, relation: Relation, filters: Mapping[str, ByRelation]) -> Nodes:
        if relation in self.prob:
            keep_weights(self.rows[relation], self.prob[relation])
        options = {"prob": self.prob, **filters}
        return {name: arrays[relation] for name, arrays in options.items() if relation in arrays}


def _placeholder_seeds(g: TypedGraph, seeds: Nodes) -> Nodes:
    """A node for each type that has no seeds, since MXNet's layers fail on an array of no rows."""
    counts = g.num_nodes()
    return {x: g.ids([0][: counts[x]], "seed_nodes") for x in counts if x not in seeds}


def _check_direction(edge_dir: str) -> bool:
    if edge_dir not in ("in", "out"):
        raise ValueError(f"edge_dir must be 'in' or 'out', got {edge_dir!r}")
    return edge_dir == "out"


def _fanouts(g: TypedGraph, fanout: Fanout) -> Mapping[Relation, Any]:
    if not isinstance(fanout, Mapping):
        return dict.fromkeys(g.graphs, fanout)
    fanouts = g.by_relation(fanout, "fanout")
    for relation in g.graphs:
        if relation not in fanouts:
            raise ValueError(f"{g.caller}: fanout has no entry for {relation}")
    return fanouts


def _filters(
    g: TypedGraph, excluded: Any, argument: str, allowed: ByRelation
) -> dict[str, ByRelation]:
    """The operator's optional inputs after `prob`, in its order."""
    lists = g.by_relation(excluded, argument)
    ids = {relation: g.edge_ids(relation, ids, argument) for relation, ids in lists.items()}
    return {"allowed": allowed, "exclude_edges": ids}
