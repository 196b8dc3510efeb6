"""The extra input of operators with dropout: 64 ones that have passed through MXNet's Dropout.

An extension is not told whether it is training. These stay ones in prediction, and in training give
64 random bits. See dropout_option.h.
"""

import mxnet as mx
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.symbols import builtin


def dropout_seed_input(like: Tensor, rate: float, name: str = "dropout") -> dict[str, Tensor]:
    if not rate:
        return {}
    ones = (
        mx.nd.ones(64, like.ctx) if isinstance(like, mx.nd.NDArray) else builtin("_ones", shape=64)
    )
    F = mx.nd if isinstance(like, mx.nd.NDArray) else mx.sym
    return {f"{name}_seed": F.Dropout(ones, p=0.5, cudnn_off=True)}
