"""PyTorch alone. A graph is a CSR tensor with int32 indices that is built beforehand."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import torch

from graphs import HEAD_WIDTH, Case
from libraries import Timed
from libraries._torch import forward, with_gradients
from libraries._torch_kge import complex_step, rotate_step, transe_l1_step  # noqa: F401
from libraries._torch_recommending import top_k  # noqa: F401

warnings.filterwarnings("ignore", "Sparse")


def to_numpy(result: Any) -> Any:
    return (result.values() if result.is_sparse_csr else result).numpy()


def csr_tensor(case: Case, weights: Any = None, index_type: type = np.int32) -> Any:
    values = torch.ones(len(case.src)) if weights is None else torch.tensor(weights)
    structure = (torch.tensor(array.astype(index_type)) for array in (case.indptr, case.src))
    return torch.sparse_csr_tensor(*structure, values, (case.num_nodes, case.num_nodes))


# PyTorch has two kernels for a sum. This module times the one behind `reduce`, and with_torch_mm
# the one behind `@`.
def copy_u_sum(case: Case) -> Timed:
    return forward(partial(torch.sparse.mm, csr_tensor(case), reduce="sum"), case.node_data())


def u_mul_e_sum(case: Case) -> Timed:
    matrix = csr_tensor(case, case.edge_data())
    return forward(partial(torch.sparse.mm, matrix, reduce="sum"), case.node_data())


def copy_u_max(case: Case) -> Timed:
    return forward(partial(torch.sparse.mm, csr_tensor(case), reduce="amax"), case.node_data())


def copy_u_sum_backward(case: Case) -> Timed:
    # With int32 indices, PyTorch's gradient is wrong on the larger graphs.
    function = partial(torch.sparse.mm, csr_tensor(case, index_type=np.int64), reduce="sum")
    return with_gradients(function, case.node_data(seed=2), case.node_data())


def u_mul_e_sum_backward(case: Case) -> Timed:
    matrix = csr_tensor(case, case.edge_data(), np.int64).requires_grad_()
    features = torch.tensor(case.node_data(), requires_grad=True)
    head = torch.tensor(case.node_data(seed=2))

    def run() -> list[Any]:
        result = torch.sparse.mm(matrix, features, reduce="sum")
        return [result.detach(), *torch.autograd.grad(result, (features, matrix), head)]

    return run


def u_dot_v(case: Case) -> Timed:
    pattern = csr_tensor(case)
    return forward(
        lambda x, y: torch.sparse.sampled_addmm(pattern, y, x.T, beta=0),
        case.node_data(),
        case.node_data(seed=1),
    )


def segment_sum(case: Case) -> Timed:
    function = partial(torch.segment_reduce, reduce="sum", offsets=torch.tensor(case.indptr))
    return forward(function, case.edge_data(HEAD_WIDTH))


def segment_mm_backward(case: Case) -> Timed:
    """A BLAS call for each segment."""
    lengths = np.bincount(case.relations()).tolist()

    def multiply(a: Any, b: Any) -> Any:
        return torch.cat([rows @ matrix for rows, matrix in zip(a.split(lengths), b, strict=True)])

    return with_gradients(multiply, case.node_data(seed=2), case.node_data(), case.matrices())


def linear(case: Case) -> Timed:
    return forward(torch.nn.functional.linear, *case.linear_inputs()[1:])


def linear_backward(case: Case) -> Timed:
    functional = torch.nn.functional
    return with_gradients(lambda *x: functional.elu_(functional.linear(*x)), *case.linear_inputs())
