"""The layers' base classes, which check their arguments."""

import operator
from collections.abc import Callable, Collection, Sequence
from typing import Any, ClassVar, TypeAlias

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.reentrant import ReentrantBlock
from mxdgl.graph import check_edge_data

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
