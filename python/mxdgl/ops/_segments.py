from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator

_SEGMENT_REDUCE = Operator("_contrib_segment_reduce")
_SEGMENT_SOFTMAX = Operator("_contrib_segment_softmax")


def segment_reduce(
    seglen: Tensor,
    value: Tensor,
    reducer: str = "sum",
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """The sum, mean, max or min of the first `seglen[0]` rows, of the next `seglen[1]`, and so on.

    The lengths must sum to the number of rows. An empty segment gives 0.
    """
    return _SEGMENT_REDUCE(
        {"seglen": seglen, "value": value}, {"reducer": reducer}, name, attr, out
    )


def segment_softmax(
    seglen: Tensor,
    value: Tensor,
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """The softmax over the first `seglen[0]` rows, over the next `seglen[1]`, and so on.

    The lengths must sum to the number of rows. A softmax over nothing but -inf gives 0.
    """
    return _SEGMENT_SOFTMAX({"seglen": seglen, "value": value}, {}, name, attr, out)
