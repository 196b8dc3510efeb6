from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import mxnet as mx
from mxdgl._mxnet.arrays import Tensor
from mxdgl.graph import Relation, check_relation, lookup
from mxdgl.nn._base import GraphLayer
from mxdgl.nn._features import destination_features

NodeData = Mapping[str, Tensor]


class HeteroGraphConv(GraphLayer):
    """Runs a layer for each relation, and combines the results for each destination type.

    Args:
        mods: A layer for each relation, keyed by its name or by its whole triple. It is called as
            `layer(graph, (source features, destination features))`.
        aggregate: 'sum', 'mean', 'max', 'min', or 'stack', which adds a second axis of relations in
            the sorted order of their triples. Every relation's result counts, also at a node to
            which it has no edge.
    """

    def __init__(
        self,
        mods: Mapping[str | Relation, mx.gluon.HybridBlock],
        aggregate: str = "sum",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._check_choice("aggregate", aggregate, ("sum", "mean", "max", "min", "stack"))
        self._aggregate = aggregate
        for key, layer in mods.items():
            self.register_child(layer, key if isinstance(key, str) else repr(key))
        self.mods = dict(mods)

    def __call__(
        self,
        graphs: Mapping[Relation, Tensor],
        inputs: NodeData | tuple[NodeData, NodeData],
        mod_args: Mapping[str | Relation, Sequence[Tensor]] | None = None,
    ) -> dict[str, Tensor]:
        """Returns features for each destination type.

        `inputs` has features for each node type, or is a pair of such dicts for the sources and the
        destinations. A relation whose source type has no features is left out. `mod_args` has more
        arrays for some layers, and is keyed like `mods`.

        An exported layer takes the graphs, the features and then those arrays, each in the sorted
        order of their keys.
        """
        is_pair = isinstance(inputs, list | tuple)
        sides: Any = inputs if is_pair else [inputs]
        relations = sorted(check_relation(key, "HeteroGraphConv") for key in graphs)
        relations = [relation for relation in relations if relation[0] in sides[0]]
        if not relations:
            return {}
        for relation in relations:
            if lookup(self.mods, relation) is None:
                raise ValueError(f"HeteroGraphConv: mods has no layer for {relation}")
            if relation[2] not in sides[-1]:
                raise ValueError(f"HeteroGraphConv: inputs has no features for {relation[2]!r}")
        src_types, dst_types = ({relation[end] for relation in relations} for end in (0, 2))
        types = (
            [sorted(src_types), sorted(dst_types)] if is_pair else [sorted(src_types | dst_types)]
        )
        extras = [list(lookup(mod_args or {}, relation) or ()) for relation in relations]

        for relation, arrays in zip(relations, extras, strict=True):
            if isinstance(layer := lookup(self.mods, relation), GraphLayer):
                layer._check_edge_data(graphs[relation], arrays)

        results = self._call_with(
            (tuple(relations), tuple(map(tuple, types))),
            [graphs[relation] for relation in relations],
            [[side[name] for name in names] for side, names in zip(sides, types, strict=True)],
            extras,
        )
        return dict(zip(sorted(dst_types), results, strict=True))

    def hybrid_forward(
        self, F: Any, graphs: list[Tensor], features: list[list[Tensor]], extras: list[list[Tensor]]
    ) -> list[Tensor]:
        relations, types = self._options
        sides = [dict(zip(*side, strict=True)) for side in zip(types, features, strict=True)]
        results = defaultdict(list)
        for relation, graph, arguments in zip(relations, graphs, extras, strict=True):
            sources, own = sides[0][relation[0]], sides[-1][relation[2]]
            own = own if len(sides) == 2 else destination_features(graph, own)
            results[relation[2]].append(
                lookup(self.mods, relation)(graph, (sources, own), *arguments)
            )
        return [self._combine(F, results[name]) for name in sorted(results)]

    def _combine(self, F: Any, results: list[Tensor]) -> Tensor:
        if self._aggregate == "stack":
            return F.stack(*results, axis=1)
        total = results[0]
        combine = {"max": F.maximum, "min": F.minimum}.get(self._aggregate, F.elemwise_add)
        for result in results[1:]:
            total = combine(total, result)
        return total / len(results) if self._aggregate == "mean" else total
