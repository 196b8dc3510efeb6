from collections.abc import Mapping
from typing import Any

import mxnet as mx
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator
from mxdgl._mxnet.numpy_mode import as_legacy

_RANKING_LOSS = Operator("_contrib_ranking_loss")


def ranking_loss(
    pos_score: Tensor,
    neg_score: Tensor,
    loss: str = "logistic",
    margin: float = 1.0,
    adversarial_temperature: float = 0.0,
    mask: Tensor | None = None,
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """The loss of each positive score p, (B,), against its row of negative scores n, (B, N).

    With the constant weights w = softmax(adversarial_temperature * n), `loss` is one of

    - 'logistic': (softplus(-p) + sum(w * softplus(n))) / 2
    - 'margin': sum(w * max(0, margin - p + n))
    - 'softmax': log(exp(p) + sum(exp(n))) - p

    A negative is left out if it is -inf, or if `mask`, which is shaped like `neg_score`, is 0.
    """
    if mask is not None:
        F = mx.sym if isinstance(mask, mx.sym.Symbol) else mx.nd
        mask, neg_score = as_legacy((mask, neg_score))
        neg_score = F.where(mask, neg_score, F.log(F.zeros_like(neg_score)))
    attributes = {
        "loss": loss,
        "margin": margin,
        "adversarial_temperature": adversarial_temperature,
    }
    return _RANKING_LOSS(
        {"pos_score": pos_score, "neg_score": neg_score}, attributes, name, attr, out
    )
