import contextlib
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, TypeAlias

import mxnet as mx
import numpy as np
from mxdgl import nn
from mxdgl._comm import world
from mxdgl._mxnet.arrays import NumpyArray, from_numpy
from mxdgl._mxnet.forks import raise_pending_errors
from mxdgl.graph import Graphs, as_hetero_graph
from mxdgl.nn.sequential import takes_graph
from mxdgl.sampling._sharded import ShardedTyped, typed_graph
from mxdgl.sampling._tables import for_gather, for_loader, gather
from mxdgl.sampling.block import nodes_with_edges
from mxdgl.sampling.dataloader import DataLoader
from mxdgl.sampling.neighbor import NeighborSampler

Layer: TypeAlias = Callable[[Any, Any], Any]
ByType: TypeAlias = dict[str, NumpyArray]

_CALLER, _PROBED_NODES = "infer_layerwise", 64
_WHOLE_GRAPH_LAYERS = (
    *(nn.APPNPConv, nn.ChebConv, nn.GatedGraphConv, nn.SGConv, nn.TAGConv),
    *(nn.DenseChebConv, nn.DenseGraphConv, nn.DenseSAGEConv),
    *(nn.AvgPooling, nn.MaxPooling, nn.SumPooling),
    *(nn.GlobalAttentionPooling, nn.Set2Set, nn.SortPooling),
)


def infer_layerwise(
    g: Graphs,
    layers: Iterable[Layer],
    features: Any,
    batch_size: int = 4096,
    *,
    allocate: Callable[[tuple[int, ...], Any], NumpyArray] = np.empty,
) -> Any:
    """Applies each layer to every node, a block at a time, before going on to the next layer.

    Beside two layers' results it holds only a few blocks, each with all the neighbours of
    `batch_size` nodes. `allocate(shape, dtype)` makes each result, and may return a memory map.

    The result is that on the whole graph, as a NumPy array. On a typed graph, the features and the
    results are dicts by node type, and each layer gets a block for every relation.

    `layers` may be a `Sequential`. The layers that a `Sequential` calls without the graph, such as
    activations, are called without it here too.

    On a DistGraph, all ranks call it together. Each computes its own nodes, and the result is a
    DistTensor that is sharded as they are.

    A layer that reads more than a node's neighbours, as `APPNPConv`, `SGConv` and pooling do, is
    refused. To find out, each layer is tried on a few small blocks before its first batch.
    """
    layers = list(layers)
    for layer in layers:
        if isinstance(layer, mx.gluon.Block):
            layer.apply(_refuse_whole_graph_layer)
    given = typed_graph(as_hetero_graph(g, _CALLER) if isinstance(g, Mapping) else g, _CALLER)
    graph = given.like_given(for_loader(given.graphs))
    counts = given.num_nodes()
    if layers and not any(counts.values()):
        raise ValueError(f"{_CALLER}: the graph must have nodes")
    own = given.own_nodes()
    for number, layer in _join_feature_layers(layers):
        run = partial(_Step(layer, number, graph).run, own, features, batch_size, allocate)
        features = given.untyped(
            _on_all_ranks(given, run) if isinstance(given, ShardedTyped) else run()
        )
    return features


def _join_feature_layers(layers: list[Any]) -> list[tuple[int, Layer]]:
    """Numbers the layers, and joins each that takes only features to the one before it."""
    steps: list[tuple[int, Layer]] = []
    for number, layer in enumerate(layers):
        if takes_graph(layer):
            steps.append((number, layer))
        else:
            first, before = steps.pop() if steps else (number, _destination_rows)
            steps.append((first, partial(_compose, before, layer)))
    return steps


def _destination_rows(block: Any, feat: Any) -> Any:
    return nn.GraphLayer.expand_as_pair(feat, block)[1]


def _compose(first: Layer, second: Callable[[Any], Any], block: Any, feat: Any) -> Any:
    return second(first(block, feat))


def _on_all_ranks(g: ShardedTyped, run: Callable[[], ByType]) -> dict[str, Any]:
    """The tables of every rank's results. A rank may have no nodes of a type, and so no result."""
    with world().collective(_CALLER):
        results = run()
    own = {name: (rows.shape[1:], rows.dtype.str) for name, rows in results.items()}
    layouts = {name: layout for found in world().allgather(own) for name, layout in found.items()}
    return {
        name: g.whole._node_table(name, results.pop(name, np.empty((0, *shape), dtype)))
        for name, (shape, dtype) in sorted(layouts.items())
    }


def _count_graph_layers(layer: mx.gluon.Block) -> int:
    if isinstance(layer, nn.Sequential):
        return sum(map(_count_graph_layers, layer))
    return int(takes_graph(layer))


def _refuse_whole_graph_layer(layer: mx.gluon.Block) -> None:
    if _count_graph_layers(layer) > 1:
        raise ValueError(
            "infer_layerwise: a Sequential of several layers that take the graph reads beyond a "
            "node's neighbours. Pass it as `layers`, and not as one of them"
        )
    reads_sources_edges = isinstance(layer, nn.EdgeWeightNorm) and layer.norm == "both"
    if reads_sources_edges or isinstance(layer, _WHOLE_GRAPH_LAYERS):
        raise ValueError(
            f"infer_layerwise: {type(layer).__name__} reads beyond a node's neighbours, which a "
            "block lacks. Call it on the whole graph, with the result of the layers before it"
        )


