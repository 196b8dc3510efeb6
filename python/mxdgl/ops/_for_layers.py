"""Forms of the operators that only the layers need."""

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.dropout_seed import dropout_seed_input
from mxdgl._mxnet.invoke import Operator
from mxdgl.ops._spmm import choose_operands

_DEGREES = Operator("_contrib_mxdgl_degrees")
_SPMM = Operator("_contrib_spmm")


def aggregate(
    graph: Tensor,
    feat: Tensor,
    edge_weight: Tensor | None,
    reduce: str = "sum",
    norm: str | None = None,
    edge_drop: float = 0,
    own_rows: bool = False,
    add_own_rows: bool = False,
    op: str | None = None,
) -> Tensor:
    """`spmm` with GraphConv's `norm`, weighted by `edge_weight` or else by the graph's weights.

    With `own_rows`, the destinations' rows of `feat` are a second result. With `add_own_rows`, they
    are added to the first. `op` combines `feat` with `edge_weight` in place of their product.
    """
    inputs, usual_op = choose_operands(graph, feat, edge_weight, None)
    inputs |= dropout_seed_input(graph, edge_drop)
    options = {"dropout": edge_drop, "own_rows": own_rows, "add_own_rows": add_own_rows}
    given = {key: value for key, value in options.items() if value}
    return _SPMM(inputs, {"op": op or usual_op, "reduce": reduce, "norm": norm} | given)


def mean_weights(graph: Tensor, ones: Tensor, edge_weight: Tensor | None, end: str) -> Tensor:
    """The mean weight of the edges at each 'src' or 'dst', or 0 where there are none.

    `ones` has a row for each node at the other end.
    """
    inputs, op = choose_operands(graph, ones, edge_weight, None)
    return _SPMM(inputs, {"op": op, "reduce": "mean", "transpose": end == "src" or None})


def in_degrees(graph: Tensor) -> Tensor:
    return degrees(graph, "dst")


def degrees(graph: Tensor, end: str) -> Tensor:
    """The number of edges at each 'src' or 'dst'."""
    return _DEGREES({"graph": graph}, {"direction": "out" if end == "src" else "in"})


def reduce_edges(graph: Tensor, edge_data: Tensor, end: str, reduce: str | None = None) -> Tensor:
    """The sum of `edge_data`, or another reduction, over the edges at each 'src' or 'dst'."""
    attributes = {"op": "copy_rhs", "reduce": reduce, "transpose": end == "src" or None}
    return _SPMM({"graph": graph, "rhs": edge_data}, attributes)
