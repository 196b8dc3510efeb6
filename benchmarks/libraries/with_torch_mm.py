"""torch.sparse through `@`, which has a kernel of its own."""

from graphs import Case
from libraries import Timed, with_torch
from libraries._torch import forward

to_numpy = with_torch.to_numpy


def copy_u_sum(case: Case) -> Timed:
    return forward(with_torch.csr_tensor(case).matmul, case.node_data())


def u_mul_e_sum(case: Case) -> Timed:
    return forward(with_torch.csr_tensor(case, case.edge_data()).matmul, case.node_data())
