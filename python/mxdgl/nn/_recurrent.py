"""Steps of recurrent networks. Gluon's own have slower products, which lack float16 on the CPU."""

from typing import Any

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.parameters import value_for
from mxdgl.nn._base import GraphLayer
from mxdgl.nn._features import widen


class GRUCell(GraphLayer):
    """A gated recurrent unit with Gluon's parameters, whose input is as wide as its state."""

    def __init__(self, width: int, bias: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.i2h_weight = self.params.get("i2h_weight", shape=(3 * width, width))
        self.h2h_weight = self.params.get("h2h_weight", shape=(3 * width, width))
        if bias:
            self.i2h_bias = self.params.get("i2h_bias", shape=(3 * width,), init="zeros")
            self.h2h_bias = self.params.get("h2h_bias", shape=(3 * width,), init="zeros")

    def hybrid_forward(
        self,
        F: Any,
        data: Tensor,
        state: Tensor,
        i2h_weight: Tensor,
        h2h_weight: Tensor,
        i2h_bias: Tensor | None = None,
        h2h_bias: Tensor | None = None,
    ) -> Tensor:
        # The parameters are split by gate, which costs less than splitting the products.
        i2h, h2h = (F.split(x, 3, axis=0) for x in (i2h_weight, h2h_weight))
        i2b, h2b = (
            [None] * 3 if x is None else F.split(x, 3, axis=0) for x in (i2h_bias, h2h_bias)
        )

        def gate(i: int) -> Tensor:
            bias = None if i2h_bias is None else F.elemwise_add(i2b[i], h2b[i])
            logits = ops.linear(data, i2h[i], bias, data2=state, weight2=h2h[i])
            return F.Activation(widen(logits), act_type="sigmoid")

        reset, update = gate(0), gate(1)
        logits = ops.linear(
            data, i2h[2], i2b[2], residual=reset * widen(ops.linear(state, h2h[2], h2b[2]))
        )
        candidate = F.Activation(widen(logits), act_type="tanh")
        return candidate + update * (state - candidate)


def lstm_step(
    F: Any, lstm: mx.gluon.rnn.LSTM, layer: int, data: Tensor, state: tuple[Tensor, Tensor]
) -> tuple[Tensor, Tensor]:
    """The next output and cell of one layer of `lstm`."""
    output, cell = state
    i2h, h2h, i2b, h2b = (
        value_for(getattr(lstm, f"l{layer}_{name}"), data)
        for name in ("i2h_weight", "h2h_weight", "i2h_bias", "h2h_bias")
    )
    bias = F.broadcast_add(i2b, h2b)  # elemwise_add of two parameters mishandles grad_req='add'.
    logits = F.split(widen(ops.linear(data, i2h, bias, data2=output, weight2=h2h)), 4, axis=1)
    input_gate, forget_gate, candidate, output_gate = (
        F.Activation(logits[i], act_type="tanh" if i == 2 else "sigmoid") for i in range(4)
    )
    cell = forget_gate * cell + input_gate * candidate
    return output_gate * F.Activation(cell, act_type="tanh"), cell
