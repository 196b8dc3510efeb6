from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator

_GATHER_ROWS = Operator("_contrib_gather_rows")


def gather_rows(
    data: Tensor,
    ids: Tensor,
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """`data[ids]`, for float data. An id that is not a row is an error, where `take` would clip."""
    return _GATHER_ROWS({"data": data, "ids": ids}, {}, name, attr, out)
