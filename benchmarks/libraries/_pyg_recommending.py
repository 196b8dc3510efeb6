"""The jobs of _mxdgl_recommending.py in PyTorch Geometric."""

from typing import Any
from unittest import mock

import numpy as np
import torch
from torch_geometric import nn

import recommending
from graphs import HEADS, HIDDEN, Case
from libraries import Timed, with_torch
from libraries._torch_recommending import lightgcn_job, typed_job
from recommending import NTYPES, RELATIONS


def hgt(case: Case) -> Timed:
    edges = {key: torch.tensor(x) for key, x in recommending.typed_edges(case).items()}
    layer = nn.HGTConv(case.width, HIDDEN, (NTYPES, RELATIONS), HEADS)

    def call(arrays: list[Any]) -> Any:
        with mock.patch("torch.nn.functional.gelu", lambda x: x):  # DGL's layer has none.
            return layer(dict(zip(NTYPES, arrays, strict=True)), edges).values()

    return typed_job(case, layer, call)


def lightgcn(case: Case) -> Timed:
    products = np.bincount(case.src)[case.src] * np.bincount(case.dst)[case.dst]
    matrix = with_torch.csr_tensor(case, (products**-0.5).astype(np.float32))
    layer, src, dst = nn.LGConv(normalize=False), torch.tensor(case.src), torch.tensor(case.dst)
    return lightgcn_job(
        case, lambda x: layer(x, matrix), lambda h, others: (h[src] * (h[others] - h[dst])).sum(1)
    )
