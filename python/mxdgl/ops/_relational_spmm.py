from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.amp import allow_integers
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator
from mxdgl.graph import check_edge_data

_LINEAR_OR_LOOKUP = Operator("_contrib_mxdgl_linear_or_lookup")
_RELATIONAL_SPMM = Operator("_contrib_relational_spmm")


def relational_spmm(
    g: Tensor,
    feat: Tensor,
    weight: Tensor,
    etypes: Tensor,
    norm: Tensor | None = None,
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """Each destination sums `norm[edge] * feat[source] @ weight[etypes[edge]]` over its edges.

    Args:
        feat: (sources, in). With one axis, it holds ids, which stand for one-hot rows.
        weight: (types, in, out), or (types, blocks, in / blocks, out / blocks) for matrices that
            are block-diagonal.
        etypes: A type for each edge id.
        norm: A factor for each edge id. Without it, a graph of floats uses its own weights.
    """
    check_edge_data(g, "relational_spmm", etypes=etypes, norm=norm)
    inputs = {"graph": g, "feat": allow_integers(feat), "weight": weight, "etypes": etypes}
    inputs |= {} if norm is None else {"norm": norm}
    return _RELATIONAL_SPMM(inputs, {"norm": norm is not None or None}, name, attr, out)


def linear_or_lookup(data: Tensor, weight: Tensor) -> Tensor:
    """`data @ weight.T`, where `data` may be ids as in `relational_spmm`."""
    return _LINEAR_OR_LOOKUP({"data": allow_integers(data), "weight": weight}, {})
