"""Runs operators on the relations of a typed graph, and joins results that share a node type."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.dropout_seed import dropout_seed_input
from mxdgl._mxnet.invoke import Operator
from mxdgl.graph import DESTINATION, SOURCE, HeteroGraph, Relation, Schema, check_edge_data

_MERGE_RELATIONS = Operator("_contrib_mxdgl_merge_relations")
_TYPED_ATTENTION = Operator("_contrib_mxdgl_typed_attention")
_ATTENTION_TARGETS = dict.fromkeys(("key", "value", "feat", "src_score"), "u")
_ATTENTION_TARGETS |= dict.fromkeys(("query", "dst_score"), "v")
_ATTENTION_EDGE_DATA, _ATTENTION_WEIGHTS = ("edge_feat", "edge_score"), ("attn", "edge_weight")

Data: TypeAlias = Any
"""An NDArray or a Symbol. With a typed graph, a dict of them by node type or by relation."""


def schema_of(graphs: Mapping[Relation, Tensor], caller: str, **options: object) -> Schema:
    """`options` are those that only a single graph can have."""
    for option, value in options.items():
        if value is not None and value is not False:
            raise ValueError(f"{caller}: {option} needs a single graph, and not a typed one")
    return Schema(graphs, caller)


def operand(schema: Schema, data: Data, relation: Relation, target: str, argument: str) -> Tensor:
    """The rows of the relation's sources ('u'), destinations ('v') or edges."""
    if target in ("u", "v"):
        return schema.node_data(data, relation, SOURCE if target == "u" else DESTINATION, argument)
    return schema.edge_data(data, relation, argument)


def reduce_across(
    graphs: Mapping[Relation, Tensor], reduce: str, reduced: Callable[[Relation], Tensor]
) -> dict[str, Tensor]:
    """For each destination type, the reduction over the edges of all its relations.

    The order of `graphs` decides ties in a max or min. The results of a `HeteroGraph` follow its
    `ntypes`, as they do in a hybridized block, and those of a dict follow its keys.
    """
    results, names = {}, dict.fromkeys(key[DESTINATION] for key in graphs)
    for name in sorted(names) if isinstance(graphs, HeteroGraph) else names:
        relations = [key for key in graphs if key[DESTINATION] == name]
        parts = [{"graph": graphs[key], "result": reduced(key)} for key in relations]
        attributes = {"reduce": reduce, "num_relations": len(parts)}
        is_alone = len(parts) == 1
        results[name] = (
            parts[0]["result"] if is_alone else _MERGE_RELATIONS(_numbered(parts), attributes)
        )
    return results


def attend_across(
    schema: Schema, inputs: Mapping[str, Data], attributes: Mapping[str, Any]
) -> dict[str, Tensor]:
    """For each destination type, attention with one softmax over the edges of all its relations.

    `schema.caller` names the attention operator, whose inputs and attributes these are.
    """

    def inputs_of(relation: Relation) -> dict[str, Tensor]:
        graph, own = schema.graphs[relation], {}
        for key, data in inputs.items():
            is_shared = key in _ATTENTION_WEIGHTS and not isinstance(data, Mapping)
            target = _ATTENTION_TARGETS.get(key, "e")
            own[key] = data if is_shared else operand(schema, data, relation, target, key)
        check_edge_data(
            graph, schema.caller, **{x: own[x] for x in own if x in _ATTENTION_EDGE_DATA}
        )
        return own | dropout_seed_input(graph, attributes["dropout"])

    results = {}
    for name, relations in schema.group_by(DESTINATION).items():
        options = {**attributes, "attention": schema.caller, "num_relations": len(relations)}
        numbered = _numbered(list(map(inputs_of, relations)))
        results[name] = _TYPED_ATTENTION(numbered, options, first_only=True)
    return results


def _numbered(parts: Sequence[Mapping[str, Tensor]]) -> dict[str, Tensor]:
    return {f"{key}{i}": array for i, part in enumerate(parts) for key, array in part.items()}
