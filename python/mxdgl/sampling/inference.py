from collections.abc import Callable, Iterable
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.graph import Graph
from mxdgl.sampling.dataloader import DataLoader
from mxdgl.sampling.neighbor import NeighborSampler
from mxnet.ndarray.sparse import CSRNDArray


def infer_layerwise(
    g: CSRNDArray,
    layers: Iterable[Callable[[Graph, mx.nd.NDArray], mx.nd.NDArray]],
    features: Any,
    batch_size: int = 4096,
    *,
    allocate: Callable[[tuple[int, ...], Any], NumpyArray] = np.empty,
) -> NumpyArray:
    """Applies each layer to every node, a block at a time, before going on to the next layer.

    Beside two layers' results it holds only a few blocks, each with all the neighbours of
    `batch_size` nodes. `allocate(shape, dtype)` makes each result, and may return a memory map.

    A block has only some of a source's edges, so layers that divide by out-degrees differ from
    their results on the whole graph.
    """
    nodes, sampler = np.arange(Graph(g).num_dst), NeighborSampler([-1])
    for layer in layers:
        result, done = None, 0
        for _, _, (block,), inputs in DataLoader(g, nodes, sampler, batch_size, features=features):
            with mx.autograd.pause():
                rows = layer(block, inputs).asnumpy()
            if result is None:
                result = allocate((len(nodes), *rows.shape[1:]), rows.dtype)
            result[done : done + len(rows)] = rows
            done += len(rows)
        if result is None:
            raise ValueError("infer_layerwise: the graph must have nodes")
        features = result
    return features
