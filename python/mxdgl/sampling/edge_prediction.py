from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, from_numpy, shape_of, to_numpy, view_of
from mxdgl._mxnet.numpy_mode import in_current_mode
from mxdgl._storage import ShardedTable
from mxdgl.graph import Graphs, Relation, as_ids, derive, from_edges, list_edges, lookup
from mxdgl.sampling._sharded import ShardedRelation, typed_graph
from mxdgl.sampling._typed import PerGraph, TypedGraph
from mxdgl.sampling.block import Block
from mxdgl.sampling.neighbor import NeighborSampler
from mxnet.ndarray.sparse import CSRNDArray

_CALLER = "as_edge_prediction_sampler"
_PairsByRelation = dict[Relation, tuple[NumpyArray, NumpyArray]]


@dataclass(frozen=True)
class _Tables:
    """The look-up tables that are computed once for a graph."""

    num_ids: dict[Relation, int]
    ends: dict[Relation, Callable[[NumpyArray], NumpyArray]]
    """Gives each edge id's source and destination, or -1 if no edge has that id."""
    reverse_ids: dict[Relation, NumpyArray | ShardedTable]
    allowed: dict[Relation, Any]


class EdgePredictionSampler:
    """See `as_edge_prediction_sampler`."""

    def __init__(
        self,
        sampler: NeighborSampler,
        exclude: str | Callable[[Any], Any] | None = None,
        reverse_eids: Any = None,
        reverse_etypes: Mapping[Any, Any] | None = None,
        negative_sampler: Callable[[Any, NumpyArray], Any] | None = None,
        always_exclude: Any = None,
    ) -> None:
        if not callable(exclude) and exclude not in (None, "self", "reverse_id", "reverse_types"):
            raise ValueError(
                f"{_CALLER}: exclude must be None, 'self', 'reverse_id', 'reverse_types' or a "
                f"function, got {exclude!r}"
            )
        # A map that was given but not used would silently leak edges into the blocks.
        if (exclude == "reverse_id") != (reverse_eids is not None):
            raise ValueError(f"{_CALLER}: exclude='reverse_id' and reverse_eids go together")
        if (exclude == "reverse_types") != (reverse_etypes is not None):
            raise ValueError(f"{_CALLER}: exclude='reverse_types' and reverse_etypes go together")
        self._sampler, self._negative_sampler = sampler, negative_sampler
        self._exclude, self._always_exclude = exclude, always_exclude
        self._reverse_eids, self._reverse_etypes = reverse_eids, reverse_etypes
        self._tables = PerGraph(self._prepare)

    def sample(self, g: Graphs, seed_edges: Any) -> tuple[Any, ...]:
        """Returns the input nodes, the positive pairs, any negative pairs, and the blocks."""
        typed = typed_graph(g, _CALLER)
        tables = self._tables(typed)
        batch, positive = {}, {}
        for relation, ids in typed.by_relation(seed_edges, "seed_edges").items():
            typed.warn_if_mask(ids, "seed_edges")
            batch[relation] = as_ids(ids, f"{_CALLER}: seed_edges", tables.num_ids[relation])
            positive[relation] = _ends_of(batch[relation], tables.ends[relation])
        kinds: list[_PairsByRelation] = [positive]
        if self._negative_sampler is not None:
            kinds.append(
                {key: self._negatives(typed, key, src) for key, (src, _) in positive.items()}
            )

        seeds, pair_graphs = _number_together(kinds, typed.ctx)
        for key, ids in batch.items():
            pairs = pair_graphs[0][key] = Block(pair_graphs[0][key])
            pairs.src_nodes, pairs.dst_nodes, pairs.parent_eids = (
                from_numpy(x, typed.ctx) for x in (seeds[key[0]], seeds[key[2]], ids)
            )
        input_nodes, _, blocks = self._sampler.sample_blocks(
            g,
            typed.untyped(seeds),
            self._excluded(typed, tables, batch),
            allowed=typed.untyped(tables.allowed) if tables.allowed else None,
        )
        return input_nodes, *map(typed.untyped, pair_graphs), blocks

    def _prepare(self, g: TypedGraph) -> _Tables:
        tables = _Tables({}, {}, {}, {})
        for relation, graph in g.graphs.items():
            if isinstance(graph, ShardedRelation):
                tables.num_ids[relation], tables.ends[relation] = graph.num_edges, graph.ends
                continue
            if g.is_plain and len(set(shape_of(graph))) > 1:
                g.refuse_two_kinds()
            ends = derive(graph, "ends", partial(_ends_by_id, graph))
            tables.num_ids[relation], tables.ends[relation] = len(ends), ends.__getitem__
        for relation, ids in g.by_relation(self._reverse_eids, "reverse_eids").items():
            tables.reverse_ids[relation] = _reverse_ids(relation, ids, tables.num_ids[relation])
        for relation, ids in g.by_relation(self._always_exclude, "always_exclude").items():
            g.warn_if_mask(ids, "always_exclude", any_type=True)
            excluded = as_ids(ids, f"{_CALLER}: always_exclude", tables.num_ids[relation])
            if isinstance(graph := g.graphs[relation], ShardedRelation):
                tables.allowed[relation] = graph.scatter_mask(excluded)
                continue
            allowed = np.ones(tables.num_ids[relation], np.uint8)
            allowed[excluded] = 0
            tables.allowed[relation] = from_numpy(allowed, g.ctx)
        return tables

    def _negatives(self, g: TypedGraph, relation: Relation, src: NumpyArray) -> Any:
        assert self._negative_sampler is not None
        pairs = self._negative_sampler(g.graphs[relation], src.astype(np.int64))
        return tuple(as_ids(ids, f"{_CALLER}: negative pairs") for ids in pairs)

    def _excluded(
        self, g: TypedGraph, tables: _Tables, batch: Mapping[Relation, NumpyArray]
    ) -> Any:
        if self._exclude is None:
            return None
        if callable(self._exclude):
            arrays = {key: from_numpy(ids, g.ctx) for key, ids in batch.items()}
            return self._exclude(in_current_mode(g.untyped(arrays)))
        lists = defaultdict(list)
        for relation, ids in batch.items():
            lists[relation].append(ids)
            if self._exclude == "reverse_id" and relation[0] == relation[2]:
                if relation not in tables.reverse_ids:
                    raise ValueError(f"{_CALLER}: reverse_eids has no entry for {relation}")
                reverses = to_numpy(tables.reverse_ids[relation][ids]).astype(np.int64)
                lists[relation].append(reverses[reverses >= 0])
            for partner in self._partners(g, relation):
                lists[partner].append(ids)
        return g.untyped({relation: np.concatenate(ids) for relation, ids in lists.items()})

    def _partners(self, g: TypedGraph, relation: Relation) -> list[Relation]:
        """The relations that reverse this one, whichever way round the map has them."""
        if self._reverse_etypes is None:
            return []
        if g.is_plain:
            raise ValueError(f"{_CALLER}: exclude='reverse_types' needs several relations")
        names = self._reverse_etypes
        g.by_relation(dict.fromkeys([*names, *names.values()], True), "reverse_etypes")

        def reverses(a: Relation, b: Relation) -> bool:
            return lookup(names, a) in (b, b[1]) and (a[0], a[2]) == (b[2], b[0])

        for key in g.graphs:
            if lookup(names, key) is not None and not any(reverses(key, b) for b in g.graphs):
                raise ValueError(f"{_CALLER}: reverse_etypes has no mirror image for {key}")
        return [key for key in g.graphs if reverses(relation, key) or reverses(key, relation)]


