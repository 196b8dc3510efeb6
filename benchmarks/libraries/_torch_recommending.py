"""What the peers on PyTorch share for the jobs of _mxdgl_recommending.py."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import recommending
from graphs import Case
from libraries import Timed
from libraries._torch import with_gradients
from recommending import QUERIES, ROUNDS, K

_BATCH = 256


def typed_job(case: Case, layer: Any, call: Callable[[list[Any]], Any]) -> Timed:
    for name, parameter in layer.named_parameters():
        parameter.data[:] = torch.tensor(recommending.first_value(name, tuple(parameter.shape)))
    upstream, arrays = ([*map(torch.tensor, recommending.typed_data(case, i))] for i in (2, 0))
    wanted = [*(x.requires_grad_() for x in arrays), *layer.parameters()]

    def run() -> list[Any]:
        results = [*call(arrays)]
        gradients = torch.autograd.grad(results, wanted, upstream, allow_unused=True)
        return [*(x.detach() for x in results), *gradients[: len(arrays)]]

    return run


def lightgcn_job(case: Case, propagate: Callable[[Any], Any], margins: Callable[..., Any]) -> Timed:
    others = torch.tensor(recommending.negatives(case))

    def loss(rows: Any) -> Any:
        rounds = [rows]
        for _ in range(ROUNDS):
            rounds.append(propagate(rounds[-1]))
        hidden = sum(rounds[1:], rows) / len(rounds)
        return torch.nn.functional.softplus(margins(hidden, others)).mean().view(1)

    return with_gradients(loss, np.ones(1, np.float32), case.node_data())


def top_k(case: Case) -> Timed:
    queries, rows = (torch.tensor(case.node_data(seed=seed)) for seed in range(2))
    src, dst = map(torch.tensor, recommending.seen(case))
    batches = [
        (i, src[src // _BATCH == i] % _BATCH, dst[src // _BATCH == i])
        for i in range(QUERIES // _BATCH)
    ]

    def run() -> list[Any]:
        best = []
        for i, *seen in batches:
            scores = queries[i * _BATCH : (i + 1) * _BATCH] @ rows.T
            scores[tuple(seen)] = -torch.inf
            best.append(scores.topk(K).values)
        return [torch.cat(best)]

    return run
