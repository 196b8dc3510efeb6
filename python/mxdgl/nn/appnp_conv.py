from collections.abc import Callable
from typing import Any

import mxnet as mx
from mxdgl._mxnet.arrays import Tensor, shape_of
from mxdgl.nn._base import GraphLayer, destination_features
from mxdgl.ops._for_layers import aggregate, in_degrees


class APPNPConv(GraphLayer):
    """Personalised PageRank propagation, of Gasteiger, Bojchevski and Gunnemann. It learns nothing.

    It repeats `h = (1 - alpha) * normalised(A) @ h + alpha * feat`, normalised as in `GraphConv`.
    On a rectangular graph, sources that are not destinations keep their features throughout.

    Args:
        k: The number of steps.
        alpha: The share of the input that each step keeps.
        edge_drop: The dropout rate of the edges, drawn anew for each step.
    """

    def __init__(self, k: int, alpha: float, edge_drop: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._steps = self._check_size("k", k)
        if not 0 <= alpha <= 1:
            raise ValueError(f"APPNPConv: alpha must be in [0, 1], got {alpha}")
        self._alpha = alpha
        self._edge_drop = self._check_rate("edge_drop", edge_drop)

    def __call__(self, graph: Tensor, feat: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        """`edge_weight` has a value for each edge id, and replaces the graph's own weights."""
        return super().__call__(graph, feat, edge_weight)

    def hybrid_forward(
        self, F: Any, graph: Tensor, feat: Tensor, edge_weight: Tensor | None = None
    ) -> Tensor:
        kept = self._alpha * destination_features(F, graph, feat)
        as_sources = _completer(F, graph, feat)
        hidden = feat
        for step in range(self._steps):
            sources = as_sources(hidden) if step else hidden
            spread = aggregate(graph, sources, edge_weight, norm="both", edge_drop=self._edge_drop)
            hidden = (1 - self._alpha) * spread + kept
        return hidden


def _completer(F: Any, graph: Tensor, feat: Tensor) -> Callable[[Tensor], Tensor]:
    """A function that follows the destinations' rows with the other rows of `feat`."""
    if F is mx.nd and len(feat) == shape_of(graph)[0]:
        return lambda rows: rows
    zeros = F.zeros_like(feat)

    # A symbol cannot slice from an offset that it does not know, but it can cut at a length.
    def pad(rows: Tensor) -> Tensor:
        return F.slice_like(F.concat(rows, zeros, dim=0), feat, axes=(0,))

    others = feat - pad(F.slice_like(feat, in_degrees(graph), axes=(0,)))
    return lambda rows: pad(rows) + others
