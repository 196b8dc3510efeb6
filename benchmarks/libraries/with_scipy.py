"""SciPy, with int32 indices. It has one thread."""

from typing import Any

import numpy as np
import scipy.sparse

from graphs import Case
from libraries import Timed

to_numpy = np.asarray


def _matrix(case: Case, values: Any) -> Any:
    parts = (values, case.src.astype(np.int32), case.indptr.astype(np.int32))
    return scipy.sparse.csr_matrix(parts, shape=(case.num_nodes, case.num_nodes))


def _product(case: Case, weights: Any) -> Timed:
    matrix, features = _matrix(case, weights), case.node_data()
    return lambda: [matrix @ features]


def copy_u_sum(case: Case) -> Timed:
    return _product(case, np.ones(len(case.src), np.float32))


def u_mul_e_sum(case: Case) -> Timed:
    return _product(case, case.edge_data())


def subgraph(case: Case) -> Timed:
    matrix, nodes = _matrix(case, np.arange(len(case.src), dtype=np.int32)), case.tenth_of_nodes()
    return lambda: [np.diff(matrix[nodes][:, nodes].indptr)]


def edge_ids(case: Case) -> Timed:
    matrix, (src, dst) = _matrix(case, np.arange(len(case.src), dtype=np.int32)), case.some_edges()
    return lambda: [matrix[dst, src]]
