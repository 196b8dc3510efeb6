from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator
from mxdgl.graph import check_edge_data

_EDGE_SOFTMAX = Operator("_contrib_edge_softmax")


def edge_softmax(
    g: Tensor,
    logits: Tensor,
    norm_by: str = "dst",
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """The softmax of `logits` over the edges that share a destination, or with 'src' a source.

    `logits` has a row for each edge id, and each of its columns is normalised on its own. A softmax
    over nothing but -inf gives 0.
    """
    check_edge_data(g, "edge_softmax", logits=logits)
    return _EDGE_SOFTMAX({"graph": g, "logits": logits}, {"norm_by": norm_by}, name, attr, out)
