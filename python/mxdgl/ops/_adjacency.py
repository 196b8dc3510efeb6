from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator
from mxdgl.graph import Graph, with_storage
from mxdgl.ops import _structure

_ADJACENCY = Operator("_contrib_mxdgl_adjacency")


def dgl_adjacency(
    data: Tensor | None = None,
    out: Any = None,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    *,
    num_args: int | None = None,
    **named: Any,
) -> Tensor:
    """The graph `data` with float32 ones as its values."""
    _structure.require_count(_ADJACENCY, num_args, 1)
    result = _structure.call(_ADJACENCY, ("data",), (data,), named, {}, name, attr, out)
    return with_storage(data, result) if isinstance(data, Graph) and out is None else result
