from collections.abc import Callable
from functools import partial
from typing import Any

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import ops

from graphs import FANOUTS, HEAD_WIDTH, HEADS, Case
from libraries import Timed


def to_numpy(result: Any) -> Any:
    return result.asnumpy() if result.stype == "default" else result.in_degrees().asnumpy()


def _graph(case: Case) -> mxdgl.Graph:
    return mxdgl.from_edges(case.src, case.dst, case.num_nodes)


def _forward(function: Callable[..., Any], *inputs: Any) -> Timed:
    arrays = [mx.nd.array(array, dtype=array.dtype) for array in inputs]

    def run() -> list[Any]:
        result = function(*arrays)
        result.wait_to_read()
        return [result]

    return run


def _with_gradients(function: Callable[..., Any], upstream: Any, *inputs: Any) -> Timed:
    arrays, head = list(map(mx.nd.array, inputs)), mx.nd.array(upstream)
    for array in arrays:
        array.attach_grad()

    def run() -> list[Any]:
        with mx.autograd.record():
            result = function(*arrays)
        result.backward(head)
        mx.nd.waitall()
        return [result, *(array.grad for array in arrays)]

    return run


def copy_u_sum(case: Case) -> Timed:
    return _forward(partial(ops.copy_u_sum, _graph(case)), case.node_data())


def u_mul_e_sum(case: Case) -> Timed:
    return _forward(partial(ops.u_mul_e_sum, _graph(case)), case.node_data(), case.edge_data(1))


def copy_u_max(case: Case) -> Timed:
    return _forward(partial(ops.copy_u_max, _graph(case)), case.node_data())


def copy_u_sum_backward(case: Case) -> Timed:
    return _with_gradients(
        partial(ops.copy_u_sum, _graph(case)), case.node_data(seed=2), case.node_data()
    )


def u_mul_e_sum_backward(case: Case) -> Timed:
    inputs = (case.node_data(), case.edge_data(1))
    return _with_gradients(partial(ops.u_mul_e_sum, _graph(case)), case.node_data(seed=2), *inputs)


def u_dot_v(case: Case) -> Timed:
    return _forward(partial(ops.u_dot_v, _graph(case)), case.node_data(), case.node_data(seed=1))


def edge_softmax(case: Case) -> Timed:
    return _forward(partial(ops.edge_softmax, _graph(case)), case.edge_data(HEADS, 1))


def attention_backward(case: Case) -> Timed:
    return _with_gradients(partial(ops.graph_attention, _graph(case)), *case.attention_inputs())


def segment_sum(case: Case) -> Timed:
    return _forward(ops.segment_reduce, case.degrees(), case.edge_data(HEAD_WIDTH))


def segment_softmax(case: Case) -> Timed:
    return _forward(ops.segment_softmax, case.degrees(), case.edge_data(HEADS))


def segment_mm_backward(case: Case) -> Timed:
    function = partial(ops.segment_mm, seglen_a=mx.nd.array(np.bincount(case.relations())))
    return _with_gradients(function, case.node_data(seed=2), case.node_data(), case.matrices())


def gather_mm(case: Case) -> Timed:
    return _forward(ops.gather_mm, case.node_data(), case.matrices(), case.relations())


def sample_blocks(case: Case) -> Timed:
    """Draws differ between libraries, so what is compared is the seeds' numbers of edges."""
    graph, sampler, batches = (
        _graph(case),
        mxdgl.sampling.NeighborSampler(FANOUTS),
        case.seed_batches(),
    )

    def run() -> list[Any]:
        blocks = sampler.sample_blocks(graph, next(batches))[2]
        mx.nd.waitall()
        return blocks[-1:]

    return run


def subgraph(case: Case) -> Timed:
    return _forward(partial(ops.dgl_subgraph, _graph(case)), case.tenth_of_nodes())


def edge_ids(case: Case) -> Timed:
    src, dst = case.some_edges()
    return _forward(partial(ops.edge_id, _graph(case)), dst, src)
