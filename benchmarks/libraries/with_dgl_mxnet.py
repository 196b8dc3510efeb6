"""DGL 1.0.4, the last that runs on MXNet alone, with int32 indices and all formats built."""

from typing import Any

import dgl
import mxnet as mx
import numpy as np

from graphs import Case
from libraries._dgl_operators import operator_jobs
from libraries._mxnet import forward, with_gradients


def to_numpy(result: Any) -> Any:
    return np.nan_to_num(result.asnumpy(), neginf=0)  # DGL's maximum over no edges is -inf.


def _graph(case: Case) -> Any:
    ends = tuple(mx.nd.array(end, dtype=np.int32) for end in (case.src, case.dst))
    graph = dgl.graph(ends, num_nodes=case.num_nodes)
    graph.create_formats_()
    return graph


globals().update(operator_jobs(dgl.ops, _graph, forward, with_gradients, backward=("copy_u_sum",)))
