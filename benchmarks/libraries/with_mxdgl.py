from functools import partial
from typing import Any

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import ops

from graphs import FANOUTS, HEAD_WIDTH, HEADS, Case
from libraries import Timed
from libraries._dgl_operators import operator_jobs
from libraries._mxdgl_gin import gin_epoch, gin_loader_epoch  # noqa: F401
from libraries._mxdgl_kge import complex_step, rotate_step, transe_l1_step  # noqa: F401
from libraries._mxdgl_layers import *  # noqa: F403
from libraries._mxdgl_models import gat_epoch, gcn_epoch, sage_epoch  # noqa: F401
from libraries._mxdgl_recommending import hgt, lightgcn, top_k  # noqa: F401
from libraries._mxdgl_structure import *  # noqa: F403
from libraries._mxnet import forward, with_gradients


def to_numpy(result: Any) -> Any:
    if isinstance(result, np.ndarray):
        return result
    return result.asnumpy() if result.stype == "default" else result.in_degrees().asnumpy()


def _graph(case: Case) -> mxdgl.Graph:
    return mxdgl.from_edges(case.src, case.dst, case.num_nodes)


globals().update(operator_jobs(ops, _graph, forward, with_gradients))


def attention_backward(case: Case) -> Timed:
    return with_gradients(partial(ops.graph_attention, _graph(case)), *case.attention_inputs())


def segment_sum(case: Case) -> Timed:
    return forward(ops.segment_reduce, case.degrees(), case.edge_data(HEAD_WIDTH))


def segment_softmax(case: Case) -> Timed:
    return forward(ops.segment_softmax, case.degrees(), case.edge_data(HEADS))


def segment_mm_backward(case: Case) -> Timed:
    function = partial(ops.segment_mm, seglen_a=mx.nd.array(np.bincount(case.relations())))
    return with_gradients(function, case.node_data(seed=2), case.node_data(), case.matrices())


def gather_mm(case: Case) -> Timed:
    return forward(ops.gather_mm, case.node_data(), case.matrices(), case.relations())


def sample_blocks(case: Case) -> Timed:
    """Draws differ between libraries, so what is compared is the seeds' numbers of edges."""
    graph, batches = _graph(case), case.seed_batches()
    sampler = mxdgl.sampling.NeighborSampler(FANOUTS)

    def run() -> list[Any]:
        blocks = sampler.sample_blocks(graph, next(batches))[2]
        mx.nd.waitall()
        return blocks[-1:]

    return run


def subgraph(case: Case) -> Timed:
    return forward(partial(ops.dgl_subgraph, _graph(case)), case.tenth_of_nodes())


def edge_ids(case: Case) -> Timed:
    src, dst = case.some_edges()
    return forward(partial(ops.edge_id, _graph(case)), dst, src)


def linear(case: Case) -> Timed:
    return forward(ops.linear, *case.linear_inputs()[1:])


def linear_backward(case: Case) -> Timed:
    return with_gradients(partial(ops.linear, activation="elu"), *case.linear_inputs())


def copy_u_sum_float16(case: Case) -> Timed:
    return forward(partial(ops.copy_u_sum, _graph(case)), case.node_data().astype(np.float16))


def _reordered_sum(algorithm: str, case: Case) -> Timed:
    graph = mxdgl.reorder_graph(_graph(case), algorithm)
    return forward(partial(ops.copy_u_sum, graph), case.node_data())


copy_u_sum_rcmk = partial(_reordered_sum, "rcmk")
copy_u_sum_degree = partial(_reordered_sum, "degree")
