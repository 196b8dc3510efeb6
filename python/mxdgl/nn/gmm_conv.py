from typing import Any

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor, identity_matrix
from mxdgl._mxnet.parameters import value_for
from mxdgl.nn._base import Features
from mxdgl.nn._children import child_dense, is_fusable, project
from mxdgl.nn._features import as_dense, source_features, sum_groups
from mxdgl.nn._residual import ResidualLayer


class GMMConv(ResidualLayer):
    """The Gaussian mixture convolution of Monti et al.'s MoNet. It ignores stored weights.

    Kernel i weighs an edge by `exp(-sum(((pseudo[edge] - mu[i]) * inv_sigma[i]) ** 2) / 2)`, and
    reduces its own part of `fc(feat)` over a node's neighbours. The kernels' results are summed.

    Args:
        in_feats: The input width, or the sources' and the destinations'. 0 or None infers it.
        out_feats: The output width.
        dim: The number of an edge's pseudo-coordinates.
        n_kernels: The number of kernels.
        aggregator_type: 'sum', 'mean' or 'max'.
        residual: Whether to add the input. It passes through `res_fc` unless `in_feats` is given
            as `out_feats`.
        bias: Whether to learn a bias.
        allow_zero_in_degree: Has no effect, since a node without incoming edges is no error.
    """

    _EDGE_DATA = ("pseudo",)

    def __init__(
        self,
        in_feats: int | tuple[int, int] | None,
        out_feats: int,
        dim: int,
        n_kernels: int,
        aggregator_type: str = "sum",
        residual: bool = False,
        bias: bool = True,
        allow_zero_in_degree: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(in_feats, out_feats, aggregator_type, residual, bias, **kwargs)
        shape = self._check_size("n_kernels", n_kernels), self._check_size("dim", dim)
        self.mu = self.params.get("mu", shape=shape, init=mx.init.Normal(0.1))
        self.inv_sigma = self.params.get("inv_sigma", shape=shape, init="ones")
        self.fc = child_dense(self, "fc", self._src_feats, n_kernels * out_feats, bias=False)

    def __call__(self, graph: Tensor, feat: Features, pseudo: Tensor) -> Tensor:
        """`pseudo` is (edges, dim), with a row for each edge id."""
        return super().__call__(graph, feat, pseudo)

    def hybrid_forward(
        self,
        F: Any,
        graph: Tensor,
        feat: Features,
        pseudo: Tensor,
        mu: Tensor,
        inv_sigma: Tensor,
        bias: Tensor | None = None,
    ) -> Tensor:
        kernels, width, sources = self.mu.shape[0], self._out_feats, source_features(feat)
        weights = F.expand_dims(self._gaussians(F, pseudo, mu, inv_sigma), axis=2)
        # Aggregation is the costly step, so a sum runs on the narrower side of the weight.
        if 0 < self._src_feats <= width and self._aggregator != "max" and is_fusable(self.fc):
            rows = F.expand_dims(as_dense(F, sources), axis=1)
            reduced = ops.spmm(graph, rows, weights, "mul", self._aggregator)
            stack = F.reshape(value_for(self.fc.weight, sources), (kernels, width, -1))
            hidden = ops.linear(F.flatten(reduced), F.flatten(F.swapaxes(stack, 0, 1)))
        else:
            rows = F.reshape(project(F, self.fc, sources), (0, -4, kernels, width))
            reduced = ops.spmm(graph, rows, weights, "mul", self._aggregator)
            hidden = sum_groups(F, reduced, width, self.mu.dtype)
        return self._finish(F, graph, feat, hidden, bias)

    def _gaussians(self, F: Any, pseudo: Tensor, mu: Tensor, inv_sigma: Tensor) -> Tensor:
        """(edges, kernels). Two small products take the place of MXNet's slow broadcasts."""
        (kernels, dim), dtype = self.mu.shape, self.mu.dtype
        diagonals = F.tile(identity_matrix(F, dim, dtype), (kernels, 1))
        diagonals = F.broadcast_mul(diagonals, F.reshape(inv_sigma, (-1, 1)))
        offsets = ops.linear(F.flatten(pseudo), diagonals, F.reshape(-mu * inv_sigma, (-1,)))
        halves = F.BlockGrad(F.repeat(identity_matrix(F, kernels, dtype), dim, axis=1) * -0.5)
        return F.exp(ops.linear(F.square(offsets), halves))
