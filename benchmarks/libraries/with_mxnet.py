"""MXNet's built-in operators, in a process that has not imported mxdgl."""

from functools import partial
from typing import Any

import mxnet as mx
import numpy as np

from graphs import Case
from libraries import Timed, Unsupported
from libraries._mxnet import forward


def to_numpy(result: Any) -> Any:
    return result.asnumpy()


def _matrix(case: Case, values: Any) -> Any:
    if case.num_nodes**2 >= 2**31:
        raise Unsupported
    shape = (case.num_nodes, case.num_nodes)
    return mx.nd.sparse.csr_matrix((values, case.src, case.indptr), shape, dtype=values.dtype)


def copy_u_sum(case: Case) -> Timed:
    matrix = _matrix(case, np.ones(len(case.src), np.float32))
    return forward(partial(mx.nd.sparse.dot, matrix), case.node_data())


def u_mul_e_sum(case: Case) -> Timed:
    return forward(partial(mx.nd.sparse.dot, _matrix(case, case.edge_data())), case.node_data())


def edge_ids(case: Case) -> Timed:
    matrix, (src, dst) = _matrix(case, np.arange(len(case.src))), case.some_edges()
    return forward(partial(mx.nd.contrib.edge_id, matrix), dst, src)
