"""What the layers share."""

import operator
from collections.abc import Callable, Collection, Sequence
from typing import Any, ClassVar, TypeAlias

import mxnet as mx
from mxdgl import ops
from mxdgl._mxnet.arrays import Tensor, shape_of
from mxdgl._mxnet.parameters import unknown_size
from mxdgl._mxnet.reentrant import ReentrantBlock
from mxdgl.graph import check_edge_data
from mxdgl.ops._for_layers import in_degrees

Features: TypeAlias = Tensor | tuple[Tensor, Tensor]
Activation: TypeAlias = str | Callable[[Tensor], Tensor] | None


class GraphLayer(ReentrantBlock):
    """A layer whose arguments may be graphs."""

    _EDGE_DATA: ClassVar[tuple[str, ...]] = ()
    """The arguments after the graph and the features, each of which has a row for each edge."""

    def forward(self, x: Any, *args: Any) -> Any:
        self._check_edge_data(x, args[1:])
        return super().forward(x, *args)

    def _check_edge_data(self, graph: Tensor, arrays: Sequence[Tensor | None]) -> None:
        """The operators check this too, but once hybridized they cannot tell a block."""
        named = dict(zip(self._EDGE_DATA, arrays, strict=False))
        check_edge_data(graph, type(self).__name__, **named)

    def _check_choice(self, argument: str, value: object, choices: Collection[str]) -> None:
        if value not in choices:
            raise ValueError(
                f"{type(self).__name__}: {argument} must be one of {', '.join(choices)}, "
                f"got {value!r}"
            )

    def _check_size(self, argument: str, value: int | None, *, may_defer: bool = False) -> int:
        """Returns the size, where 0 stands for one to be inferred at the first call."""
        size = 0 if value is None and may_defer else operator.index(value)  # type: ignore[arg-type]
        if size < (0 if may_defer else 1):
            raise ValueError(f"{type(self).__name__}: {argument} must be positive, got {value}")
        return size

    def _check_sizes(self, argument: str, value: int | tuple[int, int] | None) -> tuple[int, int]:
        """The sources' and the destinations' widths, given as one or as a pair."""
        src, dst = value if isinstance(value, list | tuple) else (value, value)
        return (
            self._check_size(argument, src, may_defer=True),
            self._check_size(argument, dst, may_defer=True),
        )

    def _check_rate(self, argument: str, value: float) -> float:
        if not 0 <= value < 1:
            raise ValueError(f"{type(self).__name__}: {argument} must be in [0, 1), got {value}")
        return value

    def _linear(self, name: str, in_feats: int, out_feats: int, bias: bool) -> mx.gluon.nn.Dense:
        with self.name_scope():
            return mx.gluon.nn.Dense(
                out_feats,
                in_units=in_feats or unknown_size(),
                use_bias=bias,
                flatten=False,
                weight_initializer=mx.init.Xavier(),
                prefix=f"{name}_",
            )


def source_features(feat: Features) -> Tensor:
    return feat[0] if isinstance(feat, list | tuple) else feat


def destination_features(F: Any, graph: Tensor, feat: Features) -> Tensor:
    if isinstance(feat, list | tuple):
        return feat[1]
    if F is mx.nd and len(feat) == shape_of(graph)[0]:
        return feat
    # slice_like would make the graph itself dense; its degrees have the same length.
    return F.slice_like(feat, in_degrees(graph), axes=(0,))


def activate(F: Any, activation: Activation, data: Tensor, bias: Tensor | None = None) -> Tensor:
    """`activation(data + bias)`, in one pass where it can be."""
    if activation in ("elu", "relu"):
        return ops.bias_activation(data, bias, str(activation))
    if bias is not None:
        data = ops.bias_activation(data, bias)
    if isinstance(activation, str):
        return F.Activation(data, act_type=activation)
    return data if activation is None else activation(data)


def dropout(feat: Features, rate: float) -> Features:
    if isinstance(feat, list | tuple):
        return dropout(feat[0], rate), dropout(feat[1], rate)
    is_idle = not rate or (isinstance(feat, mx.nd.NDArray) and not mx.autograd.is_training())
    return feat if is_idle else ops.dropout(feat, rate)
