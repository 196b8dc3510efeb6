"""DGL on PyTorch, with int32 indices and all formats built beforehand."""

from functools import partial
from typing import Any

import dgl
import numpy as np
import torch

from graphs import FANOUTS, HEAD_WIDTH, HEADS, Case
from libraries import Timed
from libraries._dgl import graph_of
from libraries._dgl_layers import *  # noqa: F403
from libraries._dgl_models import gat_epoch, gcn_epoch, gin_epoch, gin_loader_epoch, sage_epoch  # noqa: F401
from libraries._dgl_operators import operator_jobs
from libraries._dgl_recommending import hgt, lightgcn  # noqa: F401
from libraries._dgl_structure import *  # noqa: F403
from libraries._torch import forward, with_gradients


def to_numpy(result: Any) -> Any:
    array = (result.in_degrees() if isinstance(result, dgl.DGLGraph) else result).numpy()
    return np.nan_to_num(array, neginf=0)  # DGL's maximum over no edges is -inf.


globals().update(operator_jobs(dgl.ops, graph_of, forward, with_gradients))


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
