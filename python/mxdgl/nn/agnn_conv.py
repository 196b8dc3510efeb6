from typing import Any

import mxnet as mx
import numpy as np
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor
from mxdgl.nn._base import Features, GraphLayer
from mxdgl.nn._features import as_dense, cast, destination_features, scale_rows, source_features


class AGNNConv(GraphLayer):
    """The attention of Thekumparampil et al.: `sum(softmax(beta * cos(h, n)) * n)`.

    The sum is over the neighbours n of a node h. It ignores stored weights.

    Args:
        init_beta: The first value of `beta`.
        learn_beta: Whether to learn it.
        allow_zero_in_degree: Has no effect, since a node without incoming edges is no error.
    """

    def __init__(
        self,
        init_beta: float = 1.0,
        learn_beta: bool = True,
        allow_zero_in_degree: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.beta = self.params.get(
            "beta",
            shape=(1,),
            init=mx.init.Constant(init_beta),
            grad_req="write" if learn_beta else "null",
        )

    def hybrid_forward(self, F: Any, graph: Tensor, feat: Features, beta: Tensor) -> Tensor:
        values = as_dense(F, source_features(feat))
        keys = self._unit_rows(F, values)
        if isinstance(feat, list | tuple):
            queries = self._unit_rows(F, as_dense(F, feat[1]))
        else:
            queries = destination_features(graph, keys)
        queries = scale_rows(F, queries, F.reshape(beta, (1, 1)))
        queries, keys, values = (F.expand_dims(x, axis=1) for x in (queries, keys, values))
        return F.flatten(ops.dot_attention(graph, queries, keys, values, scale=1.0))

    def _unit_rows(self, F: Any, feat: Tensor) -> Tensor:
        if np.dtype(self.beta.dtype) != np.float16:
            return F.L2Normalization(feat, eps=1e-24)
        # Squares overflow float16, and with a smaller eps so does the gradient of a row of zeros.
        return cast(F, F.L2Normalization(cast(F, feat, "float32"), eps=1e-7), "float16")
