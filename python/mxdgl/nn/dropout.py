from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl.nn._base import GraphLayer
from mxdgl.nn._features import dropout


class Dropout(GraphLayer):
    """`mxdgl.ops.dropout` as a block: a faster `mx.gluon.nn.Dropout` that stores no mask."""

    def __init__(self, rate: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._rate = self._check_rate("rate", rate)

    def hybrid_forward(self, F: Any, data: Tensor) -> Tensor:
        # Gluon cannot hybridize a block that returns its input.
        return dropout(data, self._rate) if self._rate else F.identity(data)

    def __repr__(self) -> str:
        return f"Dropout({self._rate})"
