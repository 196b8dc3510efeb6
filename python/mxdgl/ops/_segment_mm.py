from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator

_GATHER_MM = Operator("_contrib_gather_mm")
_SEGMENT_MM = Operator("_contrib_segment_mm")


def segment_mm(
    a: Tensor,
    b: Tensor,
    seglen_a: Tensor,
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """The first `seglen_a[0]` rows of `a` times `b[0]`, the next `seglen_a[1]` times `b[1]`...

    `a` is (rows, K) and `b` is (matrices, K, M). The lengths may be 0, and must sum to `rows`.
    """
    return _SEGMENT_MM({"a": a, "b": b, "seglen_a": seglen_a}, {}, name, attr, out)


def gather_mm(
    a: Tensor,
    b: Tensor,
    idx_b: Tensor,
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """`a[i] @ b[idx_b[i]]` for each row, where `a` is (rows, K) and `b` is (matrices, K, M)."""
    return _GATHER_MM({"a": a, "b": b, "idx_b": idx_b}, {}, name, attr, out)
