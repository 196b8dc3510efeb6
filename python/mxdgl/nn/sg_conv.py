from collections.abc import Callable
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl import ops
from mxdgl._mxnet.arrays import NumpyArray, Tensor, csr_parts, shape_of, view_of
from mxdgl._mxnet.gradients import is_constant
from mxdgl._mxnet.legacy_blocks import on_legacy_arrays
from mxdgl._mxnet.parameters import value_for
from mxdgl._mxnet.reentrant import trace_for_export
from mxdgl.graph import derive
from mxdgl.nn._base import WeightedLayer
from mxdgl.nn._children import child_dense, is_fusable, project
from mxdgl.nn._dtype import DtypeLayer
from mxdgl.nn._features import activate, as_dense
from mxdgl.nn._propagation import MultiHopLayer, NormalizedAdjacency


class SGConv(MultiHopLayer, WeightedLayer, DtypeLayer):
    """The simplified convolution of Wu et al.: `fc(norm(normalised(A)^k @ feat))`.

    The graph must be square.

    Args:
        in_feats: The input width. 0 or None infers it at the first call.
        out_feats: The output width.
        k: The number of steps.
        cached: Whether to keep `normalised(A)^k @ feat` with the graph, for as long as the graph,
            the features and the weights hold the same values. It never changes a result. Nothing
            is kept inside a hybridized block of your own, or for inputs that need a gradient.
        bias: Whether `fc` has a bias.
        norm: A function or HybridBlock that is applied before `fc`.
        allow_zero_in_degree: Has no effect, since a node without incoming edges is no error.
    """

    def __init__(
        self,
        in_feats: int | None,
        out_feats: int,
        k: int = 1,
        cached: bool = False,
        bias: bool = True,
        norm: Callable[[Tensor], Tensor] | None = None,
        allow_zero_in_degree: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        in_feats = self._check_size("in_feats", in_feats, may_defer=True)
        self._narrows = not 0 < in_feats <= self._check_size("out_feats", out_feats)
        self._k = self._check_steps("k", k)
        self._cached = cached
        self.norm = norm
        self.fc = child_dense(self, "fc", in_feats, out_feats, bias)

    def forward(self, x: Any, *args: Any) -> Any:
        graph, (feat, edge_weight) = x, args
        self._check_square(graph, feat)
        if not (self._cached and self._k and _are_constants(graph, feat, edge_weight)):
            return super().forward(graph, *args)
        self._check_edge_data(graph, [edge_weight])
        result = self._from_cache(graph, feat, edge_weight)
        trace_for_export(self, graph, *args)
        return result

    def hybrid_forward(
        self, F: Any, graph: Tensor, feat: Tensor, edge_weight: Tensor | None = None
    ) -> Tensor:
        # Aggregation is the costly step, so it runs on the narrower side of the weight.
        if self._narrows and self.norm is None and is_fusable(self.fc):
            hidden = ops.linear(feat, value_for(self.fc.weight, feat))
            hidden = self._propagate(F, graph, hidden, edge_weight)
            return activate(F, None, hidden, value_for(self.fc.bias, feat))
        return self._finish(F, self._propagate(F, graph, as_dense(F, feat), edge_weight))

    def _propagate(self, F: Any, graph: Tensor, feat: Tensor, edge_weight: Tensor | None) -> Tensor:
        if not self._k:
            return feat
        return NormalizedAdjacency(F, graph, edge_weight, feat, self._dtype_of(feat))(feat, self._k)

    def _finish(self, F: Any, hidden: Tensor) -> Tensor:
        return project(F, self.fc, hidden if self.norm is None else self.norm(hidden))

    @on_legacy_arrays
    def _from_cache(self, graph: Tensor, feat: Tensor, edge_weight: Tensor | None) -> Tensor:
        """MXNet does not tell when a dense array was written to, so the values are compared."""
        cache: dict[int, tuple[list[NumpyArray], Tensor]] = derive(graph, SGConv, dict)
        inputs = _contents(feat) + _contents(edge_weight)
        known, result = cache.get(self._k, ([], None))
        if len(known) != len(inputs) or not all(map(_is_same, known, inputs)):
            with mx.autograd.pause():
                result = self._propagate(mx.nd, graph, as_dense(mx.nd, feat), edge_weight)
            result.wait_to_read()  # A failed result must not be kept.
            # One assignment, so other threads see both or neither.
            cache[self._k] = [part.copy() for part in inputs], result
        return self._finish(mx.nd, result)


def _are_constants(graph: Tensor, feat: Tensor, edge_weight: Tensor | None) -> bool:
    arrays = [feat] if edge_weight is None else [feat, edge_weight]
    return (
        isinstance(graph, mx.nd.sparse.CSRNDArray)
        and all(isinstance(x, mx.nd.NDArray) for x in arrays)
        and (not mx.autograd.is_recording() or all(map(is_constant, arrays)))
    )


def _contents(array: mx.nd.NDArray | None) -> list[NumpyArray]:
    if array is None:
        return []
    return (
        [np.array(shape_of(array)), *csr_parts(array)] if array.stype == "csr" else [view_of(array)]
    )


def _is_same(left: NumpyArray, right: NumpyArray) -> bool:
    return left.dtype == right.dtype and np.array_equal(left, right)
