from typing import Any

import mxnet as mx
import numpy as np
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.parameters import unknown_size
from mxdgl.nn._base import Activation, GraphLayer
from mxdgl.nn._features import dropout, with_activation


class BatchNorm(GraphLayer):
    """A faster `mx.gluon.nn.BatchNorm` for matrices, with its parameters.

    Gluon's prepares a kernel for each new number of rows, which every batch of graphs has.

    Args:
        in_feats: The input width. 0 or None infers it at the first call.
        momentum: The share of the running statistics that a training step keeps.
        epsilon: What is added to the variance.
        activation: A function, a HybridBlock or a name such as 'relu'.
        dropout: The dropout rate of the output.
    """

    def __init__(
        self,
        in_feats: int | None = None,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        activation: Activation = None,
        dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._rates = {"momentum": momentum, "epsilon": epsilon}
        self._dropout = self._check_rate("dropout", dropout)
        self.activation = activation
        shape = (self._check_size("in_feats", in_feats, may_defer=True) or unknown_size(),)

        def vector(name: str, init: str, is_learnt: bool) -> mx.gluon.Parameter:
            return self.params.get(
                name, shape=shape, init=init, allow_deferred_init=True, differentiable=is_learnt
            )

        self.gamma, self.beta = vector("gamma", "ones", True), vector("beta", "zeros", True)
        self.running_mean = vector("running_mean", "zeros", False)
        self.running_var = vector("running_var", "ones", False)

    def cast(self, dtype: Any) -> None:
        """The running statistics stay at least float32, as a step would be lost in float16."""
        self._clear_cached_op()
        if isinstance(self.activation, mx.gluon.Block):
            self.activation.cast(dtype)
        for parameter in self.gamma, self.beta:
            parameter.cast(dtype)
        for parameter in self.running_mean, self.running_var:
            parameter.cast(np.promote_types(dtype, np.float32).name)

    def hybrid_forward(self, F: Any, feat: Tensor, **parameters: Tensor) -> Tensor:
        arguments: dict[str, Any] = parameters | self._rates
        if self.activation in (None, "elu", "relu"):
            return ops.batch_norm(
                feat, **arguments, activation=self.activation, dropout=self._dropout
            )
        return dropout(
            with_activation(F, self.activation, ops.batch_norm, feat, **arguments), self._dropout
        )
