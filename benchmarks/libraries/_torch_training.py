"""The training loop of the libraries built on PyTorch."""

from collections.abc import Callable, Iterator
from typing import Any

import dgl
import torch
from torch.nn import functional

from graphs import BATCH_SIZE, FANOUTS, Case
from libraries import Training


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


def training(
    case: Case,
    graph: Any,
    layers: list[Any],
    call: Callable[[int, Any, Any], Any],
    first_gradient: Callable[[], Any],
    batches: Callable[[], Iterator[Any]] | None = None,
) -> Training:
    """`call(i, graph, hidden)` runs layer i, with its dropout and activation."""
    features, labels = torch.tensor(case.node_data()), torch.tensor(case.labels())
    whole = ([graph] * len(layers), features, labels)
    model = torch.nn.ModuleList(layers)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.001)

    def backward(graphs: list[Any], hidden: Any, labels: Any, is_training: bool = True) -> Any:
        model.train(is_training)
        optimizer.zero_grad()
        for i, graph in enumerate(graphs):
            hidden = call(i, graph, hidden)
        functional.cross_entropy(hidden, labels).backward()
        return hidden.detach()

    def step(*batch: Any) -> None:
        backward(*batch)
        optimizer.step()

    def epoch() -> None:
        if not batches:
            return step(*whole)
        for inputs, seeds, blocks in batches():
            step(blocks, features.index_select(0, inputs), labels[seeds])

    return Training(epoch, lambda: [backward(*whole, is_training=False), first_gradient()])
