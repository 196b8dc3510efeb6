from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._native import GATHER_ROWS


def gather_rows(
    data: Tensor,
    ids: Tensor,
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """`data[ids]`, for float data. An id that is not a row is an error, where `take` would clip."""
    return GATHER_ROWS({"data": data, "ids": ids}, {}, name, attr, out)
