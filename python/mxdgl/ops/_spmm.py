from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.dropout_seed import dropout_seed_input
from mxdgl._mxnet.invoke import Operator
from mxdgl.graph import Relation, check_edge_data
from mxdgl.ops._typed import Data, operand, reduce_across, schema_of

_SPMM = Operator("_contrib_spmm")
OPERANDS: dict[str, tuple[str, ...]] = {
    "add": ("lhs", "rhs"),
    "sub": ("lhs", "rhs"),
    "mul": ("lhs", "rhs"),
    "div": ("lhs", "rhs"),
    "copy_lhs": ("lhs",),
    "copy_rhs": ("rhs",),
}
_SPMM_OPERANDS = OPERANDS | {"add_relu": ("lhs", "rhs")}


def spmm(
    graph: Data,
    lhs: Data | None = None,
    rhs: Data | None = None,
    op: str | None = None,
    reduce: str = "sum",
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Data:
    """Each destination reduces `op(lhs[source], rhs[edge id])` over its edges.

    `op` is add, sub, mul, div, copy_lhs or copy_rhs, and `reduce` is sum, mean, max or min. With no
    `op`, two operands are multiplied and a lone one is copied, except that a lone `lhs` on a graph
    of float values is scaled by them, as in `graph @ lhs`. `op` may also be add_relu, which is
    `relu(lhs + rhs)` for rows of one shape, with sum or mean.

    Axes after the first broadcast as in NumPy. A destination without edges gets 0.

    On a typed graph, `lhs` is a dict by node type and `rhs` one by relation. Each destination type
    gets a result, reduced over the edges of all its relations as if they were one graph.
    """
    if isinstance(graph, Mapping):
        schema = schema_of(graph, "spmm", name=name, attr=attr, out=out)
        given = {"lhs": (lhs, "u"), "rhs": (rhs, "e")}
        used = _SPMM_OPERANDS.get(op or "", [key for key in given if given[key][0] is not None])

        def reduced(key: Relation) -> Tensor:
            operands = {x: operand(schema, given[x][0], key, given[x][1], x) for x in used}
            return spmm(graph[key], op=op, reduce=reduce, **operands)

        return reduce_across(graph, reduce, reduced)
    inputs, op = _choose_operands(graph, lhs, rhs, op)
    return _SPMM(inputs, {"op": op, "reduce": reduce}, name, attr, out)


def gspmm(g: Data, op: str, reduce_op: str, lhs_data: Data | None, rhs_data: Data | None) -> Data:
    """`spmm` with DGL's argument order. `lhs_data` belongs to sources, and `rhs_data` to edges."""
    return spmm(g, lhs_data, rhs_data, op, reduce_op)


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
    inputs, usual_op = _choose_operands(graph, feat, edge_weight, None)
    inputs |= dropout_seed_input(graph, edge_drop)
    options = {"dropout": edge_drop, "own_rows": own_rows, "add_own_rows": add_own_rows}
    given = {key: value for key, value in options.items() if value}
    return _SPMM(inputs, {"op": op or usual_op, "reduce": reduce, "norm": norm} | given)


def mean_weights(graph: Tensor, ones: Tensor, edge_weight: Tensor | None, end: str) -> Tensor:
    """The mean weight of the edges at each 'src' or 'dst', or 0 where there are none.

    `ones` has a row for each node at the other end.
    """
    inputs, op = _choose_operands(graph, ones, edge_weight, None)
    return _SPMM(inputs, {"op": op, "reduce": "mean", "transpose": end == "src" or None})


def reduce_edges(graph: Tensor, edge_data: Tensor, end: str, reduce: str | None = None) -> Tensor:
    """The sum of `edge_data`, or another reduction, over the edges at each 'src' or 'dst'."""
    attributes = {"op": "copy_rhs", "reduce": reduce, "transpose": end == "src" or None}
    return _SPMM({"graph": graph, "rhs": edge_data}, attributes)


def _choose_operands(
    graph: Tensor, lhs: Tensor | None, rhs: Tensor | None, op: str | None
) -> tuple[dict[str, Tensor], str | None]:
    """The native operator's inputs and `op`, which stays None only for a lone `lhs`."""
    if op is None and rhs is not None:
        op = "copy_rhs" if lhs is None else "mul"
    inputs = pick_operands(
        "spmm", _SPMM_OPERANDS, "copy_lhs" if op is None else op, graph, lhs, rhs
    )
    check_edge_data(graph, "spmm", rhs=inputs.get("rhs"))
    return inputs, op


def pick_operands(
    caller: str,
    operands: Mapping[str, tuple[str, ...]],
    op: str,
    graph: Tensor,
    lhs: Tensor | None,
    rhs: Tensor | None,
) -> dict[str, Tensor]:
    if op not in operands:
        raise ValueError(f"{caller}: op must be one of {', '.join(operands)}, got {op!r}")
    inputs = {"graph": graph}
    for key in operands[op]:
        inputs[key] = lhs if key == "lhs" else rhs
        if inputs[key] is None:
            raise ValueError(f"{caller}: {key} is required by op {op!r}, got None")
    return inputs