def as_edge_prediction_sampler(
    sampler: NeighborSampler,
    exclude: str | Callable[[Any], Any] | None = None,
    reverse_eids: Any = None,
    reverse_etypes: Mapping[Any, Any] | None = None,
    negative_sampler: Callable[[Any, NumpyArray], Any] | None = None,
    always_exclude: Any = None,
) -> EdgePredictionSampler:
    """Makes a sampler of nodes into one whose batches are edge ids.

    A batch is the input nodes, the positive pairs, the negative pairs if there is a
    `negative_sampler`, and the blocks. The pairs are graphs over the last block's destinations, in
    which edge i is the i-th pair, so `u_dot_v(pairs, h, h)` scores them. The positive pairs are a
    `Block`, whose `parent_eids` are the batch's edge ids.

    Args:
        sampler: Samples the blocks.
        exclude: What no block may contain. 'self' is the batch's edges. 'reverse_id' and
            'reverse_types' add their reverses. A function gets the batch, and returns all the ids.
        reverse_eids: For each edge id, that of its reverse in the same relation, or -1. It may be
            a DistTensor.
        reverse_etypes: For a relation, the one in which the same ids are its edges reversed.
        negative_sampler: Such as `PerSourceUniform(k)`.
        always_exclude: Edge ids that no block of any batch may contain. List reverses too.
    """
    return EdgePredictionSampler(
        sampler, exclude, reverse_eids, reverse_etypes, negative_sampler, always_exclude
    )


