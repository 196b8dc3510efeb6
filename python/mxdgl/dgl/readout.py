"""Reductions over the nodes or the edges of each graph in a batch."""

import mxnet as mx
import numpy as np
from mxdgl import ops
from mxdgl._mxnet.arrays import from_numpy
from mxdgl.dgl import _rows
from mxdgl.dgl._frame import Frame
from mxdgl.dgl._graph.core import EdgeType, GraphCore
from mxdgl.dgl.base import DGLError
from mxnet.ndarray import NDArray


def readout_nodes(
    graph: GraphCore,
    feat: str,
    weight: str | None = None,
    *,
    op: str = "sum",
    ntype: str | None = None,
) -> NDArray:
    """For each graph, the 'sum', 'mean', 'max' or 'min' of the feature, times another if given."""
    return _readout(graph._nodes[graph._key(ntype)], feat, weight, op)


def readout_edges(
    graph: GraphCore,
    feat: str,
    weight: str | None = None,
    *,
    op: str = "sum",
    etype: EdgeType = None,
) -> NDArray:
    """As `readout_nodes`, for edges."""
    return _readout(graph._edge_set(etype).data, feat, weight, op)


def sum_nodes(
    graph: GraphCore, feat: str, weight: str | None = None, *, ntype: str | None = None
) -> NDArray:
    """`readout_nodes` with `op='sum'`."""
    return readout_nodes(graph, feat, weight, op="sum", ntype=ntype)


def sum_edges(
    graph: GraphCore, feat: str, weight: str | None = None, *, etype: EdgeType = None
) -> NDArray:
    """`readout_edges` with `op='sum'`."""
    return readout_edges(graph, feat, weight, op="sum", etype=etype)


def mean_nodes(
    graph: GraphCore, feat: str, weight: str | None = None, *, ntype: str | None = None
) -> NDArray:
    """`readout_nodes` with `op='mean'`."""
    return readout_nodes(graph, feat, weight, op="mean", ntype=ntype)


def mean_edges(
    graph: GraphCore, feat: str, weight: str | None = None, *, etype: EdgeType = None
) -> NDArray:
    """`readout_edges` with `op='mean'`."""
    return readout_edges(graph, feat, weight, op="mean", etype=etype)


def max_nodes(
    graph: GraphCore, feat: str, weight: str | None = None, *, ntype: str | None = None
) -> NDArray:
    """`readout_nodes` with `op='max'`."""
    return readout_nodes(graph, feat, weight, op="max", ntype=ntype)


def max_edges(
    graph: GraphCore, feat: str, weight: str | None = None, *, etype: EdgeType = None
) -> NDArray:
    """`readout_edges` with `op='max'`."""
    return readout_edges(graph, feat, weight, op="max", etype=etype)


def softmax_nodes(graph: GraphCore, feat: str, *, ntype: str | None = None) -> NDArray:
    """The softmax of each column of the feature over the nodes of each graph."""
    frame = graph._nodes[graph._key(ntype)]
    return ops.segment_softmax(_sizes(frame), _rows.dense(frame[feat]))


def softmax_edges(graph: GraphCore, feat: str, *, etype: EdgeType = None) -> NDArray:
    """As `softmax_nodes`, for edges."""
    frame = graph._edge_set(etype).data
    return ops.segment_softmax(_sizes(frame), _rows.dense(frame[feat]))


def broadcast_nodes(graph: GraphCore, graph_feat: NDArray, *, ntype: str | None = None) -> NDArray:
    """Gives each node its graph's row of `graph_feat`. For one graph, it may be that row alone."""
    return _broadcast(graph._nodes[graph._key(ntype)], graph_feat)


def broadcast_edges(graph: GraphCore, graph_feat: NDArray, *, etype: EdgeType = None) -> NDArray:
    """As `broadcast_nodes`, for edges."""
    return _broadcast(graph._edge_set(etype).data, graph_feat)


def topk_nodes(
    graph: GraphCore,
    feat: str,
    k: int,
    *,
    descending: bool = True,
    sortby: int | None = None,
    ntype: str | None = None,
) -> tuple[NDArray, NDArray]:
    """Each graph's `k` first rows by the column `sortby`, as (graphs, k, width), and their places.

    Without `sortby`, each column is sorted on its own. A small graph is padded with zeros.
    """
    return _top_k(graph._nodes[graph._key(ntype)], feat, k, descending, sortby)


def topk_edges(
    graph: GraphCore,
    feat: str,
    k: int,
    *,
    descending: bool = True,
    sortby: int | None = None,
    etype: EdgeType = None,
) -> tuple[NDArray, NDArray]:
    """As `topk_nodes`, for edges."""
    return _top_k(graph._edge_set(etype).data, feat, k, descending, sortby)


def _sizes(frame: Frame) -> NDArray:
    return from_numpy(frame.batch_sizes, frame.ctx)


def _readout(frame: Frame, feat: str, weight: str | None, op: str) -> NDArray:
    value = frame[feat] if weight is None or not frame.size else frame[feat] * frame[weight]
    return ops.segment_reduce(_sizes(frame), _rows.dense(value), op)


def _broadcast(frame: Frame, rows: NDArray) -> NDArray:
    count = len(frame.batch_sizes)
    rows = rows.expand_dims(0) if count == 1 and len(rows) != 1 else rows
    if len(rows) != count:
        raise DGLError(f"graph_feat must have a row for each of {count} graphs, got {rows.shape}")
    return _rows.gather(rows, np.repeat(np.arange(count), frame.batch_sizes))


def _top_k(
    frame: Frame, feat: str, k: int, descending: bool, sortby: int | None
) -> tuple[NDArray, NDArray]:
    if (value := _rows.dense(frame[feat])).ndim != 2:
        raise DGLError(f"topk needs a feature with two axes, got shape {value.shape}")
    sizes, (rows, width) = frame.batch_sizes, value.shape
    starts = sizes.cumsum() - sizes
    with mx.autograd.pause():
        # Each sorted column becomes a run of segments, whose rows are a place and its key.
        keys = (value if sortby is None else value[:, sortby].reshape(-1, 1)).T.astype("float64")
        places = from_numpy(np.arange(rows, dtype=float) - np.repeat(starts, sizes), frame.ctx)
        pairs = mx.nd.stack(places.tile(len(keys)), keys.reshape(-1) * (2 * descending - 1), axis=1)
        best = ops.segment_topk(from_numpy(np.tile(sizes, len(keys)), frame.ctx), pairs, int(k))
    found = best.asnumpy()[..., 0].astype(np.int64).reshape(-1, len(sizes), k).transpose(1, 2, 0)
    is_padding = (np.arange(k) >= sizes[:, None])[..., None]
    found = np.where(is_padding, np.arange(k)[:, None], found)
    entries = np.where(is_padding, rows, found + starts[:, None, None]) * width + np.arange(width)
    padded = _rows.concat([value, _rows.full(1, value)]).reshape(-1)
    top = _rows.gather(padded, entries.ravel()).reshape(entries.shape)
    return top, from_numpy(found if sortby is None else found[..., 0], frame.ctx)