class _Step:
    """One layer on one graph. Within, the data of a single graph is a dict of one type."""

    def __init__(self, layer: Layer, number: int, graph: Graphs) -> None:
        self._layer, self._number, self._graph = layer, number, graph
        self._typed = typed_graph(graph, _CALLER)

    def run(
        self, nodes: ByType, features: Any, batch_size: int, allocate: Callable[..., NumpyArray]
    ) -> ByType:
        """The layer's rows for `nodes`, which ascend."""
        raise_pending_errors()  # The probe would take them for the layer's own.
        sampler, results = self.probe(for_gather(features), batch_size), {}
        without_nodes = {
            x: np.arange(0) for x, count in self._typed.num_nodes().items() if not count
        }
        indices = self._typed.untyped(nodes)
        for _, seeds, (block,), inputs in DataLoader(
            self._graph, indices, sampler, batch_size, features=features
        ):
            ids = self.as_numpy(seeds) | without_nodes
            for name, rows in self.apply(block, inputs, ids).items():
                if name in without_nodes:
                    results[name] = rows
                    continue
                if name not in results:
                    results[name] = allocate((len(nodes[name]), *rows.shape[1:]), rows.dtype)
                first = nodes[name].searchsorted(ids[name][0])
                results[name][first : first + len(rows)] = rows
        return results

    def as_numpy(self, nodes: Any) -> ByType:
        return {name: x.asnumpy() for name, x in self._typed.by_type(nodes, "nodes").items()}

    def apply(self, block: Any, inputs: Any, seeds: ByType) -> ByType:
        """The layer's rows for the types that have both seeds and a result."""
        with mx.autograd.pause():
            outputs = self._layer(block, inputs)
        outputs = self._typed.by_type(outputs, f"the result of layer {self._number}")
        results = {name: outputs[name].asnumpy() for name in seeds if name in outputs}
        for name, rows in results.items():
            if len(rows) != len(seeds[name]):
                raise ValueError(
                    f"{_CALLER}: layer {self._number} must give a row for each of a block's "
                    f"{len(seeds[name])} destinations, got shape {rows.shape}"
                )
        return results

    def probe(self, table: Any, limit: int) -> NeighborSampler:
        """A sampler whose blocks the layer takes, with their parent's degrees if it can.

        It refuses a layer whose results for some nodes change when their neighbours, and those
        neighbours' edges, join the block. A layer may be any function, so only a trial can tell.
        """
        sampler, plain_sampler = (
            NeighborSampler([-1], parent_degrees=carries, all_relations=True)
            for carries in (True, False)
        )
        typed = self._typed

        def sources_of(seeds: ByType) -> ByType:
            return self.as_numpy(plain_sampler.sample_blocks(self._graph, typed.untyped(seeds))[0])

        candidates = {name: ids for name, ids in nodes_with_edges(typed).items() if len(ids)}
        if not candidates:
            return plain_sampler
        count = np.clip(limit, 1, _PROBED_NODES)
        few = {name: ids[:: -(-len(ids) // count)] for name, ids in candidates.items()}
        counts, most = typed.num_nodes(), count + max(limit, _PROBED_NODES)
        near = {name: ids[ids < counts[name]][:most] for name, ids in sources_of(few).items()}
        seeds = few, {name: ids for name, ids in near.items() if len(ids)}
        sources = list(map(sources_of, seeds))
        features = [gather(table, typed.untyped(x), "features", typed.ctx)() for x in sources]

        def run(sampler: NeighborSampler, inputs: list[Any]) -> list[ByType]:
            blocks = (sampler.sample_blocks(self._graph, typed.untyped(x))[2][0] for x in seeds)
            return list(map(self.apply, blocks, inputs, seeds))

        def compare(alone: ByType, among_neighbors: ByType) -> None:
            for name, rows in alone.items():
                _require_same([rows, among_neighbors[name][: len(rows)]], self._number)

        # Some of MXNet's own sparse operators fail on a block that carries degrees.
        if not (results := _attempt(lambda: run(sampler, features))):
            sampler, results = plain_sampler, run(plain_sampler, features)
        compare(*results)
        # Nearly constant features hide a dependence, and a layer need not accept any others.
        like = typed.by_type(features[0], "features")
        if all(x.stype == "default" for x in like.values()):
            bits = {name: _random_bits([x[name] for x in sources], like[name]) for name in like}
            inputs = [typed.untyped({name: x[i] for name, x in bits.items()}) for i in (0, 1)]
            if results := _attempt(lambda: run(sampler, inputs)):
                compare(*results)
        return sampler


def _attempt(run: Callable[[], list[ByType]]) -> list[ByType] | None:
    with contextlib.suppress(Exception):
        return run()
    with contextlib.suppress(mx.MXNetError):
        raise_pending_errors()  # Other operators of the call may have failed too.
    return None


def _random_bits(sources: list[NumpyArray], like: mx.nd.NDArray) -> list[mx.nd.NDArray]:
    """Features of 0 and 1, which are also valid ids. A node has the same in every block."""
    nodes = np.unique(np.concatenate(sources))
    bits = np.random.default_rng(0).integers(2, size=(len(nodes), *like.shape[1:]), dtype=np.int8)
    rows = (bits[nodes.searchsorted(ids)].astype(like.dtype) for ids in sources)
    return [from_numpy(x, like.ctx) for x in rows]


def _require_same(results: list[NumpyArray], number: int) -> None:
    alone, among_neighbors = (rows.astype(float) for rows in results)
    # Matrix products round differently for different numbers of rows.
    tolerance = 2e-2 if results[0].dtype == np.float16 else 1e-3
    scale = np.abs(alone[np.isfinite(alone)]).max(initial=0)
    if not np.allclose(alone, among_neighbors, tolerance, tolerance * scale, equal_nan=True):
        raise ValueError(
            f"infer_layerwise: the result of layer {number} for a node depends on the rest of its "
            "block, so it would not be that on the whole graph. A layer may read only a node's "
            "neighbours: list each step of a deeper one as a layer of its own"
        )
