import contextlib
import operator
import zlib
from collections.abc import Generator, Iterator, Mapping
from typing import Any, Protocol

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._mxnet.numpy_mode import in_current_mode
from mxdgl._mxnet.throttle import Throttle
from mxdgl.graph import Graph, Graphs, as_ids, count_ids
from mxdgl.sampling import _random
from mxdgl.sampling._epochs import Epochs
from mxdgl.sampling._prefetch import prefetch
from mxdgl.sampling._sharded import ShardedTyped, typed_graph
from mxdgl.sampling._tables import for_gather, for_loader, gather, gather_for_blocks
from mxdgl.sampling._typed import TypedGraph
from mxdgl.sampling.edge_prediction import EdgePredictionSampler
from mxdgl.sampling.neighbor import NeighborSampler


class Sampler(Protocol):
    def sample(self, g: Any, ids: Any, /) -> tuple[Any, ...]:
        """A batch for a NumPy array of ids, or a dict of them. It starts with the input nodes."""


class DataLoader(Epochs):
    """Yields a sampler's batches, and makes the next ones while the model trains.

    `mx.random.seed` fixes every epoch's batches, for any number of threads or workers.

    Args:
        graph: A graph, a typed one, or a DistGraph.
        indices: The nodes or edge ids to go through. With several relations, a dict of them.
        sampler: Such as a `NeighborSampler`.
        batch_size: How many indices make a batch.
        shuffle: Whether each epoch has a new order.
        drop_last: Whether to leave out a last batch that is short.
        num_workers: How many processes sample. With 0, a thread does.
        features: An NDArray, a NumPy array, a SciPy matrix, a memory map or a DistTensor with a row
            for each node, or a dict of them by type. The input nodes' rows are appended to a batch.
        edge_features: Like `features`, by edge id, or a dict by relation. A list with the rows of
            each block's edges is appended next.
        labels: Like `features`, by node or edge id. The rows of the batch's indices come last.
        use_ddp: Whether the ranks of a job split the indices between them. All pass the same
            indices, start each epoch together, and get the same number of batches. Of a DistGraph,
            each gets mostly the nodes or edges that it owns.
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
        edge_features: Any = None,
        labels: Any = None,
        use_ddp: bool = False,
    ) -> None:
        if operator.index(num_workers) < 0:
            raise ValueError(f"DataLoader: num_workers must not be negative, got {num_workers}")
        typed = typed_graph(graph, "DataLoader")
        if typed.is_plain == isinstance(indices, Mapping):
            raise TypeError("DataLoader: indices must be a dict if the graph is, and only then")
        if num_workers and typed.ctx.device_type == "gpu":
            raise ValueError(
                "DataLoader: num_workers must be 0 for a graph on a GPU, "
                f"which a forked process cannot use, got {num_workers}"
            )
        if num_workers and isinstance(typed, ShardedTyped):
            raise ValueError(
                "DataLoader: num_workers must be 0 for a DistGraph, since a forked process cannot "
                f"talk to the other ranks, got {num_workers}"
            )
        self._graph = typed.like_given(for_loader(typed.graphs))
        self._features, self._labels = for_gather(features), for_gather(labels)
        self._edge_features = _edge_tables(typed, edge_features)
        self._ctx, self._is_plain = typed.ctx, typed.is_plain

        if not typed.is_plain and features is not None:
            typed.by_type(features, "features")  # A misspelt type would silently get none.

        lists = {None: indices} if typed.is_plain else indices
        self._kinds = sorted(lists, key=str)
        if isinstance(labels, Mapping) and not typed.is_plain and not labels.keys() & lists.keys():
            raise ValueError(
                f"DataLoader: labels must have some of the keys of indices, {self._kinds}, "
                f"got {list(labels)}"
            )
        arrays = [as_ids(lists[kind], "DataLoader: indices") for kind in self._kinds]
        for ids in arrays:
            typed.warn_if_mask(ids, "indices", any_type=True)
        self._indices = np.concatenate(arrays or [np.empty(0, np.int64)])
        self._kind_ends = np.cumsum(list(map(len, arrays)))
        self._sampler, self._num_workers = sampler, num_workers
        items = f"indices that hash to {zlib.crc32(self._indices.data)}"
        self._plan(batch_size, shuffle, drop_last, use_ddp, items)
        if self._ranks.size > 1 and isinstance(typed, ShardedTyped) and arrays:
            self._owners = _owners(typed, sampler, dict(zip(self._kinds, arrays, strict=True)))

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Pickles of release 0.1.0 lack these.
        vars(self).update({"_edge_features": None} | state, _throttle=Throttle())

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        ranks, (epoch_key, places) = self._ranks, self._start_epoch()

        def indices(batch: int) -> Any:
            return self._select(places(batch))

        def sample(batch: int) -> tuple[Any, ...]:
            with _random.keyed(epoch_key, batch * ranks.size + ranks.rank, 1):
                return tuple(self._sampler.sample(self._graph, indices(batch)))

        def add_data(batch: int, sampled: tuple[Any, ...]) -> tuple[Any, ...]:
            readers = []
            if self._features is not None:
                readers.append(gather(self._features, sampled[0], "features", self._ctx))
            if self._edge_features is not None:
                readers.append(gather_for_blocks(self._edge_features, sampled[-1], self._ctx))
            if self._labels is not None:
                readers.append(gather(self._labels, indices(batch), "labels", self._ctx))
            return sampled, readers

        if self._num_workers and len(self):
            sample(0)  # The sampler prepares its tables here, once, and the workers inherit them.
        depth = max(2, 2 * self._num_workers)
        return self._deliver(prefetch(len(self), sample, add_data, self._num_workers, depth))

    def _deliver(self, queue: Generator[Any, None, None]) -> Iterator[tuple[Any, ...]]:
        with contextlib.closing(queue):
            for sampled, readers in queue:
                self._throttle.wait()
                yield self._throttle.watch((*sampled, *(in_current_mode(x()) for x in readers)))

    def _select(self, places: NumpyArray) -> Any:
        ids = self._indices[places]
        if self._is_plain:
            return ids
        kinds = self._kind_ends.searchsorted(places, side="right")
        return {self._kinds[kind]: ids[kinds == kind] for kind in np.unique(kinds)}


def _owners(
    graph: ShardedTyped, sampler: Sampler, indices: Mapping[Any, NumpyArray]
) -> NumpyArray | None:
    """The rank that owns each index. A user's sampler may take indices that are not nodes."""
    are_edges = isinstance(sampler, EdgePredictionSampler)
    try:
        return np.concatenate([graph.owners(*x, are_edges=are_edges) for x in indices.items()])
    except ValueError:
        if are_edges or isinstance(sampler, NeighborSampler):
            raise
        return None


def _edge_tables(graph: TypedGraph, edge_features: Any) -> Any:
    tables = for_gather(graph.by_relation(edge_features, "edge_features"))
    for relation, table in tables.items():
        edges = graph.graphs[relation]
        rows, is_sharded = len(table), isinstance(graph, ShardedTyped)
        count = edges.num_edges if is_sharded else count_ids(edges, "DataLoader")
        # Spare rows are those of the graph before a split, unless the ids leave gaps.
        if rows < count or (rows > count and (is_sharded or count == Graph(edges).num_edges)):
            raise ValueError(
                f"DataLoader: edge_features must have a row for each of the {count} edge ids, "
                f"got {rows}" + ("" if graph.is_plain else f" for {relation}")
            )
    if graph.is_plain or edge_features is None:
        return next(iter(tables.values()), None)
    # The blocks of an outward sampler are keyed by the reversed relations.
    return {key[::-1]: table for key, table in tables.items()} | tables
