from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator

_SOFTMAX_CROSS_ENTROPY = Operator("_contrib_softmax_cross_entropy")


def softmax_cross_entropy(
    logits: Tensor,
    labels: Tensor,
    reduction: str = "mean",
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """`-log(softmax(logits[i])[labels[i]])` for `logits` of (rows, classes).

    A row whose label is negative has no loss, and does not count towards the mean. `reduction` is
    'mean' or 'sum', which give shape (1,), or 'none'. The loss of float16 logits is float32.
    """
    inputs = {"logits": logits, "labels": labels}
    return _SOFTMAX_CROSS_ENTROPY(inputs, {"reduction": reduction}, name, attr, out)
