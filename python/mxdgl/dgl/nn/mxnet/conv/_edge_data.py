"""The convolutions whose messages depend on a type or on features of each edge."""

from typing import Any

import mxnet as mx
from mxdgl import nn, ops
from mxdgl.dgl.base import DGLError
from mxdgl.dgl.nn.mxnet._layer import XAVIER, CheckedLayer, Function, Layer, Sizes, dense_names
from mxdgl.nn._features import activate, destination_features, dropout
from mxnet.ndarray import NDArray


class GMMConv(CheckedLayer):
    """`mxdgl.nn.GMMConv`."""

    bias = None
    res_fc: mx.gluon.nn.Dense | None = None

    def __init__(
        self,
        in_feats: Sizes,
        out_feats: int,
        dim: int,
        n_kernels: int,
        aggregator_type: str = "sum",
        residual: bool = False,
        bias: bool = True,
        allow_zero_in_degree: bool = False,
    ) -> None:
        super().__init__(allow_zero_in_degree)
        options = dim, n_kernels, aggregator_type, residual, bias
        self._wrap(nn.GMMConv, in_feats, out_feats, *options, names=dense_names("fc", "res_fc"))
        self.fc.weight.init = XAVIER
        if self.res_fc is not None:
            self.res_fc.weight.init = None

    def forward(self, graph: Any, feat: Any, pseudo: NDArray) -> NDArray:  # type: ignore[override]
        return self._native(self._structure(graph), feat, pseudo)


class NNConv(Layer):
    """`mxdgl.nn.NNConv`."""

    bias = res_fc = None

    def __init__(
        self,
        in_feats: Sizes,
        out_feats: int,
        edge_func: Function,
        aggregator_type: str,
        residual: bool = False,
        bias: bool = True,
    ) -> None:
        super().__init__()
        options = self._keep("edge_nn", edge_func), aggregator_type, residual, bias
        self._wrap(nn.NNConv, in_feats, out_feats, *options, names=dense_names("res_fc"))

    def forward(self, graph: Any, feat: Any, efeat: NDArray) -> NDArray:  # type: ignore[override]
        return self._native(self._structure(graph), feat, efeat)


class GatedGraphConv(Layer):
    """`mxdgl.nn.GatedGraphConv`."""

    def __init__(
        self, in_feats: int, out_feats: int, n_steps: int, n_etypes: int, bias: bool = True
    ) -> None:
        super().__init__()
        names = dense_names(*(f"linear{i}" for i in range(n_etypes))) | {"gru_": "gru0_"}
        self._wrap(nn.GatedGraphConv, in_feats, out_feats, n_steps, n_etypes, bias, names=names)

    def forward(self, graph: Any, feat: NDArray, etypes: NDArray) -> NDArray:  # type: ignore[override]
        return self._native(self._structure(graph), feat, etypes)


class RelGraphConv(Layer):
    """As `mxdgl.nn.RelGraphConv`, with DGL's parameters. `low_mem` has no effect.

    They are `weight`, `w_comp` if there are fewer bases than types, `h_bias` and `loop_weight`.
    """

    w_comp = h_bias = loop_weight = None

    def __init__(
        self,
        in_feat: int,
        out_feat: int,
        num_rels: int,
        regularizer: str = "basis",
        num_bases: int | None = None,
        bias: bool = True,
        activation: Function = None,
        self_loop: bool = True,
        low_mem: bool = False,
        dropout: float = 0.0,
        layer_norm: bool = False,
    ) -> None:
        super().__init__()
        bases = num_bases if num_bases is not None and 0 < num_bases < num_rels else num_rels
        if regularizer not in ("basis", "bdd") or layer_norm:
            raise DGLError(
                "RelGraphConv: regularizer must be 'basis' or 'bdd', and layer_norm false. "
                "mxdgl.nn.RelGraphConv has the other choices"
            )
        if regularizer == "bdd" and (in_feat % bases or out_feat % bases):
            raise DGLError(f"RelGraphConv: with 'bdd', both widths must be multiples of {bases}")
        self.in_feat, self.out_feat, self.num_rels, self.num_bases = (
            in_feat,
            out_feat,
            num_rels,
            bases,
        )
        self._finish, self._dropout = self._keep("activation", activation), dropout
        self._matrices: tuple[int, ...] = (num_rels, in_feat, out_feat)
        shape: tuple[int, ...] = (bases, in_feat, out_feat)
        if regularizer == "bdd":
            self._matrices = (num_rels, bases, in_feat // bases, out_feat // bases)
            shape = (num_rels, in_feat * out_feat // bases)
        self.weight = self.params.get("weight", shape=shape, init=XAVIER)
        if regularizer == "basis" and bases < num_rels:
            self.w_comp = self.params.get("w_comp", shape=(num_rels, bases), init=XAVIER)
        if bias:
            self.h_bias = self.params.get("bias", shape=(out_feat,), init="zeros")
        if self_loop:
            self.loop_weight = self.params.get("W_0", shape=(in_feat, out_feat), init=XAVIER)

    def forward(self, g: Any, x: NDArray, etypes: NDArray, norm: NDArray | None = None) -> NDArray:  # type: ignore[override]
        """`x` with one axis holds ids, which stand for one-hot rows."""
        graph, parameters = (
            self._structure(g),
            (self.weight, self.w_comp, self.h_bias, self.loop_weight),
        )
        weight, mixture, bias, loop = (None if p is None else p.data(x.ctx) for p in parameters)
        if mixture is not None:
            weight = ops.linear(mixture, mx.nd.flatten(weight), transpose_weight=False)
        hidden = ops.relational_spmm(graph, x, mx.nd.reshape(weight, self._matrices), etypes, norm)
        if loop is not None:
            own = destination_features(graph, x)
            loop = (
                ops.gather_rows(loop, own)
                if x.ndim == 1
                else ops.linear(own, loop, transpose_weight=False)
            )
        return dropout(activate(mx.nd, self._finish, hidden, bias, loop), self._dropout)
