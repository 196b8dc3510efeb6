from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator

_PAIRWISE = Operator("_contrib_pairwise")


def pairwise(
    a: Tensor,
    b: Tensor,
    metric: str = "dot",
    matrices: Tensor | None = None,
    ids: Tensor | None = None,
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """`out[c, i, j] = metric(a[c, i], b[c, j])`, with no array of all the differences.

    Args:
        a: (C, S, D), which gives (C, S, N), or (C * S, D), which gives (C * S, N).
        b: (C, N, D), or (C, N, K) with `matrices`.
        metric: 'dot', 'l1', 'l2' or 'modulus'. The last takes a row as complex numbers, real parts
            first, and sums the moduli of the differences.
        matrices: (R, K, D). Row i of chunk c is compared with `b[c, j] @ matrices[ids[c * S + i]]`.
        ids: (C * S,), the matrix for each row of `a`.
    """
    if (matrices is None) != (ids is None):
        raise ValueError("pairwise: matrices and ids must be given together")
    projection = {} if matrices is None else {"matrices": matrices, "ids": ids}
    attributes = {"metric": metric, "projected": bool(projection) or None}
    return _PAIRWISE({"a": a, "b": b, **projection}, attributes, name, attr, out)
