from collections.abc import Callable
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl.nn._base import Activation, Features, WeightedLayer
from mxdgl.nn._features import activate, destination_features, dropout, source_features
from mxdgl.ops._for_layers import aggregate, in_degrees


class SAGEConv(WeightedLayer):
    """The GraphSAGE layer of Hamilton, Ying and Leskovec.

    Args:
        in_feats: The input width, or the sources' and the destinations'. 0 or None infers it.
        out_feats: The output width.
        aggregator_type: For a node h with neighbours n,
            'mean' is `fc_self(h) + fc_neigh(mean(n))`,
            'pool' is `fc_self(h) + fc_neigh(max(relu(fc_pool(n))))`, and
            'gcn' is `fc_neigh((h + sum(n)) / (degree + 1))`.
            `fc_pool` keeps the input's width or, if that is inferred, has the output's.
        feat_drop: The dropout rate of the input.
        bias: Whether to learn a bias. It belongs to `fc_self`, or for 'gcn' to `fc_neigh`.
        norm: A function or HybridBlock that is applied last.
        activation: A function, a HybridBlock or a name such as 'relu'.
    """

    def __init__(
        self,
        in_feats: int | tuple[int, int] | None,
        out_feats: int,
        aggregator_type: str = "mean",
        feat_drop: float = 0.0,
        bias: bool = True,
        norm: Callable[[Tensor], Tensor] | None = None,
        activation: Activation = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._check_choice("aggregator_type", aggregator_type, ("mean", "gcn", "pool"))
        src_feats, dst_feats = self._check_sizes("in_feats", in_feats)
        self._check_size("out_feats", out_feats)
        self._aggregator = aggregator_type
        self._feat_drop = self._check_rate("feat_drop", feat_drop)
        # Aggregation is the costly step, so a mean runs on the narrower side of the weight.
        self._projects_first = aggregator_type == "mean" and src_feats > out_feats
        self.norm = norm
        self.activation = activation

        is_gcn = aggregator_type == "gcn"
        if aggregator_type == "pool":
            self.fc_pool = self._linear("fc_pool", src_feats, src_feats or out_feats, bias=True)
        self.fc_neigh = self._linear("fc_neigh", src_feats, out_feats, bias=bias and is_gcn)
        if not is_gcn:
            self.fc_self = self._linear("fc_self", dst_feats, out_feats, bias=bias)

    def hybrid_forward(
        self, F: Any, graph: Tensor, feat: Features, edge_weight: Tensor | None = None
    ) -> Tensor:
        feat = dropout(feat, self._feat_drop)
        if self._aggregator == "gcn":
            count = F.cast(in_degrees(graph) + 1, dtype=self.fc_neigh.weight.dtype)
            total = F.elemwise_add(*_reduce_and_own(graph, feat, edge_weight, "sum"))
            mean = F.broadcast_div(F.flatten(total), F.expand_dims(count, axis=1))
            return self._finish(F, self.fc_neigh(F.reshape_like(mean, total)))
        is_pair = isinstance(feat, list | tuple)
        if self._aggregator == "mean" and not self._projects_first:
            mean, own = _reduce_and_own(graph, feat, edge_weight, "mean")
            return self._finish(F, self.fc_neigh(mean), self.fc_self(own), is_pair)

        sources = source_features(feat)
        if self._aggregator == "pool":
            pooled = aggregate(graph, F.relu(self.fc_pool(sources)), edge_weight, "max")
            neighbors = self.fc_neigh(pooled)
        else:
            neighbors = aggregate(graph, self.fc_neigh(sources), edge_weight, "mean")
        return self._finish(
            F, neighbors, self.fc_self(destination_features(F, graph, feat)), is_pair
        )

    def _finish(
        self, F: Any, hidden: Tensor, own: Tensor | None = None, is_pair: bool = False
    ) -> Tensor:
        if is_pair:  # Used as a bias, a single row given by mistake would be broadcast.
            hidden, own = F.elemwise_add(hidden, own), None
        hidden = activate(F, self.activation, hidden, own)
        return hidden if self.norm is None else self.norm(hidden)


def _reduce_and_own(
    graph: Tensor, feat: Features, edge_weight: Tensor | None, reduce: str
) -> tuple[Tensor, Tensor]:
    """The neighbours' features reduced, and the destinations' own."""
    if isinstance(feat, list | tuple):
        return aggregate(graph, feat[0], edge_weight, reduce), feat[1]
    reduced, own = aggregate(graph, feat, edge_weight, reduce, own_rows=True)
    return reduced, own
