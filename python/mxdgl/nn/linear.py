from typing import Any

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.parameters import unknown_size
from mxdgl.nn._base import Activation, GraphLayer
from mxdgl.nn._features import with_activation


class Linear(mx.gluon.nn.Dense, GraphLayer):
    """`activation(feat @ weight.T + bias)`: a faster `Dense(flatten=False)`, with its parameters.

    `feat` may have any leading axes or no rows, be a CSR matrix, or be float16 on the CPU.

    Args:
        in_feats: The input width. 0 or None infers it at the first call.
        out_feats: The output width.
        bias: Whether to learn a bias.
        activation: A function, a HybridBlock or a name such as 'relu'.
    """

    def __init__(
        self,
        in_feats: int | None,
        out_feats: int,
        bias: bool = True,
        activation: Activation = None,
        **kwargs: Any,
    ) -> None:
        mx.gluon.nn.Dense.__init__(
            self,
            self._check_size("out_feats", out_feats),
            in_units=self._check_size("in_feats", in_feats, may_defer=True) or unknown_size(),
            use_bias=bias,
            flatten=False,
            **{"weight_initializer": mx.init.Xavier()} | kwargs,
        )
        self.activation = activation

    def hybrid_forward(
        self, F: Any, feat: Tensor, weight: Tensor, bias: Tensor | None = None
    ) -> Tensor:
        return with_activation(F, self.activation, ops.linear, feat, weight, bias)

    def __repr__(self) -> str:
        return f"Linear({max(self.weight.shape[1], 0) or None} -> {self.weight.shape[0]})"
