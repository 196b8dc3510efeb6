from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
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
    inputs, op = choose_operands(graph, lhs, rhs, op)
    return _SPMM(inputs, {"op": op, "reduce": reduce}, name, attr, out)


def choose_operands(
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
