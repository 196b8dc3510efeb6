"""What the layers that take several steps over one graph have in common."""

from collections.abc import Callable
from typing import Any, TypeAlias

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import Tensor, shape_of
from mxdgl.nn._base import GraphLayer
from mxdgl.nn._features import cast, node_ones, nonzero, widen
from mxdgl.ops._spmm import aggregate, reduce_edges

Step: TypeAlias = Callable[[Tensor], Tensor]


class MultiHopLayer(GraphLayer):
    """A layer that feeds its results back into the graph, which must therefore be square."""

    def forward(self, x: Any, *args: Any) -> Any:
        self._check_square(x, args[0])
        return super().forward(x, *args)

    def _check_square(self, graph: Tensor, feat: Tensor) -> None:
        name = type(self).__name__
        if isinstance(feat, list | tuple):
            raise TypeError(f"{name}: feat must be one array, got a pair")
        if isinstance(graph, mx.nd.NDArray) and len(set(shape_of(graph))) > 1:
            raise ValueError(
                f"{name}: the graph must be square, got shape {shape_of(graph)}. The layer reads "
                "beyond a node's neighbours, so sample subgraphs for it instead of blocks"
            )

    def _check_steps(self, argument: str, value: int) -> int:
        """Returns a number of steps, which may be 0."""
        return 0 if value == 0 else self._check_size(argument, value)


class NormalizedAdjacency:
    """Multiplies by the adjacency matrix, with each weight divided by the root of two degrees.

    A degree is the sum of the weights into a node. With `edge_weight`, the source's is the sum of
    those out of it. Both rules are DGL's, and they agree on a symmetric graph.
    """

    def __init__(
        self, F: Any, graph: Tensor, edge_weight: Tensor | None, like: Tensor, dtype: Any
    ) -> None:
        """`like` has the shape of the arrays to be multiplied."""
        self._graph, self._edge_weight = graph, edge_weight
        wide = np.promote_types(dtype, "float32")  # A hub's degree overflows float16.
        ones = node_ones(F, graph, wide)

        def scale(degrees: Tensor) -> Tensor:
            column = F.reshape_like(cast(F, F.rsqrt(nonzero(degrees)), dtype), ones)
            # MXNet's broadcasting product has a slow backward pass, so the scale is widened once.
            return F.broadcast_like(column, widen(like))

        if edge_weight is None:
            self._src_scale = self._dst_scale = F.BlockGrad(scale(aggregate(graph, ones, None)))
        else:
            weights = cast(F, edge_weight, wide)
            self._src_scale = scale(reduce_edges(graph, weights, "src"))
            self._dst_scale = scale(reduce_edges(graph, weights, "dst"))

    def __call__(self, feat: Tensor, power: int = 1) -> Tensor:
        feat = aggregate(self._graph, widen(feat) * self._src_scale, self._edge_weight)
        if power > 1:
            both_scales = self._dst_scale * self._src_scale
            for _ in range(power - 1):
                feat = aggregate(self._graph, feat * both_scales, self._edge_weight)
        return feat * self._dst_scale
