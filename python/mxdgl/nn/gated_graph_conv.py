from typing import Any

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.parameters import value_for
from mxdgl.nn._children import child_dense, is_fusable, project
from mxdgl.nn._features import as_dense, node_ones, widen, zero_rows
from mxdgl.nn._propagation import MultiHopLayer, Step
from mxdgl.nn._recurrent import GRUCell
from mxdgl.ops._degrees import in_degrees


class GatedGraphConv(MultiHopLayer):
    """The gated layer of Li et al., which repeats `h = gru(sum(linears[type](n)), h)`.

    The sum is over the neighbours n of a node h, which starts as `feat` padded with zeros. The
    graph must be square. If it stores weights, they scale the messages.

    Args:
        in_feats: The input width, at most `out_feats`. 0 or None takes any such width.
        out_feats: The output width.
        n_steps: The number of steps.
        n_etypes: The number of edge types.
        bias: Whether `gru` has biases.
    """

    _EDGE_DATA = ("etypes",)

    def __init__(
        self,
        in_feats: int | None,
        out_feats: int,
        n_steps: int,
        n_etypes: int,
        bias: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._in_feats = self._check_size("in_feats", in_feats, may_defer=True)
        self._out_feats = self._check_size("out_feats", out_feats)
        self._check_width("in_feats", self._in_feats)
        self._steps = self._check_size("n_steps", n_steps)
        self.linears = mx.gluon.nn.HybridSequential(prefix="")
        for i in range(self._check_size("n_etypes", n_etypes)):
            self.linears.add(child_dense(self, f"linear{i}", out_feats, out_feats, bias=True))
        with self.name_scope():
            self.gru = GRUCell(out_feats, bias, prefix="gru_")

    def __call__(self, graph: Tensor, feat: Tensor, etypes: Tensor | None = None) -> Tensor:
        """`etypes` has a type for each edge id. With one type, it may be left out."""
        if etypes is None and len(self.linears) > 1:
            raise ValueError("GatedGraphConv: etypes is required if n_etypes is over 1, got None")
        if isinstance(feat, mx.nd.NDArray):
            self._check_width("the width of feat", feat.shape[-1])
        return super().__call__(graph, feat, etypes)

    def hybrid_forward(self, F: Any, graph: Tensor, feat: Tensor, etypes: Tensor | None) -> Tensor:
        hidden, aggregate = as_dense(F, feat), self._aggregation(F, graph, feat, etypes)
        if self._in_feats != self._out_feats:
            zeros = zero_rows(F, in_degrees(graph), self._out_feats, self.linears[0].weight.dtype)
            if F is mx.sym:  # Fails for features that are too wide, instead of cutting them.
                hidden = hidden + F.slice_like(zeros, hidden, axes=(1,))
            hidden = F.slice_axis(F.concat(hidden, zeros, dim=1), 1, 0, self._out_feats)
        for _ in range(self._steps):
            hidden = self.gru(aggregate(hidden), hidden)
        return hidden

    def _aggregation(self, F: Any, graph: Tensor, feat: Tensor, etypes: Tensor | None) -> Step:
        """The function that sums each node's messages."""
        if etypes is None:
            return lambda hidden: ops.spmm(graph, project(F, self.linears[0], hidden))
        if not all(map(is_fusable, self.linears)):
            raise ValueError(
                "GatedGraphConv: `linears` run as one operator, so they can have no hooks and "
                "cannot be replaced"
            )
        weights = F.stack(*(F.transpose(value_for(x.weight, feat)) for x in self.linears))
        biases = F.stack(*(F.expand_dims(value_for(x.bias, feat), 0) for x in self.linears))
        # The messages' biases add up to the same in every step.
        ones = node_ones(F, graph, self.linears[0].weight.dtype)
        offset = widen(ops.relational_spmm(graph, ones, biases, etypes))
        return lambda hidden: widen(ops.relational_spmm(graph, hidden, weights, etypes)) + offset

    def _check_width(self, argument: str, width: int) -> None:
        if width > self._out_feats:
            raise ValueError(
                f"GatedGraphConv: {argument} must be at most out_feats, {self._out_feats}, "
                f"got {width}"
            )
