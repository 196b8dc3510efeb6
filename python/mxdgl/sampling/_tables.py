"""The features and labels that a loader reads: NDArrays, NumPy or SciPy arrays, or DistTensors."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import mxnet as mx
import numpy as np
import scipy.sparse
from mxdgl._mxnet.arrays import NumpyArray, filled, from_numpy, mxnet_type
from mxdgl._mxnet.indexing import select_rows, take_would_densify
from mxdgl._mxnet.nested import map_arrays
from mxdgl._storage import ShardedTable
from mxdgl.graph import Graph, as_ids, from_scipy
from mxdgl.nn import NodeEmbedding
from mxdgl.ops import gather_rows
from mxdgl.runtime import has_cuda
from mxdgl.sampling._sharded import ShardedRelation
from mxdgl.sampling.block import Block


def for_loader(table: Any) -> Any:
    """A graph or a table, or a dict of them, as the loader's thread can read it.

    An NDArray gets a handle of its own, since autograd writes to the handle that the caller has.
    """
    if isinstance(table, Mapping):
        return {key: for_loader(value) for key, value in table.items()}
    if scipy.sparse.issparse(table):
        return from_scipy(table, edge_ids=False, ctx=mx.cpu())
    if isinstance(table, mx.nd.sparse.CSRNDArray):
        # All loaders of a graph share one handle, by which a sampler finds what it has cached.
        return vars(table).setdefault("_for_loaders", Graph(table))
    if isinstance(table, mx.nd.NDArray):
        return table.as_nd_ndarray().detach()
    if isinstance(table, NodeEmbedding):
        raise TypeError(
            "DataLoader: pass an embedding's weight, or call it under autograd to train it"
        )
    is_ready = table is None or isinstance(table, np.ndarray | ShardedTable | ShardedRelation)
    return table if is_ready else np.asarray(table)


def for_gather(table: Any) -> Any:
    """`for_loader` for features or labels, which may first have to move to the host."""
    if isinstance(table, Mapping):
        return {key: for_gather(value) for key, value in table.items()}
    return for_loader(Graph(table).as_in_context(mx.cpu()) if take_would_densify(table) else table)


def gather(table: Any, ids: Any, argument: str, ctx: mx.Context) -> Callable[[], Any]:
    """Does what may block, and returns a function that gives the rows.

    An NDArray's rows are read only then, so that batches in the queue do not hold them.
    """
    if isinstance(ids, Mapping):
        if not isinstance(table, Mapping):
            raise TypeError(f"DataLoader: with several relations, {argument} must be a dict")
        parts = {key: gather(table[key], ids[key], argument, ctx) for key in ids if key in table}
        return lambda: {key: part() for key, part in parts.items()}
    if _has_kernel(table) and isinstance(ids, mx.nd.NDArray) and ids.ctx == table.ctx != mx.cpu():
        # The ids stay on the GPU, where the kernel checks them.
        return partial(_unrecorded, partial(gather_rows, table, ids.as_nd_ndarray()), ctx)
    # The ids are checked here, since mx.nd.take would clip them.
    rows = as_ids(ids, f"DataLoader: as rows of {argument}, a batch", len(table))
    if isinstance(table, mx.nd.NDArray):
        take = gather_rows if _has_kernel(table) else mx.nd.take
        return partial(_unrecorded, partial(take, table, from_numpy(rows, table.ctx)), ctx)
    if isinstance(table, ShardedTable):
        result = select_rows(lambda: table[rows], ctx)
    else:
        result = _take(np.asarray(table), rows, ctx)
    return lambda: result


def gather_for_blocks(table: Any, blocks: Any, ctx: mx.Context) -> Callable[[], list[Any]]:
    """`gather` for the edges of each layer's block, or of its dict of them. The rows are dense."""

    def parent_ids(block: Any) -> Any:
        if isinstance(block, Mapping):
            return {key: parent_ids(x) for key, x in block.items() if key in table}
        if not isinstance(block, Block):
            raise TypeError(
                "DataLoader: edge_features needs batches that end with a list of blocks"
            )
        return block.parent_eids

    layers = blocks if isinstance(blocks, list | tuple) else [None]
    readers = [gather(table, parent_ids(layer), "edge_features", ctx) for layer in layers]
    return lambda: [map_arrays(_dense, read()) for read in readers]


def _has_kernel(table: Any) -> bool:
    """Whether `gather_rows` takes the table."""
    if not isinstance(table, mx.nd.NDArray) or table.stype != "default":
        return False
    return np.dtype(table.dtype).kind == "f" and (table.ctx.device_type != "gpu" or has_cuda())


def _dense(rows: mx.nd.NDArray) -> mx.nd.NDArray:
    if rows.stype == "default":
        return rows
    return (
        rows.tostype("default")
        if len(rows)
        else from_numpy(np.empty(rows.shape, rows.dtype), rows.ctx)
    )


def _take(table: NumpyArray, rows: NumpyArray, ctx: mx.Context) -> mx.nd.NDArray:
    """Copies the rows straight into MXNet's memory, unless their type must change."""
    if table.dtype.kind != "f" or table.dtype != mxnet_type(table):
        return from_numpy(table.take(rows, axis=0), ctx)
    # In its default mode, NumPy would fill a buffer first. The rows are already checked.
    shape = (*rows.shape, *table.shape[1:])
    return filled(shape, lambda out: table.take(rows, 0, out, "clip"), ctx, mxnet_type(table))


def _unrecorded(take: Callable[[], mx.nd.NDArray], ctx: mx.Context) -> mx.nd.NDArray:
    with mx.autograd.pause():
        return select_rows(take, ctx)
