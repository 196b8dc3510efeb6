from functools import partial
from typing import Any

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.parameters import unknown_size
from mxdgl.nn._base import Activation, WeightedLayer
from mxdgl.nn._features import as_dense, with_activation
from mxdgl.nn._propagation import MultiHopLayer, NormalizedAdjacency


class TAGConv(MultiHopLayer, WeightedLayer):
    """The topology adaptive convolution of Du et al.: `sum(normalised(A)^i @ feat @ W[i]) + bias`.

    `lin` holds W[0] to W[k], one below the other. The graph must be square.

    Args:
        in_feats: The input width. 0 or None infers it at the first call.
        out_feats: The output width.
        k: The highest power.
        bias: Whether to learn the bias, `h_bias`.
        activation: A function, a HybridBlock or a name such as 'relu'.
    """

    def __init__(
        self,
        in_feats: int | None,
        out_feats: int,
        k: int = 2,
        bias: bool = True,
        activation: Activation = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._in_feats = self._check_size("in_feats", in_feats, may_defer=True)
        self._out_feats = self._check_size("out_feats", out_feats)
        self._k = self._check_steps("k", k)
        self.activation = activation
        shape = ((k + 1) * self._in_feats or unknown_size(), out_feats)
        self.lin = self.params.get(
            "lin", shape=shape, init=mx.init.Xavier(), allow_deferred_init=True
        )
        if bias:
            self.h_bias = self.params.get("h_bias", shape=(out_feats,), init="zeros")

    def hybrid_forward(
        self,
        F: Any,
        graph: Tensor,
        feat: Tensor,
        edge_weight: Tensor | None,
        lin: Tensor,
        h_bias: Tensor | None = None,
    ) -> Tensor:
        if F is mx.sym and self.lin.shape[0] <= 0:
            # MXNet infers no shape through a split, but it does through a sum.
            row = as_dense(F, F.zeros_like(F.slice(feat, begin=(0,), end=(1,))))
            lin = lin + F.transpose(F.tile(row, (self._out_feats, self._k + 1)))
        weights = list(F.split(lin, self._k + 1, axis=0)) if self._k else [lin]
        linear = partial(ops.linear, transpose_weight=False)

        # Aggregation is the costly step, so it runs on the narrower side of the weights.
        hops = None
        if self._k and 0 < self._in_feats <= self._out_feats:
            power = as_dense(F, feat)
            spread = NormalizedAdjacency(F, graph, edge_weight, power, self.lin.dtype)
            for weight in weights[1:]:
                power = spread(power)
                hops = linear(power, weight, residual=hops)
        elif self._k:  # Horner's rule.
            last = linear(feat, weights[-1])
            spread = NormalizedAdjacency(F, graph, edge_weight, last, self.lin.dtype)
            hops = spread(last)
            for weight in reversed(weights[1:-1]):
                hops = spread(linear(feat, weight, residual=hops))
        return with_activation(F, self.activation, linear, feat, weights[0], h_bias, residual=hops)
