from typing import Any

from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor
from mxdgl.graph import check_edge_data
from mxdgl.nn._base import GraphLayer
from mxdgl.nn._features import nonzero
from mxdgl.ops._spmm import reduce_edges


class EdgeWeightNorm(GraphLayer):
    """Divides edge weights by weighted degrees, for `GraphConv(norm='none')`. It learns nothing.

    Args:
        norm: What divides each weight. 'right' is the sum of the weights into its destination,
            'both' is the root of that times the sum out of its source, and 'none' is nothing. A sum
            of 0 divides nothing, and under 'both' a negative one gives NaN.
        eps: Added to each sum.
    """

    def __init__(self, norm: str = "both", eps: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._check_choice("norm", norm, ("both", "right", "none"))
        self.norm, self._eps = norm, eps

    def __call__(self, graph: Tensor, edge_weight: Tensor) -> Tensor:
        """`edge_weight` has a row for each edge id. Each column is normalised on its own."""
        check_edge_data(graph, "EdgeWeightNorm", edge_weight=edge_weight)
        return super().__call__(graph, edge_weight)

    def hybrid_forward(self, F: Any, graph: Tensor, edge_weight: Tensor) -> Tensor:
        def degrees(end: str) -> Tensor:
            return nonzero(reduce_edges(graph, edge_weight, end) + self._eps)

        if self.norm == "none":
            return ops.sddmm(graph, edge_weight, op="copy_lhs", lhs_target="e")
        if self.norm == "right":
            return ops.e_div_v(graph, edge_weight, degrees("dst"))
        weights = ops.e_mul_u(graph, edge_weight, F.rsqrt(degrees("src")))
        return ops.e_mul_v(graph, weights, F.rsqrt(degrees("dst")))
