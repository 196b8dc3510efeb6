"""PyTorch Geometric's message passing, and PyTorch's sparse product where that can do the job."""

from collections.abc import Callable
from typing import Any

import torch
from numpy.typing import NDArray
from torch_geometric.nn import SimpleConv
from torch_geometric.utils import scatter, softmax

from graphs import Case
from on_gpu import Contestant


def prepare(
    device: str, job: str, case: Case, inputs: list[NDArray[Any]], upstream: NDArray[Any] | None
) -> dict[str, Contestant]:
    size = case.num_nodes
    src, dst, indptr = (torch.tensor(x, device=device) for x in (case.src, case.dst, case.indptr))
    edge_index, structure = torch.stack([src, dst]), (indptr.int(), src.int())
    ones = torch.sparse_csr_tensor(*structure, torch.ones(len(src), device=device), (size, size))
    adding, maximising = SimpleConv("sum"), SimpleConv("max")

    def weighted_product(x: Any, weights: Any) -> Any:
        return torch.sparse.mm(
            torch.sparse_csr_tensor(*structure, weights.view(-1), (size, size)), x
        )

    def attention(feat: Any, src_score: Any, dst_score: Any) -> Any:
        scores = src_score.index_select(0, src) + dst_score.index_select(0, dst)
        weights = softmax(torch.nn.functional.leaky_relu(scores, 0.2), dst, num_nodes=size)
        return scatter(weights * feat.index_select(0, src), dst, dim_size=size)

    ways: dict[str, dict[str, Callable[..., Any]]] = {
        "sum": {"PyG": lambda x: adding(x, edge_index), "torch.sparse": lambda x: ones @ x},
        "max with gradient": {"PyG": lambda x: maximising(x, edge_index)},
        "weighted sum with gradients": {
            "PyG": lambda x, weights: adding(x, edge_index, weights),
            "torch.sparse": weighted_product,
        },
        "attention with gradients": {"PyG": attention},
    }
    leaves = [torch.tensor(x, device=device, requires_grad=upstream is not None) for x in inputs]
    flow = None if upstream is None else torch.tensor(upstream, device=device)

    def enter(function: Callable[..., Any]) -> Contestant:
        results: list[Any] = []

        def run() -> None:
            out = function(*leaves)
            results[:] = [
                out.detach(),
                *(() if flow is None else torch.autograd.grad(out, leaves, flow)),
            ]
            if device == "cuda":
                torch.cuda.synchronize()

        return Contestant(run, lambda: [x.cpu().numpy() for x in results])

    return {name: enter(function) for name, function in ways[job].items()}
