"""The features and labels that a loader reads: NDArrays, NumPy arrays or DistTensors."""

from collections.abc import Mapping
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import from_numpy
from mxdgl.graph import Graph, as_ids
from mxdgl.ops import gather_rows
from mxdgl.runtime import has_cuda


def own_handles(table: Any) -> Any:
    """The same storage. Autograd writes to an array's handle, while the other thread reads it."""
    if isinstance(table, Mapping):
        return {key: own_handles(value) for key, value in table.items()}
    if isinstance(table, mx.nd.sparse.CSRNDArray):
        # All loaders of a graph share one, so that a sampler recognises it and keeps its tables.
        return vars(table).setdefault("_for_loaders", Graph(table))
    if isinstance(table, mx.nd.NDArray):
        return table.detach()
    if hasattr(table, "embedding_dim"):
        raise TypeError(
            "DataLoader: pass an embedding's weight, or call it under autograd to train it"
        )
    is_ready = table is None or isinstance(table, np.ndarray) or _is_sharded(table)
    return table if is_ready else np.asarray(table)


def _is_sharded(table: Any) -> bool:
    """Whether it is a DistTensor, which this layer lies below."""
    return hasattr(table, "part_policy")


def takeable(table: Any) -> Any:
    """On a GPU, `take` would make all of a CSR table dense for each batch."""
    if isinstance(table, Mapping):
        return {key: takeable(value) for key, value in table.items()}
    if isinstance(table, mx.nd.sparse.CSRNDArray) and table.ctx.device_type == "gpu":
        return Graph(table).as_in_context(mx.cpu())
    return table


def _has_kernels(ctx: mx.Context) -> bool:
    return ctx.device_type != "gpu" or has_cuda()


def gather(table: Any, ids: Any, argument: str, ctx: mx.Context) -> Any:
    if isinstance(ids, Mapping):
        if not isinstance(table, Mapping):
            raise TypeError(f"DataLoader: with several relations, {argument} must be a dict")
        return {key: gather(table[key], ids[key], argument, ctx) for key in ids if key in table}
    # Checked here, since mx.nd.take would clip.
    rows = as_ids(ids, f"DataLoader: as rows of {argument}, a batch", len(table))
    if isinstance(table, mx.nd.NDArray):
        is_features = table.stype == "default" and np.dtype(table.dtype).kind == "f"
        take = gather_rows if is_features and _has_kernels(table.ctx) else mx.nd.take
        with mx.np_shape(True):
            return take(table, from_numpy(rows, table.ctx)).as_in_context(ctx)
    if _is_sharded(table):
        with mx.np_shape(True):
            return table[rows].as_in_context(ctx)
    return from_numpy(np.asarray(table.take(rows, axis=0)), ctx)
