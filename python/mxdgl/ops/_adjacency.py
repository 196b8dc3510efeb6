from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._native import ADJACENCY
from mxdgl.graph import Graph, with_storage
from mxdgl.ops import _structure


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
    _structure.require_count(ADJACENCY, num_args, 1)
    result = _structure.call(ADJACENCY, ("data",), (data,), named, {}, name, attr, out)
    return with_storage(data, result) if isinstance(data, Graph) and out is None else result
