from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl.nn._base import Features, GraphLayer
from mxdgl.nn._children import child_dense, project
from mxdgl.nn._features import activate, as_dense, destination_features


class ResidualLayer(GraphLayer):
    """A layer that reduces its messages, and may then add its input and a bias."""

    def __init__(
        self,
        in_feats: int | tuple[int, int] | None,
        out_feats: int,
        aggregator_type: str,
        residual: bool,
        bias: bool,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._src_feats, dst_feats = self._check_sizes("in_feats", in_feats)
        self._out_feats = self._check_size("out_feats", out_feats)
        self._check_choice("aggregator_type", aggregator_type, ("sum", "mean", "max"))
        self._aggregator, self._residual = aggregator_type, residual
        has_res_fc = residual and dst_feats != out_feats
        self.res_fc = (
            child_dense(self, "res_fc", dst_feats, out_feats, bias=False) if has_res_fc else None
        )
        if bias:
            self.bias = self.params.get("bias", shape=(out_feats,), init="zeros")

    def _finish(
        self, F: Any, graph: Tensor, feat: Features, hidden: Tensor, bias: Tensor | None
    ) -> Tensor:
        if not self._residual:
            return activate(F, None, hidden, bias)
        own = destination_features(graph, feat)
        if self.res_fc is None:
            return activate(F, None, hidden, bias, as_dense(F, own))
        return project(F, self.res_fc, own, bias=bias, residual=hidden)
