"""Graphs of points that lie near each other."""

import operator
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet import plugin
from mxdgl._mxnet.arrays import NumpyArray, from_numpy, to_numpy
from mxdgl._mxnet.numpy_mode import follows_numpy_mode
from mxdgl.graph.batching import batch
from mxdgl.graph.convert import from_edges
from mxdgl.graph.core import Graph
from mxdgl.graph.ids import MAX_LENGTH
from scipy.spatial import KDTree

_LARGEST = 1e150  # Squared distances must stay finite.


def knn_graph(x: Any, k: int, *, dist: str = "euclidean", exclude_self: bool = False) -> Graph:
    """An edge to each point from each of the `k` nearest, or from all if there are fewer.

    Args:
        x: Points as (N, D), or as (B, N, D) for a batch of B graphs.
        k: The number of neighbours. A point's edges are numbered from the nearest.
        dist: 'euclidean' or 'cosine'.
        exclude_self: Whether a point does not count as its own neighbour.
    """
    points, ctx = _points(x, "knn_graph", (2, 3))
    if operator.index(k) < 1:
        raise ValueError(f"knn_graph: k must be positive, got {k}")
    if dist not in ("euclidean", "cosine"):
        raise ValueError(f"knn_graph: dist must be 'euclidean' or 'cosine', got {dist!r}")
    if dist == "cosine":
        # On a sphere, distances rank as angles do. A last axis puts zero at right angles to all.
        norms = np.linalg.norm(points, axis=-1, keepdims=True)
        points = np.concatenate([points / np.where(norms, norms, 1), norms == 0], axis=-1)
    if points.ndim == 3:
        if not len(points):
            raise ValueError(f"knn_graph: a batch must not be empty, got shape {points.shape}")
        return batch(_nearest(cloud, k, exclude_self, ctx) for cloud in points)
    return _nearest(points, k, exclude_self, ctx)


@follows_numpy_mode
def radius_graph(
    x: Any, r: float, p: float = 2, self_loop: bool = False, *, get_distances: bool = False
) -> Any:
    """An edge each way between the points of `x`, which is (N, D), that are at most `r` apart.

    `p` is the order of the norm, from 1 to infinity. With `get_distances`, it also returns each
    edge's length, as (E, 1).
    """
    points, ctx = _points(x, "radius_graph", (2,))
    if not (r >= 0 and p >= 1):
        raise ValueError(f"radius_graph: r must be at least 0 and p at least 1, got {r} and {p}")
    first, second = KDTree(points).query_pairs(r, p, output_type="ndarray").T
    loops = np.arange(len(points) if self_loop else 0)
    src, dst = np.concatenate([first, second, loops]), np.concatenate([second, first, loops])
    graph = from_edges(src, dst, len(points), ctx=ctx)
    if not get_distances:
        return graph
    lengths = np.linalg.norm(points[src] - points[dst], p, axis=1, keepdims=True)
    is_double = getattr(x, "dtype", None) == np.float64
    return graph, from_numpy(lengths if is_double else lengths.astype(np.float32), ctx)


def _points(x: Any, caller: str, ranks: tuple[int, ...]) -> tuple[NumpyArray, mx.Context | None]:
    points = to_numpy(x)
    if points.dtype.kind not in "fiu":
        raise TypeError(f"{caller}: x must hold real numbers, got {points.dtype}")
    if points.ndim not in ranks or not points.shape[-1]:
        forms = "(N, D) or (B, N, D)" if 3 in ranks else "(N, D)"
        raise ValueError(f"{caller}: x must be {forms}, got shape {points.shape}")
    points = points.astype(np.float64)
    if not (is_valid := np.abs(points) < _LARGEST).all():
        place = np.argwhere(~is_valid)[0].tolist()
        raise ValueError(
            f"{caller}: x must be finite and within ±{_LARGEST}, "
            f"got {points[tuple(place)]} at {place}"
        )
    return points, x.ctx if isinstance(x, mx.nd.NDArray) else None


def _nearest(points: NumpyArray, k: int, exclude_self: bool, ctx: mx.Context | None) -> Graph:
    size = len(points)
    count = min(k + bool(exclude_self), size)
    if size * count > MAX_LENGTH:
        raise ValueError(f"knn_graph: at most {MAX_LENGTH} edges fit, got {size * count}")
    if not size:
        return from_edges([], [], 0, ctx=ctx)
    workers = plugin.LIBRARY.mxdgl_num_threads()
    sources = KDTree(points).query(points, count, workers=workers)[1].reshape(size, count)
    # Among equal points, the tree may find others before a point itself, or in its place.
    nodes = np.arange(size)
    sources[nodes, (sources == nodes[:, None]).argmax(axis=1)] = sources[:, 0]
    sources[:, 0] = nodes
    sources = sources[:, bool(exclude_self) :]
    return from_edges(sources.ravel(), nodes.repeat(sources.shape[1]), size, ctx=ctx)
