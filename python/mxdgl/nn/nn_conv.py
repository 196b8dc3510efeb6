from collections.abc import Callable
from typing import Any

from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor
from mxdgl.nn._base import Features
from mxdgl.nn._dtype import DtypeLayer
from mxdgl.nn._features import as_dense, source_features, sum_groups
from mxdgl.nn._residual import ResidualLayer


class NNConv(ResidualLayer, DtypeLayer):
    """The edge network of Gilmer et al., in which a message is `feat[source] @ edge_func(efeat)`.

    It ignores stored weights.

    Args:
        in_feats: The input width, or the sources' and the destinations'. 0 or None infers it.
        out_feats: The output width.
        edge_func: A HybridBlock or a function, kept as `edge_nn`, which gives each edge the
            `in_feats * out_feats` entries of its matrix.
        aggregator_type: 'sum', 'mean' or 'max'. As in DGL, 'max' is taken for each term of the
            product, and the maxima are then summed.
        residual: Whether to add the input. It passes through `res_fc` unless `in_feats` is given
            as `out_feats`.
        bias: Whether to learn a bias.
    """

    _EDGE_DATA = ("efeat",)

    def __init__(
        self,
        in_feats: int | tuple[int, int] | None,
        out_feats: int,
        edge_func: Callable[[Tensor], Tensor],
        aggregator_type: str,
        residual: bool = False,
        bias: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(in_feats, out_feats, aggregator_type, residual, bias, **kwargs)
        self.edge_nn = edge_func

    def __call__(self, graph: Tensor, feat: Features, efeat: Tensor) -> Tensor:
        """`efeat` has a row for each edge id."""
        return super().__call__(graph, feat, efeat)

    def hybrid_forward(
        self, F: Any, graph: Tensor, feat: Features, efeat: Tensor, bias: Tensor | None = None
    ) -> Tensor:
        columns = F.expand_dims(as_dense(F, source_features(feat)), axis=2)
        # Unlike a plain reshape, these two fail if the matrices do not fit the features.
        matrices = F.reshape(F.flatten(self.edge_nn(efeat)), (0, -4, -1, self._out_feats))
        matrices = F.reshape_like(matrices, columns, lhs_begin=1, lhs_end=2, rhs_begin=1, rhs_end=2)
        terms = ops.spmm(graph, columns, matrices, "mul", self._aggregator)
        hidden = sum_groups(F, terms, self._out_feats, self._dtype_of(terms))
        return self._finish(F, graph, feat, hidden, bias)
