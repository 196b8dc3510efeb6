"""DGL's graph of a case, and its sampled batches."""

from collections.abc import Callable, Iterator
from typing import Any

import dgl
import torch

from graphs import BATCH_SIZE, FANOUTS, Case


def graph_of(case: Case, idtype: Any = torch.int32) -> Any:
    """DGL's kernels are faster with int32, but its fused sampler needs int64."""
    ends = (torch.tensor(case.src), torch.tensor(case.dst))
    graph = dgl.graph(ends, num_nodes=case.num_nodes, idtype=idtype)
    graph.create_formats_()
    return graph


def sampled_batches(case: Case, convert: Callable[[Any], Any]) -> Callable[[], Iterator[Any]]:
    """An epoch's input nodes, seeds and blocks, which DGL samples and `convert` may change."""
    graph, nodes = graph_of(case, torch.int64), torch.tensor(case.training_nodes())
    sampler = dgl.dataloading.NeighborSampler(FANOUTS)

    def batches() -> Iterator[Any]:
        for seeds in nodes[torch.randperm(len(nodes))].split(BATCH_SIZE):
            inputs, _, blocks = sampler.sample_blocks(graph, seeds)
            yield inputs, seeds, list(map(convert, blocks))

    return batches
