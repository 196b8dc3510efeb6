from collections.abc import Callable
from typing import Any

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.gradients import may_be_unwanted
from mxdgl._mxnet.parameters import value_for
from mxdgl.nn._base import Activation, Features, WeightedLayer
from mxdgl.nn._children import child_dense, is_fusable, project
from mxdgl.nn._features import (
    activate,
    destination_features,
    dropout,
    scale_rows,
    source_features,
    widen,
)
from mxdgl.ops._degrees import in_degrees
from mxdgl.ops._spmm import aggregate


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
        self._projects_first = aggregator_type != "pool" and src_feats > out_feats
        self.norm = norm
        self.activation = activation

        is_gcn = aggregator_type == "gcn"
        if aggregator_type == "pool":
            self.fc_pool = child_dense(
                self, "fc_pool", src_feats, src_feats or out_feats, bias=True
            )
        self.fc_neigh = child_dense(self, "fc_neigh", src_feats, out_feats, bias=bias and is_gcn)
        if not is_gcn:
            self.fc_self = child_dense(self, "fc_self", dst_feats, out_feats, bias=bias)

    def hybrid_forward(
        self, F: Any, graph: Tensor, feat: Features, edge_weight: Tensor | None = None
    ) -> Tensor:
        feat = dropout(feat, self._feat_drop)
        sources = source_features(feat)
        if self._aggregator == "gcn":
            return self._gcn(F, graph, feat, edge_weight)
        is_fused = is_fusable(self.fc_neigh) and is_fusable(self.fc_self)
        if not is_fused:
            feat = sources, destination_features(graph, feat)
        is_pair = isinstance(feat, list | tuple)
        own = feat[1] if is_pair else feat
        if self._projects_first:
            neighbors = aggregate(graph, project(F, self.fc_neigh, sources), edge_weight, "mean")
            return self._finish(F, self.fc_self, own, residual=neighbors, first_rows=not is_pair)
        if self._aggregator == "pool":
            pooled = project(F, self.fc_pool, sources, "relu")
            neighbors = aggregate(graph, pooled, edge_weight, "max")
        elif isinstance(feat, mx.sym.Symbol) and not may_be_unwanted(feat):
            # Copying the destinations' rows spares a second gradient as long as the sources.
            neighbors, own = aggregate(graph, feat, edge_weight, "mean", own_rows=True)
        else:
            neighbors = aggregate(graph, sources, edge_weight, "mean")
        if not is_fused:
            return self._finish(F, self.fc_self, own, residual=project(F, self.fc_neigh, neighbors))
        weight, bias = (value_for(x, own) for x in (self.fc_self.weight, self.fc_self.bias))
        second = {"data2": own, "weight2": weight, "first_rows": not is_pair}
        return self._finish(F, self.fc_neigh, neighbors, bias=bias, **second)

    def _gcn(self, F: Any, graph: Tensor, feat: Features, edge_weight: Tensor | None) -> Tensor:
        is_pair, child = isinstance(feat, list | tuple), self.fc_neigh
        if projects_first := self._projects_first and is_fusable(child):
            rows = [
                ops.linear(x, value_for(child.weight, x)) for x in (feat if is_pair else [feat])
            ]
            feat = tuple(rows) if is_pair else rows[0]
        if is_pair:
            total = F.broadcast_add(aggregate(graph, feat[0], edge_weight), feat[1])
        else:
            total = aggregate(graph, feat, edge_weight, add_own_rows=True)
        count = F.expand_dims(F.cast(in_degrees(graph) + 1, dtype=child.weight.dtype), axis=1)
        mean = F.reshape_like(scale_rows(F, F.flatten(total), F.BlockGrad(1 / count)), widen(total))
        if not projects_first:
            return self._finish(F, child, mean)
        hidden = activate(F, self.activation, mean, value_for(child.bias, mean))
        return hidden if self.norm is None else self.norm(hidden)

    def _finish(self, F: Any, child: mx.gluon.nn.Dense, data: Tensor, **options: Any) -> Tensor:
        hidden = project(F, child, data, self.activation, **options)
        return hidden if self.norm is None else self.norm(hidden)
