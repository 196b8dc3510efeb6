import operator
import zlib
from collections.abc import Iterator, Mapping
from typing import Any, Protocol

import mxnet as mx
import numpy as np
from mxdgl._ids import as_ids
from mxdgl._mxnet.arrays import NumpyArray, from_numpy
from mxdgl._world import ALONE, world
from mxdgl.graph import Graph
from mxdgl.ops import gather_rows
from mxdgl.runtime import has_cuda
from mxdgl.sampling import _random
from mxdgl.sampling._prefetch import prefetch
from mxdgl.sampling._typed import Graphs, TypedGraph


class Sampler(Protocol):
    def sample(self, g: Any, ids: Any, /) -> tuple[Any, ...]:
        """A batch for a NumPy array of ids, or a dict of them. It starts with the input nodes."""


class DataLoader:
    """Yields a sampler's batches, and makes the next ones while the model trains.

    `mx.random.seed` fixes every epoch's batches, for any number of threads or workers.

    Args:
        graph: A graph, or a dict of them.
        indices: The nodes or edge ids to go through. With several relations, a dict of them.
        sampler: Such as a `NeighborSampler`.
        batch_size: How many indices make a batch.
        shuffle: Whether each epoch has a new order.
        drop_last: Whether to leave out a last batch that is short.
        num_workers: How many processes sample. With 0, a thread does.
        features: An NDArray, a NumPy array, a memory map or a DistTensor with a row for each node,
            or a dict of them by type. The rows of the input nodes are appended to each batch.
        labels: Likewise, with a row for each node or edge id. Those of the batch come next.
        use_ddp: Whether the ranks of a job split the indices between them. All pass the same
            indices, start each epoch together, and get the same number of batches.
    """

    def __init__(
        self,
        graph: Graphs,
        indices: Any,
        sampler: Sampler,
        batch_size: int = 1,
        shuffle: bool = False,
        drop_last: bool = False,
        num_workers: int = 0,
        *,
        features: Any = None,
        labels: Any = None,
        use_ddp: bool = False,
    ) -> None:
        if operator.index(batch_size) < 1 or operator.index(num_workers) < 0:
            raise ValueError(
                "DataLoader: batch_size must be positive and num_workers not negative, "
                f"got {batch_size} and {num_workers}"
            )
        typed = TypedGraph(graph, "DataLoader")
        if typed.is_plain == isinstance(indices, Mapping):
            raise TypeError("DataLoader: indices must be a dict if the graph is, and only then")
        if num_workers and typed.ctx.device_type == "gpu":
            raise ValueError(
                "DataLoader: num_workers must be 0 for a graph on a GPU, "
                f"which a forked process cannot use, got {num_workers}"
            )
        self._graph = _own_handles(typed.untyped(typed.graphs))
        self._features, self._labels = (_own_handles(_takeable(x)) for x in (features, labels))
        self._ctx, self._is_plain = typed.ctx, typed.is_plain

        if not typed.is_plain and features is not None:
            typed.by_type(features, "features")  # A misspelt type would silently get none.

        lists = {None: indices} if typed.is_plain else indices
        self._kinds = sorted(lists, key=str)
        arrays = [as_ids(lists[kind], "DataLoader: indices") for kind in self._kinds]
        self._indices = np.concatenate(arrays or [np.empty(0, np.int64)])
        self._kind_ends = np.cumsum(list(map(len, arrays)))
        self._sampler, self._batch_size, self._num_workers = sampler, batch_size, num_workers
        self._shuffle, self._drop_last = shuffle, drop_last
        self._ranks = world() if use_ddp else ALONE
        settings = f"batch_size={batch_size}, shuffle={bool(shuffle)}, drop_last={bool(drop_last)}"
        self._step = (
            f"an epoch of indices that hash to {zlib.crc32(self._indices.data)}, {settings}"
        )

    def __len__(self) -> int:
        count, step = len(self._indices), self._batch_size * self._ranks.size
        return count // step if self._drop_last else -(-count // step)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        ranks, size = self._ranks, len(self._indices)
        epoch_key = ranks.on_first_rank(
            self._step, lambda: int(_random.generator().integers(2**63))
        )
        order = (
            np.random.default_rng(epoch_key).permutation(size) if self._shuffle else np.arange(size)
        )

        def indices(batch: int) -> Any:
            # The ranks deal out one large batch. Only if it is too short do two get the same index.
            whole = order[batch * self._batch_size * ranks.size :][: self._batch_size * ranks.size]
            return self._select(whole[ranks.rank % len(whole) :: ranks.size])

        def sample(batch: int) -> tuple[Any, ...]:
            with _random.keyed(epoch_key, batch * ranks.size + ranks.rank, 1):
                return tuple(self._sampler.sample(self._graph, indices(batch)))

        def add_data(batch: int, sampled: tuple[Any, ...]) -> tuple[Any, ...]:
            if self._features is not None:
                sampled += (_gather(self._features, sampled[0], "features", self._ctx),)
            if self._labels is not None:
                sampled += (_gather(self._labels, indices(batch), "labels", self._ctx),)
            return sampled

        if self._num_workers and len(self):
            sample(0)  # The sampler prepares its tables here, once, and the workers inherit them.
        return prefetch(
            len(self), sample, add_data, self._num_workers, max(2, 2 * self._num_workers)
        )

    def _select(self, places: NumpyArray) -> Any:
        ids = self._indices[places]
        if self._is_plain:
            return ids
        kinds = self._kind_ends.searchsorted(places, side="right")
        return {self._kinds[kind]: ids[kinds == kind] for kind in np.unique(kinds)}


def _own_handles(table: Any) -> Any:
    """The same storage. Autograd writes to an array's handle, while the other thread reads it."""
    if isinstance(table, Mapping):
        return {key: _own_handles(value) for key, value in table.items()}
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


def _takeable(table: Any) -> Any:
    """On a GPU, `take` would make all of a CSR table dense for each batch."""
    if isinstance(table, Mapping):
        return {key: _takeable(value) for key, value in table.items()}
    if isinstance(table, mx.nd.sparse.CSRNDArray) and table.ctx.device_type == "gpu":
        return Graph(table).as_in_context(mx.cpu())
    return table


def _has_kernels(ctx: mx.Context) -> bool:
    return ctx.device_type != "gpu" or has_cuda()


def _gather(table: Any, ids: Any, argument: str, ctx: mx.Context) -> Any:
    if isinstance(ids, Mapping):
        if not isinstance(table, Mapping):
            raise TypeError(f"DataLoader: with several relations, {argument} must be a dict")
        return {key: _gather(table[key], ids[key], argument, ctx) for key in ids if key in table}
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
