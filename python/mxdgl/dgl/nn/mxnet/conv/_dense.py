"""The convolutions over a dense adjacency matrix, in which a row is a destination."""

from typing import Any

from mxdgl import nn
from mxdgl.dgl.nn.mxnet._layer import XAVIER, Function, Layer, dense_names
from mxnet.ndarray import NDArray


class DenseGraphConv(Layer):
    """`mxdgl.nn.DenseGraphConv`."""

    bias = None

    def __init__(
        self,
        in_feats: int,
        out_feats: int,
        norm: str = "both",
        bias: bool = True,
        activation: Function = None,
    ) -> None:
        super().__init__()
        options = norm, bias, self._keep("_activation", activation)
        self._wrap(nn.DenseGraphConv, in_feats, out_feats, *options, init=XAVIER)


class DenseSAGEConv(Layer):
    """`mxdgl.nn.DenseSAGEConv`."""

    def __init__(
        self,
        in_feats: int,
        out_feats: int,
        feat_drop: float = 0.0,
        bias: bool = True,
        norm: Function = None,
        activation: Function = None,
    ) -> None:
        super().__init__()
        options = feat_drop, bias, self._keep("_norm", norm), self._keep("activation", activation)
        self._wrap(
            nn.DenseSAGEConv, in_feats, out_feats, *options, init=XAVIER, names=dense_names("fc")
        )


class DenseChebConv(Layer):
    """`mxdgl.nn.DenseChebConv`."""

    bias = None

    def __init__(self, in_feats: int, out_feats: int, k: int, bias: bool = True) -> None:
        super().__init__()
        names = dense_names(*(f"fc{i}" for i in range(k)))
        self._wrap(nn.DenseChebConv, in_feats, out_feats, k, bias, init=XAVIER, names=names)

    def forward(self, adj: NDArray, feat: NDArray, lambda_max: Any = None) -> NDArray:
        return self._native(adj, feat, lambda_max)
