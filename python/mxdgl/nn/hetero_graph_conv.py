from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import mxnet as mx
from mxdgl._mxnet.arrays import Tensor
from mxdgl.graph import DESTINATION, SOURCE, Relation, Schema, lookup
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
        destinations. A relation whose source type has no features is left out, and a destination
        type needs them only if its layer reads them. `mod_args` has more arrays for some layers,
        and is keyed like `mods`.

        An exported layer takes the graphs, the features and then those arrays, each in the sorted
        order of their keys.
        """
        schema, is_pair = Schema(graphs, "HeteroGraphConv"), isinstance(inputs, list | tuple)
        sides: Any = inputs if is_pair else [inputs]
        if not all(isinstance(side, Mapping) for side in sides):
            raise TypeError(
                "HeteroGraphConv: inputs must be a dict by node type, or a pair of them"
            )
        schema.check_spelling(sides[0], "inputs")
        used = {key: graph for key, graph in schema.graphs.items() if key[SOURCE] in sides[0]}
        extras = {key: list(lookup(mod_args or {}, key) or ()) for key in used}
        for relation, graph in used.items():
            if (layer := lookup(self.mods, relation)) is None:
                raise ValueError(f"HeteroGraphConv: mods has no layer for {relation}")
            if isinstance(layer, GraphLayer):
                layer._check_edge_data(graph, extras[relation])
        src_types, dst_types = ({key[end] for key in used} for end in (SOURCE, DESTINATION))
        wanted = [src_types, dst_types] if is_pair else [src_types | dst_types]
        features = [
            {name: side[name] for name in names if name in side}
            for side, names in zip(sides, wanted, strict=True)
        ]
        return super().__call__(used, features, extras) if used else {}

    def hybrid_forward(
        self,
        F: Any,
        graphs: Mapping[Relation, Tensor],
        features: list[NodeData],
        extras: Mapping[Relation, list[Tensor]],
    ) -> dict[str, Tensor]:
        results = defaultdict(list)
        for relation, graph in graphs.items():
            layer, name = lookup(self.mods, relation), relation[DESTINATION]
            # A layer that never reads its destinations runs without them, and any other fails.
            own = features[-1].get(name, ())
            if name in features[-1] and len(features) == 1:
                own = destination_features(graph, own)
            try:
                result = layer(graph, (features[0][relation[SOURCE]], own), *extras[relation])
            except Exception as error:
                if name in features[-1]:
                    raise
                raise ValueError(
                    f"HeteroGraphConv: inputs has no features for {name!r}, "
                    f"without which the layer for {relation} failed"
                ) from error
            results[name].append(result)
        return {name: self._combine(F, results[name]) for name in sorted(results)}

    def _combine(self, F: Any, results: list[Tensor]) -> Tensor:
        if self._aggregate == "stack":
            return F.stack(*results, axis=1)
        total = results[0]
        combine = {"max": F.maximum, "min": F.minimum}.get(self._aggregate, F.elemwise_add)
        for result in results[1:]:
            total = combine(total, result)
        return total / len(results) if self._aggregate == "mean" else total
