from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator
from mxdgl.ops import _structure

_SUBGRAPH = Operator("_contrib_mxdgl_subgraph")


def dgl_subgraph(
    graph: Tensor | None = None,
    *vertex_lists: Tensor,
    return_mapping: bool = False,
    num_args: int | None = None,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
    **named: Any,
) -> Any:
    """The subgraph induced by each list of distinct vertices, in which vertex i is `list[i]`.

    Loops and parallel edges stay. Rows are sorted by new column, and the values are new int64 edge
    ids in storage order. With `return_mapping`, as many graphs follow that have the same structure
    and the parent's values. One output comes back bare, and several as a list.

    The lists can also be passed as `varray0`, `varray1` and so on.
    """
    given = 1 + len(vertex_lists) + _structure.count_arrays(named)
    count = _structure.count_inputs(_SUBGRAPH, num_args, given, least=2)
    names = ["graph", *(f"varray{i}" for i in range(count - 1))]
    attributes = {"num_args": count, "return_mapping": return_mapping}
    return _structure.call(
        _SUBGRAPH, names, (graph, *vertex_lists), named, attributes, name, attr, out
    )