def _ends_by_id(graph: CSRNDArray) -> NumpyArray:
    """A source and a destination for each edge id, or -1 twice where the ids leave a gap."""
    src, dst, ids = map(view_of, list_edges(graph, _CALLER, with_ids=True))
    ends = np.full((ids.max(initial=-1) + 1, 2), -1, np.int32)
    rows = as_ids(ids, f"{_CALLER}: g", len(ends))
    ends[rows, 0], ends[rows, 1] = src, dst
    return ends


def _ends_of(
    ids: NumpyArray, look_up: Callable[[NumpyArray], NumpyArray]
) -> tuple[NumpyArray, NumpyArray]:
    src, dst = look_up(ids).T
    if len(unused := ids[src < 0]):
        raise ValueError(f"{_CALLER}: seed_edges must hold edge ids, but no edge has {unused[0]}")
    return src, dst


def _reverse_ids(relation: Relation, given: Any, count: int) -> NumpyArray | ShardedTable:
    what = f"{_CALLER}: reverse_eids"
    if not isinstance(given, ShardedTable):  # A sharded table's ids are checked as they are used.
        given = as_ids(given, what)
        as_ids(given[given != -1], what, count)
        if relation[0] != relation[2] and (given >= 0).any():
            raise ValueError(
                f"{_CALLER}: {relation} cannot hold its own reverses; use exclude='reverse_types'"
            )
    elif np.dtype(given.dtype).kind == "f":  # Above 2^24, float32 would name other edges.
        raise TypeError(f"{what} must hold integers, got a table of {np.dtype(given.dtype)}")
    if given.shape[0] < count:
        raise ValueError(
            f"{what} must have an entry for each of the {count} edge ids, got {given.shape[0]}"
        )
    return given


def _number_together(
    kinds: list[_PairsByRelation], ctx: mx.Context
) -> tuple[dict[str, NumpyArray], list[dict[Relation, Any]]]:
    """The distinct nodes of each type, and each kind of pair as graphs over those."""
    ends = defaultdict(list)
    for pairs in kinds:
        for relation, (src, dst) in pairs.items():
            ends[relation[0]].append(src)
            ends[relation[2]].append(dst)
    nodes = {name: np.unique(np.concatenate(ids, dtype=np.int64)) for name, ids in ends.items()}

    def as_graph(relation: Relation, src: NumpyArray, dst: NumpyArray) -> Any:
        sources, destinations = nodes[relation[0]], nodes[relation[2]]
        local = (sources.searchsorted(src), destinations.searchsorted(dst))
        return from_edges(*local, (len(sources), len(destinations)), ctx=ctx)

    return nodes, [{key: as_graph(key, *ids) for key, ids in pairs.items()} for pairs in kinds]
