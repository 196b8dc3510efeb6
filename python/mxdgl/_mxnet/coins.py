"""The input that tells an operator with dropout its mode and its key. See dropout_option.h."""

import mxnet as mx
from mxdgl._mxnet.arrays import Tensor


def coins_for(graph: Tensor, rate: float) -> dict[str, Tensor]:
    if not rate:
        return {}
    if isinstance(graph, mx.nd.NDArray):
        return {"coins": mx.nd.Dropout(mx.nd.ones(64, graph.ctx), p=0.5, cudnn_off=True)}
    return {"coins": mx.sym.Dropout(mx.sym.ones(64), p=0.5, cudnn_off=True)}
