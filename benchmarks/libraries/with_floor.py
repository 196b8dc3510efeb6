"""What an epoch cannot do without: its sampling and aggregations, each run as a kernel alone.

The matrix products are only counted, for the harness to price at the best rate that it measures.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import mxdgl
import numpy as np
from mxdgl import ops
from mxdgl.ops._spmm import aggregate

from graphs import BATCH_SIZE, BATCHES, CLASSES, FANOUTS, HEAD_WIDTH, HEADS, HIDDEN, Case
from libraries import Floor, Timed
from libraries._mxnet import forward, with_gradients


def _floor(calls: list[Timed], multiplications: float) -> Floor:
    def run() -> None:
        for call in calls:
            call()

    return Floor(run, 2 * multiplications)


def _aggregations(graphs: list[Any], widths: list[int], **options: Any) -> list[Timed]:
    """The first layer's input needs no gradient."""
    calls = []
    for i, (graph, width) in enumerate(zip(graphs, widths, strict=True)):
        function: Callable[..., Any] = partial(aggregate, graph, edge_weight=None, **options)
        upstream, features = (np.ones((rows, width), np.float32) for rows in graph.shape)
        calls.append(
            with_gradients(function, upstream, features) if i else forward(function, features)
        )
    return calls


def gcn_epoch(case: Case) -> Floor:
    graph = mxdgl.from_edges(case.src, case.dst, case.num_nodes)
    calls = _aggregations([graph] * 3, [case.width, HIDDEN, CLASSES], norm="both")
    return _floor(calls, case.num_nodes * HIDDEN * (2 * case.width + 3 * HIDDEN + 3 * CLASSES))


def gat_epoch(case: Case) -> Floor:
    graph = mxdgl.from_edges(case.src, case.dst, case.num_nodes)
    attend = partial(ops.graph_attention, graph, dropout=case.dropout)
    calls = [
        with_gradients(
            attend, *(case.node_data(heads, x, seed=i) for i, x in enumerate((width, width, 1, 1)))
        )
        for heads, width in ((HEADS, HEAD_WIDTH), (1, CLASSES))
    ]
    products = 2 * case.width * (HIDDEN + 2 * HEADS) + 3 * HIDDEN * (CLASSES + 2)
    return _floor(calls, case.num_nodes * products)


def sage_epoch(case: Case) -> Floor:
    graph = mxdgl.from_edges(case.src, case.dst, case.num_nodes)
    sampler, batches = mxdgl.sampling.NeighborSampler(FANOUTS), case.seed_batches()

    def sample() -> Any:
        return sampler.sample_blocks(graph, next(batches))[2]

    blocks = sample()
    calls = [sample, *_aggregations(blocks, [case.width, HIDDEN, CLASSES], reduce="mean")]
    first, second = (block.shape[0] for block in blocks[:2])
    products = 4 * first * case.width + 6 * second * HIDDEN + 3 * (second + BATCH_SIZE) * CLASSES
    return _floor(calls * BATCHES, BATCHES * HIDDEN * products)
