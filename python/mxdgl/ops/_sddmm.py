from collections.abc import Mapping
from typing import Any

import mxnet as mx
from mxdgl._mxnet import symbols
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.dlpack import count_entries
from mxdgl._mxnet.invoke import Operator
from mxdgl.graph import check_edge_data
from mxdgl.ops._degrees import in_degrees
from mxdgl.ops._spmm import OPERANDS, pick_operands
from mxdgl.ops._typed import Data, operand, schema_of

_SDDMM = Operator("_contrib_sddmm")


def sddmm(
    graph: Data,
    lhs: Data | None = None,
    rhs: Data | None = None,
    op: str = "dot",
    lhs_target: str = "u",
    rhs_target: str = "v",
    *,
    num_edges: int | None = None,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Data:
    """`op(lhs, rhs)` for each edge, in edge id order.

    `op` is add, sub, mul, div, dot, copy_lhs or copy_rhs. `dot` sums over the last axis and keeps
    it with length 1. A target says whose row an operand gives: the source's ('u'), the
    destination's ('v') or the edge's own ('e'). Axes after the first broadcast as in NumPy.

    In a symbol with no 'e' operand, the result's length is known only at run time, which rules out
    static memory and shape inference. `num_edges` fixes the length instead.

    On a typed graph, operands are dicts by node type or by relation, and the result is one by
    relation.
    """
    inputs = pick_operands("sddmm", OPERANDS | {"dot": ("lhs", "rhs")}, op, graph, lhs, rhs)
    attributes: dict[str, Any] = {"op": op, "lhs_target": lhs_target, "rhs_target": rhs_target}
    targets = {"lhs": lhs_target, "rhs": rhs_target}
    if isinstance(graph, Mapping):
        schema = schema_of(graph, "sddmm", num_edges=num_edges, name=name, attr=attr, out=out)
        used = [key for key in targets if key in inputs]
        return {
            key: sddmm(
                edges,
                **{x: operand(schema, inputs[x], key, targets[x], x) for x in used},
                **attributes,
            )
            for key, edges in schema.graphs.items()
        }
    edge_data = {name: array for name, array in inputs.items() if targets.get(name) == "e"}
    check_edge_data(graph, "sddmm", **edge_data)
    if num_edges is None and not edge_data:
        inputs["shape_proxy"] = edge_count_proxy(graph)
    return _SDDMM(inputs, attributes | {"num_edges": num_edges}, name, attr, out)


def gsddmm(
    g: Data,
    op: str,
    lhs_data: Data | None,
    rhs_data: Data | None,
    lhs_target: str = "u",
    rhs_target: str = "v",
    *,
    num_edges: int | None = None,
) -> Data:
    """`sddmm` with DGL's argument order."""
    return sddmm(g, lhs_data, rhs_data, op, lhs_target, rhs_target, num_edges=num_edges)


def edge_count_proxy(graph: Tensor) -> Tensor:
    """A vector one longer than the number of edges. Only its shape is used."""
    if isinstance(graph, mx.sym.Symbol):
        return symbols.shape_proxy(in_degrees(graph))
    if isinstance(graph, mx.nd.sparse.CSRNDArray):
        return mx.nd.empty((count_entries(graph) + 1,), graph.ctx, "uint8")
    return mx.nd.empty((1,))  # The operator will say what is wrong with the graph.
