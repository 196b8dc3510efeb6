from typing import Any

from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.parameters import value_for
from mxdgl.nn._base import Features, GraphLayer
from mxdgl.nn._children import child_dense, is_fusable, project
from mxdgl.nn._features import destination_features, has_edges, scale_rows, source_features, widen
from mxdgl.nn.batch_norm import BatchNorm


class EdgeConv(GraphLayer):
    """The layer of Wang et al.'s dynamic graph CNN: `max(theta(h - n) + phi(h))`.

    The maximum is over the neighbours n of a node h, and is 0 if there are none. It ignores stored
    weights.

    Args:
        in_feat: The input width. 0 or None infers it at the first call.
        out_feat: The output width.
        batch_norm: Whether to normalise the messages over all edges, with `bn`. Only then does the
            layer hold a row for each edge.
        allow_zero_in_degree: Has no effect, since a node without incoming edges is no error.
    """

    def __init__(
        self,
        in_feat: int | None,
        out_feat: int,
        batch_norm: bool = False,
        allow_zero_in_degree: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        in_feat = self._check_size("in_feat", in_feat, may_defer=True)
        self._check_size("out_feat", out_feat)
        self.theta = child_dense(self, "theta", in_feat, out_feat, bias=True)
        self.phi = child_dense(self, "phi", in_feat, out_feat, bias=True)
        with self.name_scope():
            self.bn = BatchNorm(out_feat) if batch_norm else None

    def hybrid_forward(self, F: Any, graph: Tensor, feat: Features) -> Tensor:
        sources, own = source_features(feat), destination_features(graph, feat)
        phi = project(F, self.phi, own)
        if is_fusable(self.theta):
            # theta is linear, so a message is a row of its destination less one of its source.
            own = project(F, self.theta, own, residual=phi)
            sources = ops.linear(sources, value_for(self.theta.weight, sources))
            if self.bn is None:
                own = scale_rows(F, own, has_edges(F, graph, self.theta.weight.dtype))
                return own - widen(ops.copy_u_min(graph, sources))
            messages = ops.v_sub_u(graph, own, sources)
        else:
            messages = ops.e_add_v(graph, self.theta(ops.v_sub_u(graph, own, sources)), phi)
        return ops.copy_e_max(graph, messages if self.bn is None else self.bn(messages))
