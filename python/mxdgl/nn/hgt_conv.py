import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor, identity_matrix
from mxdgl._mxnet.parameters import StackedXavier, value_for
from mxdgl.graph import DESTINATION, SOURCE, Relation, Schema, check_edge_data, lookup
from mxdgl.nn._base import GraphLayer
from mxdgl.nn._children import child_dense, project, project_together
from mxdgl.nn._features import destination_features, dropout, scale_rows, widen

_PROJECTIONS = ("fc_query", "fc_key", "fc_value")


class HGTConv(GraphLayer):
    """The heterogeneous graph transformer of Hu et al., as DGL has it.

    Each node type has its own queries, keys and values. In each head, a relation multiplies the
    keys by its `relation_att` and `relation_pri`, and the values by its `relation_msg`. One softmax
    takes in a node's edges of all relations. With a = `sigmoid(skip)` for the node's type, the
    result is `a * dropout(out_weight @ heads) + (1 - a) * h`. h is projected if its width differs.

    Args:
        in_size: The input width, or a dict of one for each node type. 0 or None infers them.
        head_size: The width of each head. The result is (nodes, num_heads * head_size).
        num_heads: The number of heads.
        num_ntypes: The node types, such as `graph.ntypes`, or their number.
        num_etypes: The relations, such as `graph.canonical_etypes`, or their number. Given only
            numbers, the layer takes typed graphs only if they have all the types and relations.
        dropout: The dropout rate of the new features.
        use_norm: Whether to end with a layer normalisation.
    """

    def __init__(
        self,
        in_size: int | Mapping[str, int] | None,
        head_size: int,
        num_heads: int,
        num_ntypes: int | Iterable[str],
        num_etypes: int | Iterable[Relation],
        dropout: float = 0.2,
        use_norm: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._head_size = size = self._check_size("head_size", head_size)
        self._num_heads = heads = self._check_size("num_heads", num_heads)
        self._dropout, width = self._check_rate("dropout", dropout), heads * size
        if isinstance(in_size, Mapping) and num_ntypes == len(in_size):
            num_ntypes = in_size
        self._ntypes = self._labels("num_ntypes", num_ntypes)
        self._etypes = self._labels("num_etypes", num_etypes)
        widths = in_size if isinstance(in_size, Mapping) else dict.fromkeys(self._ntypes, in_size)
        if widths.keys() != set(self._ntypes):
            raise ValueError(
                f"HGTConv: in_size must have a width for each node type, got {in_size}"
            )
        self._in_sizes = [
            self._check_size("in_size", widths[x], may_defer=True) for x in self._ntypes
        ]

        for i, in_feats in enumerate(self._in_sizes):
            for name in _PROJECTIONS:
                setattr(self, f"{name}{i}", child_dense(self, f"{name}{i}", in_feats, width, False))
            if in_feats != width and (i == 0 or not self._has_one_width):
                setattr(self, f"res_fc{i}", child_dense(self, f"res_fc{i}", in_feats, width, False))
        types, relations, init = len(self._ntypes), len(self._etypes), StackedXavier()
        matrices = (relations, heads, size, size)
        self.relation_att = self.params.get("relation_att", shape=matrices, init=init)
        self.relation_msg = self.params.get("relation_msg", shape=matrices, init=init)
        self.relation_pri = self.params.get("relation_pri", shape=(relations, heads), init="ones")
        self.out_weight = self.params.get("out_weight", shape=(types, width, width), init=init)
        self.skip = self.params.get("skip", shape=(types,), init="ones")
        with self.name_scope():
            self.norm = mx.gluon.nn.LayerNorm(in_channels=width) if use_norm else None

    def __call__(
        self, graph: Any, feat: Any, ntype: Tensor | None = None, etype: Tensor | None = None
    ) -> Any:
        """Takes a typed graph and a dict of features, and returns a dict by destination type.

        A relation whose source type has no features is left out. As in DGL, it also takes a single
        graph, with each node's and each edge's type as a number. Those follow the sorted order of
        the names, as from `to_homogeneous`.
        """
        if not isinstance(graph, Mapping):
            if ntype is None or etype is None or not self._has_one_width:
                raise ValueError("HGTConv: a single graph needs ntype, etype and one given in_size")
            check_edge_data(graph, "HGTConv", etype=etype)
            return super().__call__(graph, feat, ntype, etype)
        schema = Schema(graph, "HGTConv")
        if not isinstance(feat, Mapping) or ntype is not None or etype is not None:
            raise TypeError("HGTConv: a typed graph takes only a dict of features by node type")
        schema.check_spelling(feat, "feat")
        numbers = [
            _numbers(self._ntypes, schema.ntypes, "node types"),
            _numbers(self._etypes, [*schema.graphs], "relations"),
        ]
        used = {key: edges for key, edges in schema.graphs.items() if key[SOURCE] in feat}
        types = {key[end] for key in used for end in (SOURCE, DESTINATION)}
        if missing := types - feat.keys():
            raise ValueError(f"HGTConv: feat has no features for {min(missing)!r}")
        options = tuple(tuple(x.items()) for x in numbers)
        return self._call_with(options, used, {x: feat[x] for x in types}) if used else {}

    def hybrid_forward(
        self, F: Any, graph: Any, feat: Any, *types: Tensor, **params: Tensor
    ) -> Any:
        params["relation_att"] = F.broadcast_mul(
            params["relation_att"], F.reshape(params.pop("relation_pri"), (0, 0, 1, 1))
        )
        params["skip"] = F.sigmoid(params["skip"])
        return (self._on_one_graph if types else self._on_relations)(
            F, graph, feat, *types, **params
        )

    def _on_relations(
        self,
        F: Any,
        graphs: Mapping[Relation, Tensor],
        feat: Mapping[str, Tensor],
        relation_att: Tensor,
        relation_msg: Tensor,
        out_weight: Tensor,
        skip: Tensor,
    ) -> dict[str, Tensor]:
        """Every product is one for each node, and attention stores nothing for an edge."""
        ntypes, etypes = map(dict, self._options)
        schema, dtype = Schema(graphs, "HGTConv"), self.skip.dtype
        own, queries = {}, {}
        keys: dict[Relation, Tensor] = {}
        values: dict[Relation, Tensor] = {}
        for name, (relation, *_) in schema.group_by(DESTINATION).items():
            own[name] = destination_features(graphs[relation], feat[name])
            queries[name] = project(F, getattr(self, f"fc_query{ntypes[name]}"), own[name])
        for name, relations in schema.group_by(SOURCE).items():
            children = [getattr(self, f"{x}{ntypes[name]}") for x in _PROJECTIONS[1:]]
            key, value = project_together(F, children, feat[name])
            for relation in relations:
                for results, rows, stack in (
                    (keys, key, relation_att),
                    (values, value, relation_msg),
                ):
                    weight = self._block_diagonal(F, _entry(F, stack, etypes[relation]))
                    results[relation] = ops.linear(rows, weight, transpose_weight=False)

        results = ops.dot_attention(graphs, queries, keys, values, num_heads=self._num_heads)
        identity = identity_matrix(F, self._num_heads * self._head_size, dtype)
        for name, hidden in results.items():
            # The gate scales weights, since MXNet's broadcasting has a slow backward pass.
            i = ntypes[name]
            gate = F.reshape(F.slice_axis(skip, 0, i, i + 1), (1, 1))
            weight = F.broadcast_mul(_entry(F, out_weight, i), gate)
            hidden = ops.linear(F.flatten(hidden), weight, dropout=self._dropout)
            kept = F.broadcast_mul(identity, 1 - gate)
            results[name] = self._finish(
                ops.linear(self._residual(F, i, own[name]), kept, residual=hidden)
            )
        return results

    def _on_one_graph(
        self,
        F: Any,
        graph: Tensor,
        feat: Tensor,
        ntype: Tensor,
        etype: Tensor,
        relation_att: Tensor,
        relation_msg: Tensor,
        out_weight: Tensor,
        skip: Tensor,
    ) -> Tensor:
        """Each edge holds a key and a value, as in DGL."""
        heads, size = self._num_heads, self._head_size
        own, own_types = (destination_features(graph, x) for x in (feat, ntype))

        def by_type(name: str, rows: Tensor, types: Tensor) -> Tensor:
            children = (getattr(self, f"{name}{i}") for i in range(len(self._ntypes)))
            stack = F.stack(*(F.transpose(value_for(x.weight, rows)) for x in children))
            return ops.gather_mm(rows, stack, types)

        def by_relation(rows: Tensor, stack: Tensor) -> Tensor:
            blocks = [
                self._block_diagonal(F, _entry(F, stack, i)) for i in range(len(self._etypes))
            ]
            products = ops.gather_mm(ops.copy_u(graph, rows), F.stack(*blocks), etype)
            return F.reshape(products, (0, heads, size))

        query = F.reshape(by_type("fc_query", own, own_types), (0, heads, size))
        key = by_relation(by_type("fc_key", feat, ntype), relation_att / size**0.5)
        value = by_relation(by_type("fc_value", feat, ntype), relation_msg)
        weights = ops.edge_softmax(graph, ops.e_dot_v(graph, key, query))
        hidden = ops.copy_e_sum(graph, ops.sddmm(graph, value, weights, "mul", "e", "e"))
        hidden = ops.gather_mm(F.flatten(hidden), F.swapaxes(out_weight, 1, 2), own_types)
        own = widen(self._residual(F, 0, own))
        gate = ops.gather_rows(F.expand_dims(skip, axis=1), own_types)
        return self._finish(own + scale_rows(F, widen(dropout(hidden, self._dropout)) - own, gate))

    @property
    def _has_one_width(self) -> bool:
        return len(set(self._in_sizes)) == 1 and self._in_sizes[0] > 0

    def _labels(self, argument: str, given: int | Iterable[Any]) -> list[Any]:
        """The sorted names, or else numbers."""
        labels = sorted(set(given)) if isinstance(given, Iterable) else range(operator.index(given))
        self._check_size(argument, len(labels))
        return list(labels)

    def _block_diagonal(self, F: Any, blocks: Tensor) -> Tensor:
        """The matrix that multiplies each head's columns by its own of (heads, size, size)."""
        heads = self._num_heads
        mask = F.reshape(identity_matrix(F, heads, self.skip.dtype), (heads, 1, heads, 1))
        return F.reshape(F.broadcast_mul(F.expand_dims(blocks, axis=2), mask), (-3, -3))

    def _residual(self, F: Any, ntype: int, own: Tensor) -> Tensor:
        child = getattr(self, f"res_fc{0 if self._has_one_width else ntype}", None)
        return own if child is None else project(F, child, own)

    def _finish(self, hidden: Tensor) -> Tensor:
        return hidden if self.norm is None else self.norm(hidden)


def _entry(F: Any, stack: Tensor, index: int) -> Tensor:
    return F.squeeze(F.slice_axis(stack, 0, index, index + 1), axis=0)


def _numbers(labels: Sequence[Any], present: Sequence[Any], kind: str) -> dict[Any, Any]:
    """The number of each type or relation that a graph has, among the layer's `labels`."""
    if isinstance(labels[0], int):
        if len(present) != len(labels):
            raise ValueError(
                f"HGTConv: the layer has {len(labels)} {kind}, but the graph has {present}. "
                "For graphs that lack some, give the layer their names"
            )
        return {label: i for i, label in enumerate(present)}
    known = {label: i for i, label in enumerate(labels)}
    numbers = {x: lookup(known, x) if isinstance(x, tuple) else known.get(x) for x in present}
    if unknown := [label for label in present if numbers[label] is None]:
        raise ValueError(f"HGTConv: {unknown[0]!r} is not among the layer's {kind}, {labels}")
    return numbers
