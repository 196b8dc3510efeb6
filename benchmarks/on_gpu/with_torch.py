"""PyTorch Geometric's message passing, and PyTorch's sparse product where that can do the job."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from numpy.typing import NDArray
from torch_geometric.nn import SimpleConv
from torch_geometric.utils import scatter, softmax

from graphs import Case
from on_gpu import Implementation


def prepare(
    device: str, job: str, case: Case, inputs: list[NDArray[Any]], upstream: NDArray[Any] | None
) -> dict[str, Implementation]:
    size = case.num_nodes
    src, dst, indptr = (torch.tensor(x, device=device) for x in (case.src, case.dst, case.indptr))
    edge_index, structure = torch.stack([src, dst]), (indptr.int(), src.int())
    ones = torch.sparse_csr_tensor(*structure, torch.ones(len(src), device=device), (size, size))
    adding, maximising = SimpleConv("sum"), SimpleConv("max")

    def attention(feat: Any, src_score: Any, dst_score: Any) -> Any:
        scores = src_score.index_select(0, src) + dst_score.index_select(0, dst)
        weights = softmax(torch.nn.functional.leaky_relu(scores, 0.2), dst, num_nodes=size)
        return scatter(weights * feat.index_select(0, src), dst, dim_size=size)

    ways: dict[str, dict[str, Callable[..., Any]]] = {
        "sum": {"PyG": lambda x: adding(x, edge_index), "torch.sparse": lambda x: ones @ x},
        "max with gradient": {"PyG": lambda x: maximising(x, edge_index)},
        "weighted sum with gradients": {"PyG": lambda x, weights: adding(x, edge_index, weights)},
        "attention with gradients": {"PyG": attention},
    }
    leaves = [torch.tensor(x, device=device, requires_grad=upstream is not None) for x in inputs]
    out_grad = None if upstream is None else torch.tensor(upstream, device=device)

    def differentiate(function: Callable[..., Any]) -> list[Any]:
        out = function(*leaves)
        gradients = () if out_grad is None else torch.autograd.grad(out, leaves, out_grad)
        return [out.detach(), *gradients]

    # Through autograd, the gradient of a CSR tensor's values would be a dense matrix.
    order = torch.argsort(src, stable=True)
    transposed = (
        torch.searchsorted(src[order], torch.arange(size + 1, device=device)).int(),
        dst[order].int(),
    )

    def three_products() -> list[Any]:
        x, weights = leaves[0].detach(), leaves[1].detach().view(-1)
        out = torch.sparse_csr_tensor(*structure, weights, ones.shape) @ x
        x_grad = torch.sparse_csr_tensor(*transposed, weights[order], ones.shape) @ out_grad
        weight_grad = torch.sparse.sampled_addmm(ones, out_grad, x.T, beta=0).values()[:, None]
        return [out, x_grad, weight_grad]

    def enter(function: Callable[[], list[Any]]) -> Implementation:
        results: list[Any] = []

        def run() -> None:
            results[:] = function()
            if device == "cuda":
                torch.cuda.synchronize()

        return Implementation(run, lambda: [x.cpu().numpy() for x in results])

    implementations = {name: enter(partial(differentiate, way)) for name, way in ways[job].items()}
    if job == "weighted sum with gradients":
        implementations["torch.sparse"] = enter(three_products)
    return implementations
