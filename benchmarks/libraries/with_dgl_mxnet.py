"""DGL 1.0.4, the last that runs on MXNet alone, with int32 indices and all formats built."""

from functools import partial
from typing import Any

import dgl
import mxnet as mx
import numpy as np

from graphs import HEADS, Case
from libraries import Timed
from libraries._mxnet import forward, with_gradients


def to_numpy(result: Any) -> Any:
    return np.nan_to_num(result.asnumpy(), neginf=0)  # DGL's maximum over no edges is -inf.


def _graph(case: Case) -> Any:
    ends = tuple(mx.nd.array(end, dtype=np.int32) for end in (case.src, case.dst))
    graph = dgl.graph(ends, num_nodes=case.num_nodes)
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


def u_dot_v(case: Case) -> Timed:
    return forward(partial(dgl.ops.u_dot_v, _graph(case)), case.node_data(), case.node_data(seed=1))


def edge_softmax(case: Case) -> Timed:
    return forward(partial(dgl.ops.edge_softmax, _graph(case)), case.edge_data(HEADS, 1))
