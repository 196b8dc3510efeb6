from collections import defaultdict
from collections.abc import Mapping
from typing import Any, TypeAlias

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator
from mxdgl.graph import check_relation
from mxdgl.ops._spmm import spmm

_MERGE_RELATIONS = Operator("_contrib_mxdgl_merge_relations")
Data: TypeAlias = Tensor | Mapping[Any, Tensor]


def gspmm(g: Data, op: str, reduce_op: str, lhs_data: Data | None, rhs_data: Data | None) -> Data:
    """`spmm` with DGL's argument order. `lhs_data` belongs to sources, and `rhs_data` to edges.

    `g` may be a dict of graphs keyed by `(source type, relation, destination type)`. `lhs_data` is
    then keyed by node type and `rhs_data` like `g`. The result has an entry for each destination
    type, reduced over the edges of all its relations as if they were one graph.
    """
    if not isinstance(g, Mapping):
        return spmm(g, lhs_data, rhs_data, op, reduce_op)

    incoming: dict[str, list[tuple[Tensor, Tensor]]] = defaultdict(list)
    for relation, graph in g.items():
        src_type, _, dst_type = check_relation(relation, "gspmm")
        lhs = None if op == "copy_rhs" else _entry(lhs_data, src_type, "lhs_data")
        rhs = None if op == "copy_lhs" else _entry(rhs_data, relation, "rhs_data")
        incoming[dst_type].append((graph, spmm(graph, lhs, rhs, op, reduce_op)))
    return {dst_type: _merge(results, reduce_op) for dst_type, results in incoming.items()}


def _entry(data: Data | None, key: object, argument: str) -> Tensor:
    if not isinstance(data, Mapping) or key not in data:
        raise ValueError(f"gspmm: {argument} must be a dict with an entry for {key!r}")
    return data[key]


def _merge(results: list[tuple[Tensor, Tensor]], reduce: str) -> Tensor:
    if len(results) == 1:
        return results[0][1]
    inputs: dict[str, Tensor] = {}
    for i, (graph, result) in enumerate(results):
        inputs |= {f"graph{i}": graph, f"result{i}": result}
    return _MERGE_RELATIONS(inputs, {"reduce": reduce, "num_relations": len(results)})
