from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.graph import Graph
from mxdgl.nn import APPNPConv, AvgPooling, MaxPooling, SumPooling
from mxdgl.sampling._tables import for_gather, for_loader, gather
from mxdgl.sampling.block import Block
from mxdgl.sampling.dataloader import DataLoader
from mxdgl.sampling.neighbor import NeighborSampler
from mxnet.ndarray.sparse import CSRNDArray

Layer: TypeAlias = Callable[[Graph, mx.nd.NDArray], mx.nd.NDArray]

_PROBED_NODES = 64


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
    `APPNPConv` and pooling do, is refused.
    """
    layers, sampler = list(layers), NeighborSampler([-1], parent_degrees=True)
    for layer in layers:
        if isinstance(layer, mx.gluon.Block):
            layer.apply(_refuse_whole_graph_layer)
    graph = for_loader(Graph(g))
    nodes = np.arange(graph.num_dst)
    if layers and not len(nodes):
        raise ValueError("infer_layerwise: the graph must have nodes")
    for number, layer in enumerate(layers):
        loader = DataLoader(graph, nodes, sampler, batch_size, features=features)
        result, done = None, 0
        for _, _, (block,), inputs in loader:
            rows = _apply(layer, number, block, inputs)
            if result is None:
                _probe(layer, number, graph, sampler, features, batch_size)
                result = allocate((len(nodes), *rows.shape[1:]), rows.dtype)
            result[done : done + len(rows)] = rows
            done += len(rows)
        features = result
    return features


def _refuse_whole_graph_layer(layer: mx.gluon.Block) -> None:
    if isinstance(layer, APPNPConv | AvgPooling | MaxPooling | SumPooling):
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
    layer: Layer, number: int, graph: Graph, sampler: NeighborSampler, features: Any, limit: int
) -> None:
    """Refuses a layer whose results for some nodes change when their neighbours, and those
    neighbours' edges, join the block. A layer may be any function, so only a trial can tell.
    """
    table, candidates = for_gather(features), np.flatnonzero(graph.in_degrees().asnumpy())
    if not len(candidates):
        return
    few = nodes = candidates[:: -(-len(candidates) // min(_PROBED_NODES, limit))]
    results = []
    for _ in range(2):
        input_nodes, _, (block,) = sampler.sample_blocks(graph, nodes)
        inputs = gather(table, input_nodes, "features", graph.ctx)
        results.append(_apply(layer, number, block, inputs)[: len(few)])
        nodes = input_nodes.asnumpy()[: len(few) + max(limit, _PROBED_NODES)]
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
