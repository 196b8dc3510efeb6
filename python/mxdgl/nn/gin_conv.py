from collections.abc import Callable
from typing import Any

import mxnet as mx
from mxdgl._mxnet.arrays import Tensor
from mxdgl.nn._base import Activation, Features, WeightedLayer
from mxdgl.nn._features import activate, destination_features, source_features
from mxdgl.ops._for_layers import aggregate


class GINConv(WeightedLayer):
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
        super().__init__(**kwargs)
        self._check_choice("aggregator_type", aggregator_type, ("sum", "mean", "max"))
        self._aggregator = aggregator_type
        self._fixed_eps = init_eps
        self.apply_func = apply_func
        self.activation = activation
        if learn_eps:
            self.eps = self.params.get("eps", shape=(1,), init=mx.init.Constant(init_eps))

    def hybrid_forward(
        self,
        F: Any,
        graph: Tensor,
        feat: Features,
        edge_weight: Tensor | None = None,
        eps: Tensor | None = None,
    ) -> Tensor:
        is_fused = eps is None and not self._fixed_eps and not isinstance(feat, list | tuple)
        sources = source_features(feat)
        hidden = aggregate(graph, sources, edge_weight, self._aggregator, add_own_rows=is_fused)
        if not is_fused:
            own = destination_features(F, graph, feat)
            if eps is not None:
                own = F.broadcast_mul(own, 1 + eps)
            elif self._fixed_eps:
                own = own * (1 + self._fixed_eps)
            hidden = F.elemwise_add(own, hidden)
        hidden = hidden if self.apply_func is None else self.apply_func(hidden)
        return activate(F, self.activation, hidden)
