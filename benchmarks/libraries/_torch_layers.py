"""The jobs of _mxdgl_layers.py, for the libraries built on PyTorch."""

from collections.abc import Callable
from typing import Any

import torch

import edge_layers
from graphs import Case
from libraries import Timed


def layer_job(job: str, case: Case, layer: Any, call: Callable[..., Any]) -> Timed:
    for parameter in layer.parameters():
        parameter.data[:] = torch.tensor(edge_layers.first_value(tuple(parameter.shape)))
    upstream, *arrays = map(torch.tensor, edge_layers.inputs(case, job))
    wanted = [*(x.requires_grad_() for x in arrays), *layer.parameters()]

    def run() -> list[Any]:
        result = call(*arrays).view_as(upstream)
        return [result.detach(), *torch.autograd.grad(result, wanted, upstream)[: len(arrays)]]

    return run
