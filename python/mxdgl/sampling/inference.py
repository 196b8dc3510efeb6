import contextlib
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import mxnet as mx
import numpy as np
from mxdgl import nn
from mxdgl._mxnet.arrays import NumpyArray, from_numpy
from mxdgl._mxnet.forks import raise_pending_errors
from mxdgl.graph import Graph
from mxdgl.sampling._tables import for_gather, for_loader, gather
from mxdgl.sampling.block import Block
from mxdgl.sampling.dataloader import DataLoader
from mxdgl.sampling.neighbor import NeighborSampler
from mxnet.ndarray.sparse import CSRNDArray

Layer: TypeAlias = Callable[[Graph, mx.nd.NDArray], mx.nd.NDArray]

_PROBED_NODES = 64
_WHOLE_GRAPH_LAYERS = (
    *(nn.APPNPConv, nn.ChebConv, nn.GatedGraphConv, nn.SGConv, nn.TAGConv),
    *(nn.DenseChebConv, nn.DenseGraphConv, nn.DenseSAGEConv),
    *(nn.AvgPooling, nn.MaxPooling, nn.SumPooling),
    *(nn.GlobalAttentionPooling, nn.Set2Set, nn.SortPooling),
)


def infer_layerwise(
    g: CSRNDArray,
    layers: Iterable[Layer],
    features: Any,
    batch_size: int = 4096,
    *,
    allocate: Callable[[tuple[int, ...], Any], NumpyArray] = np.empty,
) -> NumpyArray:
    """Applies each layer to every node, a block at a time, before going on to the next layer.

    Beside two layers' results it holds only a few blocks, each with all the neighbours of
    `batch_size` nodes. `allocate(shape, dtype)` makes each result, and may return a memory map.

    The result is that on the whole graph. A layer that reads more than a node's neighbours, as
    `APPNPConv`, `SGConv` and pooling do, is refused. To find out, each layer is tried on a few
    small blocks before its first batch.
    """
    layers = list(layers)
    samplers = [NeighborSampler([-1], parent_degrees=carries) for carries in (True, False)]
    for layer in layers:
        if isinstance(layer, mx.gluon.Block):
            layer.apply(_refuse_whole_graph_layer)
    graph = for_loader(Graph(g))
    nodes = np.arange(graph.num_dst)
    if layers and not len(nodes):
        raise ValueError("infer_layerwise: the graph must have nodes")
    for number, layer in enumerate(layers):
        raise_pending_errors()  # The probe would take them for the layer's own.
        sampler = _probe(layer, number, graph, samplers, for_gather(features), batch_size)
        loader = DataLoader(graph, nodes, sampler, batch_size, features=features)
        result, done = None, 0
        for _, _, (block,), inputs in loader:
            rows = _apply(layer, number, block, inputs)
            if result is None:
                result = allocate((len(nodes), *rows.shape[1:]), rows.dtype)
            result[done : done + len(rows)] = rows
            done += len(rows)
        features = result
    return features


def _refuse_whole_graph_layer(layer: mx.gluon.Block) -> None:
    if isinstance(layer, nn.Sequential) and len(layer) > 1:
        raise ValueError(
            "infer_layerwise: a Sequential of several layers reads beyond a node's neighbours. "
            "Pass it as `layers`, and not as one of them"
        )
    reads_sources_edges = isinstance(layer, nn.EdgeWeightNorm) and layer.norm == "both"
    if reads_sources_edges or isinstance(layer, _WHOLE_GRAPH_LAYERS):
        raise ValueError(
            f"infer_layerwise: {type(layer).__name__} reads beyond a node's neighbours, which a "
            "block lacks. Call it on the whole graph, with the result of the layers before it"
        )


def _apply(layer: Layer, number: int, block: Block, inputs: mx.nd.NDArray) -> NumpyArray:
    with mx.autograd.pause():
        rows = layer(block, inputs).asnumpy()
    if len(rows) != block.num_dst:
        raise ValueError(
            f"infer_layerwise: layer {number} must give a row for each of a block's "
            f"{block.num_dst} destinations, got shape {rows.shape}"
        )
    return rows


def _probe(
    layer: Layer, number: int, graph: Graph, samplers: list[NeighborSampler], table: Any, limit: int
) -> NeighborSampler:
    """The first of two samplers whose blocks the layer takes.

    It refuses a layer whose results for some nodes change when their neighbours, and those
    neighbours' edges, join the block. A layer may be any function, so only a trial can tell.
    """
    sampler, plain_sampler = samplers
    candidates = np.flatnonzero(graph.in_degrees().asnumpy())
    if not len(candidates):
        return plain_sampler
    few = candidates[:: -(-len(candidates) // np.clip(limit, 1, _PROBED_NODES))]
    near = plain_sampler.sample_blocks(graph, few)[0].asnumpy()
    seeds = few, near[near < graph.num_dst][: len(few) + max(limit, _PROBED_NODES)]
    sources = [plain_sampler.sample_blocks(graph, nodes)[0].asnumpy() for nodes in seeds]
    features = [gather(table, nodes, "features", graph.ctx)() for nodes in sources]

    def run(sampler: NeighborSampler, inputs: list[mx.nd.NDArray]) -> list[NumpyArray]:
        blocks = (sampler.sample_blocks(graph, nodes)[2][0] for nodes in seeds)
        return [_apply(layer, number, *x)[: len(few)] for x in zip(blocks, inputs, strict=True)]

    # Some of MXNet's own sparse operators fail on a block that carries degrees.
    if not (results := _attempt(lambda: run(sampler, features))):
        sampler, results = plain_sampler, run(plain_sampler, features)
    _require_same(results, number)
    # Nearly constant features hide a dependence, and a layer need not accept any others.
    if features[0].stype == "default" and (
        results := _attempt(lambda: run(sampler, _random_bits(sources, features[0])))
    ):
        _require_same(results, number)
    return sampler


def _attempt(run: Callable[[], list[NumpyArray]]) -> list[NumpyArray] | None:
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
