"""The model of _mxdgl_gin.py, for the libraries built on PyTorch."""

from collections.abc import Callable, Iterable
from typing import Any

import torch

from graphs import initial_value
from libraries import Training
from structure import GIN_CLASSES, GIN_DEPTH, GIN_WIDTH


def gin_training(
    make_layer: Callable[[Any], Any],
    read_out: Callable[[Any, Any], tuple[Any, Any]],
    make_loader: Callable[[bool], Iterable[Any]],
) -> Training:
    """`read_out(layers, batch)` gives a row for each graph, and the labels."""

    def perceptron() -> Any:
        steps = [(torch.nn.Linear(GIN_WIDTH, GIN_WIDTH), torch.nn.ReLU(True)) for _ in range(2)]
        return torch.nn.Sequential(*steps[0], *steps[1])

    layers = [make_layer(perceptron()) for _ in range(GIN_DEPTH)]
    head, loader = torch.nn.Linear(GIN_WIDTH, GIN_CLASSES), make_loader(True)
    model = torch.nn.ModuleList([*layers, head])
    for name, parameter in model.named_parameters():
        parameter.data[:] = torch.tensor(initial_value(name, tuple(parameter.shape)))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.001)

    def epoch() -> None:
        for batch in loader:
            optimizer.zero_grad()
            rows, labels = read_out(layers, batch)
            torch.nn.functional.cross_entropy(head(rows), labels).backward()
            optimizer.step()

    def check() -> list[Any]:
        return [head(read_out(layers, next(iter(make_loader(False))))[0]).detach()]

    return Training(epoch, check)
