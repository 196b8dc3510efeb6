"""`mxdgl.ops` under DGL's names, for DGL's graphs. That includes all such as `u_mul_e_sum`."""

import functools
import re
from collections.abc import Callable
from typing import Any

from mxdgl import ops
from mxdgl.dgl._graph.core import GraphCore
from mxdgl.dgl._ids import read_ids
from mxdgl.dgl._native import structure_of
from mxdgl.dgl.base import ALL, is_all
from mxdgl.ops import gather_mm as gather_mm
from mxdgl.ops import segment_mm as segment_mm
from mxdgl.ops import segment_reduce as segment_reduce
from mxdgl.ops import segment_softmax as segment_softmax


def edge_softmax(graph: GraphCore, logits: Any, eids: Any = ALL, norm_by: str = "dst") -> Any:
    """The softmax over the edges that share a destination, or with 'src' a source.

    With `eids`, only those edges take part, and `logits` has a row for each of them.
    """
    if is_all(eids):
        return ops.edge_softmax(structure_of(graph), logits, norm_by)
    edges = graph._structure()
    chosen = edges.take(read_ids(eids, "eids", edges.count), None, None)
    return ops.edge_softmax(chosen.graph, logits, norm_by)


def _translate(operator: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(operator, ("__name__", "__qualname__", "__doc__"))
    def translated(g: GraphCore, *args: Any, **kwargs: Any) -> Any:
        return operator(structure_of(g), *args, **kwargs)

    return translated


globals().update(
    (name, _translate(operator))
    for name, operator in vars(ops).items()
    if re.match("gspmm|gsddmm|(copy|u|v|e)_", name)
)
