from collections.abc import Callable
from typing import Any

import mxdgl
import mxnet as mx
from mxdgl import ops

from graphs import Case
from libraries import Timed


def to_numpy(result: Any) -> Any:
    return result.asnumpy() if result.stype == "default" else result.in_degrees().asnumpy()


def _graph(case: Case) -> mxdgl.Graph:
    return mxdgl.from_edges(case.src, case.dst, case.num_nodes)


def _forward(function: Callable[..., Any], case: Case, *inputs: Any) -> Timed:
    graph, arrays = _graph(case), [mx.nd.array(array, dtype=array.dtype) for array in inputs]

    def run() -> list[Any]:
        result = function(graph, *arrays)
        result.wait_to_read()
        return [result]

    return run


def _with_gradients(function: Callable[..., Any], case: Case, upstream: Any, *inputs: Any) -> Timed:
    graph, arrays, head = _graph(case), list(map(mx.nd.array, inputs)), mx.nd.array(upstream)
    for array in arrays:
        array.attach_grad()

    def run() -> list[Any]:
        with mx.autograd.record():
            result = function(graph, *arrays)
        result.backward(head)
        mx.nd.waitall()
        return [result, *(array.grad for array in arrays)]

    return run


def copy_u_sum(case: Case) -> Timed:
    return _forward(ops.copy_u_sum, case, case.node_data())


def u_mul_e_sum(case: Case) -> Timed:
    return _forward(ops.u_mul_e_sum, case, case.node_data(), case.edge_data(1))


def copy_u_max(case: Case) -> Timed:
    return _forward(ops.copy_u_max, case, case.node_data())


def copy_u_sum_backward(case: Case) -> Timed:
    return _with_gradients(ops.copy_u_sum, case, case.node_data(seed=2), case.node_data())


def u_mul_e_sum_backward(case: Case) -> Timed:
    inputs = (case.node_data(), case.edge_data(1))
    return _with_gradients(ops.u_mul_e_sum, case, case.node_data(seed=2), *inputs)


def subgraph(case: Case) -> Timed:
    return _forward(ops.dgl_subgraph, case, case.tenth_of_nodes())


def edge_ids(case: Case) -> Timed:
    src, dst = case.some_edges()
    return _forward(ops.edge_id, case, dst, src)
