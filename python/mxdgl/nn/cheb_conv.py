from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import mxnet as mx
import numpy as np
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor, from_numpy
from mxdgl._mxnet.symbols import builtin
from mxdgl.graph import Graph
from mxdgl.nn._children import child_dense, project
from mxdgl.nn._features import as_dense, cast, node_ones, widen
from mxdgl.nn._propagation import MultiHopLayer, NormalizedAdjacency, Step

Eigenvalues: TypeAlias = float | Sequence[float] | Tensor | None


class ChebyshevFilter(MultiHopLayer):
    """The parameters and the recurrences that sparse and dense graphs share."""

    def __init__(
        self, in_feats: int | None, out_feats: int, k: int, bias: bool = True, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        in_feats = self._check_size("in_feats", in_feats, may_defer=True)
        self._narrows = not 0 < in_feats <= self._check_size("out_feats", out_feats)
        self.fc = mx.gluon.nn.HybridSequential(prefix="")
        for i in range(self._check_size("k", k)):
            self.fc.add(child_dense(self, f"fc{i}", in_feats, out_feats, bias=False))
        if bias:
            self.bias = self.params.get("bias", shape=(out_feats,), init="zeros")

    @property
    def _dtype(self) -> str:
        return np.dtype(self.fc[0].weight.dtype).name

    def _eigenvalues(self, lambda_max: Eigenvalues, feat: Tensor) -> Tensor | None:
        """Numbers become an array, so that one trace serves all their values."""
        if lambda_max is None or isinstance(lambda_max, mx.nd.NDArray | mx.sym.Symbol):
            return lambda_max
        values = np.array(lambda_max, self._dtype).reshape(-1)
        if not (len(values) and (values > 0).all()):
            raise ValueError(
                f"{type(self).__name__}: lambda_max must be positive, got {lambda_max}"
            )
        if not isinstance(feat, mx.sym.Symbol):
            return from_numpy(values, getattr(feat, "ctx", None))
        return mx.sym.concat(
            *(builtin("_full", shape=(1,), value=x, dtype=self._dtype) for x in values), dim=0
        )

    def _filter(
        self,
        F: Any,
        feat: Tensor,
        bias: Tensor | None,
        adjacency: Callable[[Tensor], Step],
        lambda_max: Tensor | None,
    ) -> Tensor:
        """`adjacency(like)` multiplies arrays shaped `like`. `lambda_max` is a column, or 2."""
        first, *others = self.fc
        if not others:
            return project(F, first, feat, bias=bias)

        # Aggregation is the costly step, so it runs on the narrower side of the weights.
        if self._narrows:  # Clenshaw's recurrence.
            current, previous = project(F, others.pop(), feat), None
            laplacian = _scaled_laplacian(F, adjacency(current), lambda_max, current)
            for fc in reversed(others):
                rest = laplacian(current, 2, previous)
                current, previous = project(F, fc, feat, residual=rest), current
            return project(F, first, feat, bias=bias, residual=laplacian(current, 1, previous))
        current, previous = as_dense(F, feat), None
        laplacian = _scaled_laplacian(F, adjacency(current), lambda_max, current)
        total = project(F, first, feat, bias=bias)
        for fc in others:
            current, previous = laplacian(current, 1 if previous is None else 2, previous), current
            total = project(F, fc, current, residual=total)
        return total


def _scaled_laplacian(
    F: Any, spread: Step, lambda_max: Tensor | None, like: Tensor
) -> Callable[[Tensor, int, Tensor | None], Tensor]:
    """The step of both recurrences: `factor * L @ feat - minus`."""
    scale = None if lambda_max is None else F.broadcast_like(2 / lambda_max, widen(like))

    def step(feat: Tensor, factor: int, minus: Tensor | None) -> Tensor:
        feat = widen(feat)
        if scale is None:
            result = spread(feat) * -factor
        else:
            result = (feat - spread(feat)) * scale - feat
            result = result if factor == 1 else result * factor
        return result if minus is None else result - widen(minus)

    return step


class ChebConv(ChebyshevFilter):
    """The spectral convolution of Defferrard et al.: `sum(fc[i](T[i](L) @ feat)) + bias`.

    T[i] is a Chebyshev polynomial, and L is `2 * (I - normalised(A)) / lambda_max - I`. The graph
    must be square.

    Args:
        in_feats: The input width. 0 or None infers it at the first call.
        out_feats: The output width.
        k: The number of polynomials, which reach `k - 1` hops.
        bias: Whether to learn the bias.
    """

    def __call__(
        self,
        graph: Tensor,
        feat: Tensor,
        lambda_max: Eigenvalues = None,
        batch_num_nodes: Tensor | None = None,
    ) -> Tensor:
        """`lambda_max` is the largest eigenvalue of the normalised Laplacian, by default 2.

        It is one value, or one for each graph of a batch. For the latter, a hybridized block of
        your own also passes `graph.batch_num_nodes()`.
        """
        lambda_max = self._eigenvalues(lambda_max, feat)
        if lambda_max is None:
            batch_num_nodes = None
        elif isinstance(lambda_max, mx.nd.NDArray) and lambda_max.size != 1:
            if batch_num_nodes is None:
                batch_num_nodes = Graph(graph).batch_num_nodes()
            if lambda_max.size != len(batch_num_nodes):
                raise ValueError(
                    "ChebConv: lambda_max must have one value, or one for each of the "
                    f"{len(batch_num_nodes)} graphs, got {lambda_max.size}"
                )
        return super().__call__(graph, feat, lambda_max, batch_num_nodes)

    def hybrid_forward(
        self,
        F: Any,
        graph: Tensor,
        feat: Tensor,
        lambda_max: Tensor | None,
        batch_num_nodes: Tensor | None,
        bias: Tensor | None = None,
    ) -> Tensor:
        def adjacency(like: Tensor) -> Step:
            return NormalizedAdjacency(F, graph, None, like, self._dtype)

        if lambda_max is not None:
            lambda_max = F.reshape(cast(F, lambda_max, self._dtype), (-1, 1))
        if batch_num_nodes is not None:
            rows = node_ones(F, graph, self._dtype)
            lambda_max = ops.segment_broadcast(batch_num_nodes, lambda_max, rows)
        return self._filter(F, feat, bias, adjacency, lambda_max)
