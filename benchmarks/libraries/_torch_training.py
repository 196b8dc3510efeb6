"""The training loop of the libraries built on PyTorch."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.nn import functional

from graphs import Case
from libraries import Training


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
