from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import mxnet as mx
from mxdgl._edges import Edges
from mxdgl._mxnet.arrays import shape_of
from mxdgl._native import SAMPLE_EDGES
from mxdgl._relations import Relation
from mxdgl.graph import graph_of
from mxdgl.sampling import _random
from mxdgl.sampling._typed import Graphs, PerGraph, TypedGraph
from mxdgl.sampling.block import Nodes, make_blocks
from mxnet.ndarray.sparse import CSRNDArray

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

    Args:
        g: The graph.
        nodes: Each draws on its own.
        fanout: How many edges each node draws, or -1 for all of them.
        edge_dir: Whether a node draws among its 'in' or its 'out' edges.
        prob: A weight for each edge id. An edge of weight 0 is never drawn.
        replace: Whether an edge can be drawn more than once.
        exclude_edges: Ids of edges that are left out before the draw.
    """
    typed = TypedGraph(g, "sample_neighbors")
    source = _Source.of(typed, _check_direction(edge_dir), prob)
    seeds = {name: typed.ids(ids, "nodes") for name, ids in typed.by_type(nodes, "nodes").items()}
    key, filters = _random.native_key(typed.ctx), _filters(typed, exclude_edges, {})
    sampled = source.draw(seeds, _fanouts(typed, fanout), replace, filters, key, 0)

    results = {}
    for relation, graph in typed.graphs.items():
        turned = source.turned(relation)
        num_dst, num_src = shape_of(graph)
        if turned in sampled:
            edges = Edges.of(sampled[turned], "sample_neighbors")
            src, dst, ids = edges.src, seeds[turned[2]].asnumpy()[edges.dst], edges.values
            src, dst = (src, dst) if edge_dir == "in" else (dst, src)
        else:
            src = dst = ids = typed.ids([], "nodes").asnumpy()
        results[relation] = graph_of(Edges(src, dst, ids, num_src, num_dst, typed.ctx))
    return typed.untyped(results)


class NeighborSampler:
    """Samples the blocks that a stack of layers needs for a batch of nodes.

    It keeps what it derives from a graph for the next batch, so do not change that graph in place.

    Args:
        fanouts: For each layer, input first, how many edges a node draws, or -1 for all. With
            several relations, each may be a dict.
        prob: A weight for each edge id. An edge of weight 0 is never drawn.
        replace: Whether an edge can be drawn more than once.
        edge_dir: With 'out', the blocks are those of the reversed graph.
    """

    def __init__(
        self,
        fanouts: Sequence[Fanout],
        prob: Any = None,
        replace: bool = False,
        *,
        edge_dir: str = "in",
    ) -> None:
        if isinstance(fanouts, int | Mapping) or len(fanouts) == 0:
            raise ValueError(
                f"NeighborSampler: fanouts must list one for each layer, got {fanouts}"
            )
        self.fanouts, self.replace = list(fanouts), replace
        self._prob, self._is_outward = prob, _check_direction(edge_dir)
        self._source = PerGraph(self._prepare)

    def sample(self, g: Graphs, seed_nodes: Any) -> tuple[Any, Any, list[Any]]:
        """What `DataLoader` calls."""
        return self.sample_blocks(g, seed_nodes)

    def sample_blocks(
        self, g: Graphs, seed_nodes: Any, exclude_eids: Any = None, *, allowed: Any = None
    ) -> tuple[Any, Any, list[Any]]:
        """Returns the input nodes, the output nodes, and a block for each layer, input first.

        No layer draws an edge whose id is in `exclude_eids`, or at which `allowed`, an NDArray with
        a number for each edge id, is 0.
        """
        typed = TypedGraph(g, "NeighborSampler")
        source = self._source(typed)
        given = typed.by_type(seed_nodes, "seed_nodes")
        nodes = seeds = {name: typed.ids(ids, "seed_nodes") for name, ids in given.items()}
        filters = _filters(typed, exclude_eids, typed.by_relation(allowed, "allowed"))
        key, layers = _random.native_key(typed.ctx), []
        for layer, fanout in enumerate(reversed(self.fanouts)):
            sampled = source.draw(nodes, _fanouts(typed, fanout), self.replace, filters, key, layer)
            nodes, blocks = make_blocks(typed, nodes, sampled, source.parents)
            layers.append(typed.untyped(blocks))
        return typed.untyped(nodes), typed.untyped(seeds), layers[::-1]

    def _prepare(self, g: TypedGraph) -> "_Source":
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
        return {self.turned(relation): graph for relation, graph in self.given.graphs.items()}

    def turned(self, relation: Relation) -> Relation:
        return relation[::-1] if self.is_outward else relation

    def draw(
        self,
        nodes: Nodes,
        fanouts: Mapping[Relation, int],
        replace: bool,
        filters: Mapping[str, ByRelation],
        key: mx.nd.NDArray,
        layer: int,
    ) -> dict[Relation, CSRNDArray]:
        sampled = {}
        for i, relation in enumerate(self.given.graphs):
            turned = self.turned(relation)
            if turned[2] not in nodes:
                continue
            options = {"prob": self.prob, **filters}
            given = {
                name: arrays[relation] for name, arrays in options.items() if relation in arrays
            }
            inputs = {"graph": self.rows[relation], "nodes": nodes[turned[2]], "key": key}
            stream = layer * len(self.given.graphs) + i
            attributes = {"fanout": fanouts[relation], "replace": bool(replace), "stream": stream}
            sampled[turned] = SAMPLE_EDGES(inputs | given, attributes | dict.fromkeys(given, True))
        return sampled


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


def _filters(g: TypedGraph, excluded: Any, allowed: ByRelation) -> dict[str, ByRelation]:
    """The operator's optional inputs after `prob`, in its order."""
    lists = g.by_relation(excluded, "exclude_edges")
    ids = {relation: g.ids(ids, "exclude_edges") for relation, ids in lists.items()}
    return {"allowed": allowed, "exclude_edges": ids}
