"""DGL on PyTorch, with int32 indices and all formats built beforehand."""

from functools import partial
from typing import Any

import dgl
import numpy as np
import torch

from graphs import FANOUTS, HEAD_WIDTH, HEADS, Case
from libraries import Timed
from libraries._dgl_models import gat_epoch, gcn_epoch, graph_of, sage_epoch  # noqa: F401
from libraries._torch import forward, with_gradients


def to_numpy(result: Any) -> Any:
    array = (result.in_degrees() if isinstance(result, dgl.DGLGraph) else result).numpy()
    return np.nan_to_num(array, neginf=0)  # DGL's maximum over no edges is -inf.


def copy_u_sum(case: Case) -> Timed:
    return forward(partial(dgl.ops.copy_u_sum, graph_of(case)), case.node_data())


def u_mul_e_sum(case: Case) -> Timed:
    return forward(
        partial(dgl.ops.u_mul_e_sum, graph_of(case)), case.node_data(), case.edge_data(1)
    )


def copy_u_max(case: Case) -> Timed:
    return forward(partial(dgl.ops.copy_u_max, graph_of(case)), case.node_data())


def copy_u_sum_backward(case: Case) -> Timed:
    function = partial(dgl.ops.copy_u_sum, graph_of(case))
    return with_gradients(function, case.node_data(seed=2), case.node_data())


def u_mul_e_sum_backward(case: Case) -> Timed:
    function = partial(dgl.ops.u_mul_e_sum, graph_of(case))
    return with_gradients(function, case.node_data(seed=2), case.node_data(), case.edge_data(1))


def u_dot_v(case: Case) -> Timed:
    return forward(
        partial(dgl.ops.u_dot_v, graph_of(case)), case.node_data(), case.node_data(seed=1)
    )


def edge_softmax(case: Case) -> Timed:
    return forward(partial(dgl.ops.edge_softmax, graph_of(case)), case.edge_data(HEADS, 1))


def attention_backward(case: Case) -> Timed:
    graph = graph_of(case)

    def attend(feat: Any, src_score: Any, dst_score: Any) -> Any:
        logits = torch.nn.functional.leaky_relu(dgl.ops.u_add_v(graph, src_score, dst_score), 0.2)
        return dgl.ops.u_mul_e_sum(graph, feat, dgl.ops.edge_softmax(graph, logits))

    return with_gradients(attend, *case.attention_inputs())


def segment_sum(case: Case) -> Timed:
    return forward(dgl.ops.segment_reduce, case.degrees(), case.edge_data(HEAD_WIDTH))


def segment_softmax(case: Case) -> Timed:
    return forward(dgl.ops.segment_softmax, case.degrees(), case.edge_data(HEADS))


def segment_mm_backward(case: Case) -> Timed:
    function = partial(dgl.ops.segment_mm, seglen_a=torch.tensor(np.bincount(case.relations())))
    return with_gradients(function, case.node_data(seed=2), case.node_data(), case.matrices())


def gather_mm(case: Case) -> Timed:
    function = partial(dgl.ops.gather_mm, idx_b=torch.tensor(case.relations()))
    return forward(function, case.node_data(), case.matrices())


def sample_blocks(case: Case) -> Timed:
    graph, batches = graph_of(case, torch.int64), case.seed_batches()
    sampler = dgl.dataloading.NeighborSampler(FANOUTS)
    return lambda: sampler.sample_blocks(graph, torch.from_numpy(next(batches)))[2][-1:]


def subgraph(case: Case) -> Timed:
    function = partial(dgl.node_subgraph, graph_of(case), store_ids=False)
    return forward(function, case.tenth_of_nodes().astype(np.int32))


def edge_ids(case: Case) -> Timed:
    return forward(graph_of(case).edge_ids, *(ends.astype(np.int32) for ends in case.some_edges()))
