from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.dropout_seed import dropout_seed_input
from mxdgl._mxnet.invoke import Operator

_DROPOUT = Operator("_contrib_mxdgl_dropout")


def dropout(
    data: Tensor,
    p: float = 0.5,
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """In training mode, zeroes each element with probability `p` and scales the rest up to match.

    Unlike MXNet's `Dropout`, it stores no mask, and its draws do not depend on the thread count.
    """
    return _DROPOUT({"data": data} | dropout_seed_input(data, p), {"dropout": p}, name, attr, out)
