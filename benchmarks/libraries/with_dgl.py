"""DGL on PyTorch, with int32 indices and all formats built beforehand."""

from functools import partial
from typing import Any

import dgl
import numpy as np
import torch

from graphs import Case
from libraries import Timed
from libraries._torch import forward, with_gradients


def to_numpy(result: Any) -> Any:
    array = (result.in_degrees() if isinstance(result, dgl.DGLGraph) else result).numpy()
    return np.nan_to_num(array, neginf=0)  # DGL's maximum over no edges is -inf.


def _graph(case: Case) -> Any:
    ends = (torch.tensor(case.src), torch.tensor(case.dst))
    graph = dgl.graph(ends, num_nodes=case.num_nodes, idtype=torch.int32)
    graph.create_formats_()
    return graph


def copy_u_sum(case: Case) -> Timed:
    return forward(partial(dgl.ops.copy_u_sum, _graph(case)), case.node_data())


def u_mul_e_sum(case: Case) -> Timed:
    return forward(partial(dgl.ops.u_mul_e_sum, _graph(case)), case.node_data(), case.edge_data(1))


def copy_u_max(case: Case) -> Timed:
    return forward(partial(dgl.ops.copy_u_max, _graph(case)), case.node_data())


def copy_u_sum_backward(case: Case) -> Timed:
    function = partial(dgl.ops.copy_u_sum, _graph(case))
    return with_gradients(function, case.node_data(seed=2), case.node_data())


def u_mul_e_sum_backward(case: Case) -> Timed:
    function = partial(dgl.ops.u_mul_e_sum, _graph(case))
    return with_gradients(function, case.node_data(seed=2), case.node_data(), case.edge_data(1))


def subgraph(case: Case) -> Timed:
    function = partial(dgl.node_subgraph, _graph(case), store_ids=False)
    return forward(function, case.tenth_of_nodes().astype(np.int32))


def edge_ids(case: Case) -> Timed:
    return forward(_graph(case).edge_ids, *(ends.astype(np.int32) for ends in case.some_edges()))
