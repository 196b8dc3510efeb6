"""Negative samplers.

Each is called with a graph and the sources of a batch of its edges, as a NumPy array. It returns
the sources and the destinations of `k` negative pairs for each of those edges.
"""

import operator

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, from_numpy, view_of
from mxdgl._mxnet.numpy_mode import follows_numpy_mode
from mxdgl.graph import MAX_LENGTH, Graph, derive
from mxdgl.sampling import _random
from mxdgl.sampling._sharded import ShardedRelation
from mxnet.ndarray.sparse import CSRNDArray


class _NegativeSampler:
    def __init__(self, k: int) -> None:
        self.k = operator.index(k)
        if not 1 <= k <= MAX_LENGTH:
            rule = "positive" if k < 1 else f"at most {MAX_LENGTH}"
            raise ValueError(f"{type(self).__name__}: k must be {rule}, got {k}")


class PerSourceUniform(_NegativeSampler):
    """Pairs each source with `k` destinations, drawn uniformly. A pair may happen to be an edge."""

    def __call__(self, g: CSRNDArray, src: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
        sources = np.repeat(src, self.k)
        return sources, _random.generator().integers(_sized(g).num_dst, size=len(sources))


class ByDegree(_NegativeSampler):
    """Like `PerSourceUniform`, with destinations drawn in proportion to `in-degree ** power`."""

    def __init__(self, k: int, power: float = 0.75) -> None:
        super().__init__(k)
        if not 0 <= power <= 16:
            raise ValueError(f"ByDegree: power must be in [0, 16], got {power}")
        self._power = power

    def __call__(self, g: CSRNDArray, src: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
        totals, sources = self._totals_of(g), np.repeat(src, self.k)
        points = _random.generator().random(len(sources)) * totals[-1:]
        return sources, np.searchsorted(totals[:-1], points, side="right")

    def _totals_of(self, g: CSRNDArray) -> NumpyArray:
        if isinstance(g, ShardedRelation):
            raise TypeError(
                "ByDegree needs every node's degree in one process. On a DistGraph, use "
                "PerSourceUniform or GlobalUniform"
            )

        def cumulative_weights() -> NumpyArray:
            return np.cumsum(view_of(Graph(g).in_degrees()).astype(float) ** self._power)

        return derive(g, ("degree totals", self._power), cumulative_weights)


class GlobalUniform(_NegativeSampler):
    """Draws pairs uniformly from all that are not edges. See `global_uniform_negative_sampling`."""

    def __init__(self, k: int, exclude_self_loops: bool = True, replace: bool = False) -> None:
        super().__init__(k)
        self._options = (exclude_self_loops, replace)

    def __call__(self, g: CSRNDArray, src: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
        return _non_edges(_sized(g), self.k * len(src), *self._options)


@follows_numpy_mode
def global_uniform_negative_sampling(
    g: CSRNDArray, num_samples: int, exclude_self_loops: bool = True, replace: bool = False
) -> tuple[mx.nd.NDArray, mx.nd.NDArray]:
    """The sources and the destinations of pairs that are not edges, every one equally likely.

    There are `num_samples` of them, unless the graph has fewer. `exclude_self_loops` applies only
    to a square graph.
    """
    if not 0 <= operator.index(num_samples) <= MAX_LENGTH:
        raise ValueError(
            f"global_uniform_negative_sampling: num_samples must be in [0, {MAX_LENGTH}], "
            f"got {num_samples}"
        )
    src, dst = _non_edges(Graph(g), num_samples, exclude_self_loops, replace)
    return from_numpy(src, g.ctx), from_numpy(dst, g.ctx)


def _sized(g: CSRNDArray | ShardedRelation) -> Graph | ShardedRelation:
    return g if isinstance(g, ShardedRelation) else Graph(g)


def _non_edges(
    g: Graph | ShardedRelation, count: int, no_loops: bool, replace: bool
) -> tuple[NumpyArray, NumpyArray]:
    rng, size = _random.generator(), g.num_src * g.num_dst
    if size >= 2**63:
        raise ValueError(f"GlobalUniform: the graph must have under 2^63 pairs, got {size}")
    no_loops = no_loops and g.num_src == g.num_dst
    if size <= 4 * (g.num_edges + g.num_dst * no_loops + count):
        # The graph is too dense for rejection sampling, but its free pairs are few enough to list.
        is_free = np.ones((g.num_src, g.num_dst), bool)
        ends = (
            g.ends(np.arange(g.num_edges)).T
            if isinstance(g, ShardedRelation)
            else map(view_of, g.edges())
        )
        is_free[tuple(ends)] = False
        if no_loops:
            np.fill_diagonal(is_free, False)
        free = np.flatnonzero(is_free)
        pairs = rng.choice(free, count if replace and len(free) else min(count, len(free)), replace)
    else:
        pairs = np.empty(0, np.int64)
        while len(pairs) < count:
            drawn = rng.integers(size, size=(count - len(pairs)) * 5 // 4 + 8)
            src, dst = np.divmod(drawn, g.num_dst)
            eids = (
                g.first_edges(src, dst)
                if isinstance(g, ShardedRelation)
                else g.edge_ids(src, dst).asnumpy()
            )
            is_free = (eids < 0) & ~(no_loops & (src == dst))
            pairs = np.concatenate([pairs, drawn[is_free]])
            if not replace:
                pairs = pairs[np.sort(np.unique(pairs, return_index=True)[1])]
    return np.divmod(pairs[:count], max(g.num_dst, 1))
