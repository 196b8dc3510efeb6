"""What the libraries built on PyTorch share."""

from collections.abc import Callable
from typing import Any

import torch

from libraries import Timed


def forward(function: Callable[..., Any], *inputs: Any) -> Timed:
    tensors = [torch.tensor(array) for array in inputs]
    return torch.no_grad()(lambda: [function(*tensors)])


def with_gradients(function: Callable[..., Any], upstream: Any, *inputs: Any) -> Timed:
    tensors = [torch.tensor(array, requires_grad=True) for array in inputs]
    head = torch.tensor(upstream)

    def run() -> list[Any]:
        result = function(*tensors)
        return [result.detach(), *torch.autograd.grad(result, tensors, head)]

    return run
