"""The input that tells an operator with dropout its mode and its key. See dropout_option.h."""

import mxnet as mx
from mxdgl._mxnet.arrays import Tensor


def coins_for(like: Tensor, rate: float) -> dict[str, Tensor]:
    if not rate:
        return {}
    if isinstance(like, mx.nd.NDArray):
        return {"coins": mx.nd.Dropout(mx.nd.ones(64, like.ctx), p=0.5, cudnn_off=True)}
    return {"coins": mx.sym.Dropout(mx.sym.ones(64), p=0.5, cudnn_off=True)}
