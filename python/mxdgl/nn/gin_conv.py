from collections.abc import Callable
from functools import partial
from typing import Any

import mxnet as mx
from mxdgl._mxnet.arrays import Tensor
from mxdgl.nn._base import Activation, Features, GraphLayer, WeightedLayer
from mxdgl.nn._features import activate, destination_features, source_features
from mxdgl.ops._spmm import aggregate


class _IsomorphismLayer(GraphLayer):
    def __init__(
        self,
        apply_func: Callable[[Tensor], Tensor] | None = None,
        init_eps: float = 0.0,
        learn_eps: bool = False,
        activation: Activation = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._fixed_eps = init_eps
        self.apply_func = apply_func
        self.activation = activation
        if learn_eps:
            self.eps = self.params.get("eps", shape=(1,), init=mx.init.Constant(init_eps))

    def _update(
        self,
        F: Any,
        graph: Tensor,
        feat: Features,
        spread: Callable[..., Tensor],
        eps: Tensor | None,
    ) -> Tensor:
        is_fused = eps is None and not self._fixed_eps and not isinstance(feat, list | tuple)
        hidden = spread(source_features(feat), add_own_rows=is_fused)
        if not is_fused:
            own = destination_features(graph, feat)
            if eps is not None:
                own = F.broadcast_mul(own, 1 + eps)
            elif self._fixed_eps:
                own = own * (1 + self._fixed_eps)
            hidden = F.broadcast_add(own, hidden)
        hidden = hidden if self.apply_func is None else self.apply_func(hidden)
        return activate(F, self.activation, hidden)


class GINConv(_IsomorphismLayer, WeightedLayer):
    """The layer of Xu et al.'s isomorphism network: `apply_func((1 + eps) * h + sum(neighbours))`.

    Args:
        apply_func: A HybridBlock or a function, usually a small perceptron.
        aggregator_type: 'sum', 'mean' or 'max'.
        init_eps: The first value of eps.
        learn_eps: Whether to learn eps.
        activation: A function, a HybridBlock or a name such as 'relu'.
    """

    def __init__(
        self,
        apply_func: Callable[[Tensor], Tensor] | None = None,
        aggregator_type: str = "sum",
        init_eps: float = 0.0,
        learn_eps: bool = False,
        activation: Activation = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(apply_func, init_eps, learn_eps, activation, **kwargs)
        self._check_choice("aggregator_type", aggregator_type, ("sum", "mean", "max"))
        self._aggregator = aggregator_type

    def hybrid_forward(
        self,
        F: Any,
        graph: Tensor,
        feat: Features,
        edge_weight: Tensor | None = None,
        eps: Tensor | None = None,
    ) -> Tensor:
        spread = partial(aggregate, graph, edge_weight=edge_weight, reduce=self._aggregator)
        return self._update(F, graph, feat, spread, eps)


class GINEConv(_IsomorphismLayer):
    """Hu et al.'s GIN with edge features.

    It computes `apply_func((1 + eps) * h + sum(relu(neighbour + edge)))`.

    Args:
        apply_func: A HybridBlock or a function, usually a small perceptron.
        init_eps: The first value of eps.
        learn_eps: Whether to learn eps.
        activation: A function, a HybridBlock or a name such as 'relu'.
    """

    _EDGE_DATA = ("edge_feat",)

    def __call__(self, graph: Tensor, feat: Features, edge_feat: Tensor) -> Tensor:
        """`edge_feat` has a row for each edge id, shaped like a row of `feat`."""
        if edge_feat is None:
            raise ValueError("GINEConv: edge_feat is required, got None")
        return super().__call__(graph, feat, edge_feat)

    def hybrid_forward(
        self, F: Any, graph: Tensor, feat: Features, edge_feat: Tensor, eps: Tensor | None = None
    ) -> Tensor:
        spread = partial(aggregate, graph, edge_weight=edge_feat, op="add_relu")
        return self._update(F, graph, feat, spread, eps)
