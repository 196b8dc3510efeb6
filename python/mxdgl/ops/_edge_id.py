from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator
from mxdgl.ops import _structure

_EDGE_ID = Operator("_contrib_mxdgl_edge_id")


def edge_id(
    data: Tensor | None = None,
    u: Tensor | None = None,
    v: Tensor | None = None,
    out: Any = None,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    *,
    num_args: int | None = None,
    **named: Any,
) -> Tensor:
    """The first value that the graph `data` stores at row `u[i]` and column `v[i]`, or -1.

    The result has the graph's type. A column outside the matrix gives -1; a row outside it is an
    error. Rows are destinations: `Graph.edge_ids` takes sources first.
    """
    _structure.require_count(_EDGE_ID, num_args, 3)
    return _structure.call(_EDGE_ID, ("data", "u", "v"), (data, u, v), named, {}, name, attr, out)
