from collections.abc import Callable
from typing import Any

import mxnet as mx
from mxdgl._mxnet.arrays import Tensor, shape_of
from mxdgl.nn._base import WeightedLayer
from mxdgl.nn._features import destination_features, nonzero
from mxdgl.ops._degrees import in_degrees
from mxdgl.ops._spmm import aggregate, mean_weights


class APPNPConv(WeightedLayer):
    """Personalised PageRank propagation, of Gasteiger, Bojchevski and Gunnemann. It learns nothing.

    It repeats `h = (1 - alpha) * normalised(A) @ h + alpha * feat`. Each weight is divided by the
    root of its source's and its destination's degrees, which are sums of weights. A negative degree
    gives NaN.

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

    def hybrid_forward(
        self, F: Any, graph: Tensor, feat: Tensor, edge_weight: Tensor | None = None
    ) -> Tensor:
        src_scale, dst_scale = _weight_scales(F, graph, feat, edge_weight)
        dst_feat = destination_features(graph, feat)
        # MXNet's broadcasting product has a slow backward pass, so the scales are widened once.
        src_scale = F.broadcast_like(src_scale, feat)
        dst_scale = F.broadcast_like((1 - self._alpha) * dst_scale, dst_feat)

        def step(sources: Tensor, scale: Tensor, kept: Tensor) -> Tensor:
            spread = aggregate(graph, sources, edge_weight, norm="both", edge_drop=self._edge_drop)
            return spread * scale + kept

        # Between steps, rows stay multiplied by src_scale, which saves a pass over them in each.
        sources = feat * src_scale
        if self._steps > 1:
            both_scales = dst_scale * destination_features(graph, src_scale)
            kept = self._alpha * destination_features(graph, sources)
            as_sources = _pad_to_sources(F, graph, sources)
            for _ in range(self._steps - 1):
                sources = as_sources(step(sources, both_scales, kept))
        return step(sources, dst_scale, self._alpha * dst_feat)


def _weight_scales(
    F: Any, graph: Tensor, feat: Tensor, edge_weight: Tensor | None
) -> tuple[Tensor, Tensor]:
    """The factors for sources and destinations that turn edge counts into sums of weights.

    A symbol cannot tell whether its graph stores weights. Without weights, the factors are 1.
    """
    ones = F.BlockGrad(F.ones_like(F.max(feat, axis=0, exclude=True, keepdims=True)))
    src_means = mean_weights(graph, destination_features(graph, ones), edge_weight, "src")
    dst_means = mean_weights(graph, ones, edge_weight, "dst")
    src_scale, dst_scale = (F.rsqrt(nonzero(means)) for means in (src_means, dst_means))
    if edge_weight is None:
        return F.BlockGrad(src_scale), F.BlockGrad(dst_scale)
    return src_scale, dst_scale


def _pad_to_sources(F: Any, graph: Tensor, feat: Tensor) -> Callable[[Tensor], Tensor]:
    """A function that extends the destinations' rows with the remaining rows of `feat`."""
    if F is mx.nd and len(feat) == shape_of(graph)[0]:
        return lambda rows: rows
    zeros = F.zeros_like(feat)

    # A symbol cannot slice from an offset that it does not know, but it can cut at a length.
    def pad(rows: Tensor) -> Tensor:
        return F.slice_like(F.concat(rows, zeros, dim=0), feat, axes=(0,))

    others = feat - pad(F.slice_like(feat, in_degrees(graph), axes=(0,)))
    return lambda rows: pad(rows) + others
