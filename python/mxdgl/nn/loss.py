from typing import Any

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor
from mxdgl.graph import warn_if_mask
from mxdgl.nn._base import GraphLayer


class CrossEntropyLoss(mx.gluon.loss.Loss, GraphLayer):
    """`mxdgl.ops.softmax_cross_entropy` as a block, over all nodes or some of them.

    Args:
        reduction: 'mean', 'sum', or 'none' for a loss for each label. A mean goes with
            `trainer.step(1)`.
    """

    def __init__(self, reduction: str = "mean", **kwargs: Any) -> None:
        mx.gluon.loss.Loss.__init__(self, weight=None, batch_axis=0, **kwargs)
        self._check_choice("reduction", reduction, ("mean", "sum", "none"))
        self._reduction = reduction

    def __call__(self, logits: Tensor, labels: Tensor, nodes: Tensor | None = None) -> Tensor:
        """`labels` has a class for each row of `logits`, or for each row that `nodes` lists.

        A node whose label is negative is left out.
        """
        if isinstance(nodes, mx.nd.NDArray) and isinstance(logits, mx.nd.NDArray):
            warn_if_mask(nodes, "CrossEntropyLoss: nodes", logits.shape[:1], any_type=True)
        return super().__call__(logits, labels, nodes)

    def hybrid_forward(
        self, F: Any, logits: Tensor, labels: Tensor, nodes: Tensor | None = None
    ) -> Tensor:
        logits = logits if nodes is None else ops.gather_rows(logits, nodes)
        return ops.softmax_cross_entropy(logits, labels, self._reduction)
