"""The layers' base classes, which check their arguments."""

import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, TypeAlias

import mxnet as mx
from mxdgl._mxnet import models  # noqa: F401  (importing it wraps Gluon's methods)
from mxdgl._mxnet.arrays import Tensor, shape_of
from mxdgl._mxnet.legacy_blocks import on_legacy_arrays
from mxdgl._mxnet.numpy_mode import as_legacy, in_current_mode
from mxdgl._mxnet.reentrant import ReentrantBlock
from mxdgl._mxnet.symbols import builtin
from mxdgl.graph import check_edge_data
from mxdgl.ops._degrees import in_degrees

Features: TypeAlias = Tensor | tuple[Tensor, Tensor]
Activation: TypeAlias = str | Callable[[Tensor], Tensor] | None


class GraphLayer(ReentrantBlock):
    """The base class of graph layers, your own included: a HybridBlock that is given a graph.

    A subclass defines `hybrid_forward(self, F, graph, feat, ...)`, and composes `mxdgl.ops` with
    `F`'s operators and with child blocks. Beyond what a HybridBlock does:

    - It infers the widths of its parameters, also of those that follow a result for each edge.
    - It works on a graph without edges, where it skips the operators on empty arrays.
    - It takes arrays in shared or pinned memory, as Gluon's loaders yield them.
    - Hybridized, it has a trace for each combination of optional arrays, and threads may share it.

    Under `npx.set_np()`, write `hybrid_forward` with `F.np` and `F.npx`, as for any Gluon block.
    """

    _EDGE_DATA: ClassVar[tuple[str, ...]] = ()
    """The arguments after the graph and the features, each of which has a row for each edge."""
    _TAKES_ONE_GRAPH: ClassVar[bool] = False
    """Whether the first argument is a graph that must not be typed. Its annotation says so."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "hybrid_forward" not in vars(cls):
            return
        is_ours = cls.__module__.startswith("mxdgl.")
        cls._TAKES_ONE_GRAPH = is_ours and cls.hybrid_forward.__annotations__.get("graph") is Tensor
        if is_ours:  # mxdgl's layers are written once, with the legacy operators, for both modes.
            cls.hybrid_forward = on_legacy_arrays(cls.hybrid_forward)

    @staticmethod
    def expand_as_pair(feat: Features, graph: Tensor) -> tuple[Tensor, Tensor]:
        """The sources' features and the destinations'.

        `feat` is that pair already, or has a row for each source. The destinations are then the
        first sources, as in a sampled block or a square graph.
        """
        if isinstance(feat, list | tuple):
            sources, destinations = feat
            return sources, destinations
        is_array = isinstance(feat, mx.nd.NDArray)
        if is_array and len(feat) == shape_of(graph)[0]:
            return feat, feat
        # slice_like would make the graph itself dense; its degrees have the same length.
        slice_like = mx.nd.slice_like if is_array else partial(builtin, "slice_like")
        first_rows = slice_like(rows := as_legacy(feat), in_degrees(graph), axes=(0,))
        return feat, first_rows if rows is feat else in_current_mode(first_rows)

    def forward(self, x: Any, *args: Any) -> Any:
        if isinstance(x, Mapping) and self._TAKES_ONE_GRAPH:
            raise TypeError(
                f"{type(self).__name__} takes one graph, but got a typed one. Pass one relation, "
                "or give HeteroGraphConv a layer for each"
            )
        if self._EDGE_DATA:
            self._check_edge_data(x, args[1:])
        return super().forward(x, *args)

    def _check_edge_data(self, graph: Tensor, arrays: Sequence[Tensor | None]) -> None:
        """The operators make this check too, but a symbol does not show that it is a block."""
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
        src, dst = (self._check_size(argument, size, may_defer=True) for size in (src, dst))
        return src, dst

    def _check_rate(self, argument: str, value: float) -> float:
        if not 0 <= value < 1:
            raise ValueError(f"{type(self).__name__}: {argument} must be in [0, 1), got {value}")
        return value


class WeightedLayer(GraphLayer):
    """A layer that may be given a weight for each edge."""

    _EDGE_DATA = ("edge_weight",)

    def __call__(self, graph: Tensor, feat: Features, edge_weight: Tensor | None = None) -> Tensor:
        """`edge_weight` has a value for each edge id, and replaces the graph's own weights."""
        return super().__call__(graph, feat, edge_weight)
