"""Batches of small graphs."""

import itertools
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, filled, from_numpy, mxnet_type, to_numpy
from mxdgl._mxnet.numpy_mode import follows_numpy_mode
from mxdgl.graph import Graphs, PackedGraphs, PackedTypedGraphs, Schema
from mxdgl.sampling._epochs import Epochs

_CALLER = "GraphDataLoader"


class GraphDataLoader(Epochs, mx.gluon.data.DataLoader):
    """Yields batches of a data set of graphs.

    A batch is `mxdgl.batch` of its graphs, followed by those that were asked for of the node
    features, the edge features, the numbers of nodes and the labels. So a model takes all but the
    last. `mx.random.seed` fixes the order. For typed graphs, features and numbers of nodes are
    dicts by node type or by relation.

    Args:
        graphs: The data set, of which the loader packs a copy. Each graph is one part of its batch,
            even if it is a batch itself.
        batch_size: How many graphs make a batch.
        shuffle: Whether each epoch has a new order.
        drop_last: Whether to leave out a last batch that is short.
        node_features: A list with an array for each graph, or one array that joins them.
        edge_features: Likewise, with a row for each edge id.
        labels: An array with a row for each graph. Python's floats become float32.
        batch_num_nodes: Whether a batch has `graph.batch_num_nodes()`, which pooling needs inside
            a hybridized model.
        use_ddp: Whether the ranks of a job split the graphs between them. All pass the same graphs,
            start each epoch together, and get the same number of batches.
    """

    def __init__(
        self,
        graphs: Iterable[Graphs],
        batch_size: int = 1,
        shuffle: bool = False,
        drop_last: bool = False,
        *,
        node_features: Any = None,
        edge_features: Any = None,
        labels: Any = None,
        batch_num_nodes: bool = False,
        use_ddp: bool = False,
    ) -> None:
        # Gluon's Estimator accepts only its own class of loader, of which nothing else is used.
        self._worker_pool = None
        graphs = graphs if isinstance(graphs, Sequence) else list(graphs)
        is_typed = len(graphs) > 0 and isinstance(graphs[0], Mapping)
        self._graphs: Any = (PackedTypedGraphs if is_typed else PackedGraphs)(graphs, _CALLER)
        self._indices, self._features = np.arange(len(graphs)), []
        if node_features is not None:
            if is_typed:
                node_features = Schema(graphs[0], _CALLER).by_type(node_features, "node_features")
            self._features.append(_split(node_features, self._graphs.num_src, "node_features"))
        if edge_features is not None:
            if is_typed:
                edge_features = Schema(graphs[0], _CALLER).by_relation(
                    edge_features, "edge_features"
                )
            self._features.append(_split(edge_features, self._graphs.num_edge_ids, "edge_features"))
        self._columns = [self._graphs.num_dst] if batch_num_nodes else []
        if labels is not None:
            self._columns.append(_labels(labels, len(graphs)))
        items = f"graphs whose sizes hash to {zlib.crc32(self._graphs.sizes.tobytes())}"
        self._plan(batch_size, shuffle, drop_last, use_ddp, items)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        _, members = self._start_epoch()
        # Each gather is queued a batch early, so that the loop never waits for the engine.
        started = ((own, self._graphs.take(own)) for own in map(members, range(len(self))))
        pairs = itertools.pairwise(itertools.chain(started, [None]))
        return (self._load(*current) for current, _ in pairs if current)

    @follows_numpy_mode
    def _load(self, members: NumpyArray, finish: Callable[[], Any]) -> tuple[Any, ...]:
        graph, ctx, listed = finish(), self._graphs.ctx, members.tolist()
        features = [_each(lambda x: _join([x[i] for i in listed], ctx), x) for x in self._features]
        columns = [_each(lambda x: from_numpy(x[members], ctx), x) for x in self._columns]
        self._throttle.wait()
        return self._throttle.watch((graph, *features, *columns))


def _each(function: Callable[[Any], Any], data: Any) -> Any:
    """`function` of the data of single graphs, or of each entry of a typed one's dict."""
    return (
        {key: function(x) for key, x in data.items()} if isinstance(data, dict) else function(data)
    )


def _join(arrays: list[NumpyArray], ctx: mx.Context) -> mx.nd.NDArray:
    shape = (sum(map(len, arrays)), *arrays[0].shape[1:])
    return filled(shape, partial(np.concatenate, arrays, 0), ctx, mxnet_type(arrays[0]))


def _split(given: Any, counts: Any, name: str) -> Any:
    """A view for each graph into one copy of its rows. With dicts, that for each key."""
    if isinstance(counts, dict):
        return {key: _split(x, counts[key], f"{name}[{key!r}]") for key, x in given.items()}
    if isinstance(given, np.ndarray | mx.nd.NDArray):
        packed = np.array(to_numpy(given), ndmin=1)
        if len(packed) != counts.sum():
            raise ValueError(
                f"{_CALLER}: as one array, {name} must have {counts.sum()} rows, got {len(packed)}"
            )
    else:
        arrays = list(map(to_numpy, given))
        if len(arrays) != len(counts):
            raise ValueError(
                f"{_CALLER}: {name} must have an array for each of the {len(counts)} graphs, "
                f"got {len(arrays)}"
            )
        for i, (array, count) in enumerate(zip(arrays, counts.tolist(), strict=True)):
            if array.shape != (shape := (count, *arrays[0].shape[1:])):
                raise ValueError(
                    f"{_CALLER}: {name} of graph {i} must have the shape {shape}, got {array.shape}"
                )
        # An empty list would otherwise turn all the rest into float64.
        packed = np.concatenate([array for array in arrays if len(array)] or arrays)
    return np.split(_check_numbers(packed, name), counts.cumsum()[:-1])


def _labels(given: Any, count: int) -> NumpyArray:
    rows = list(map(to_numpy, given)) if isinstance(given, list | tuple) else to_numpy(given)
    labels = _check_numbers(np.array(rows), "labels")
    if labels.shape[:1] != (count,):
        raise ValueError(
            f"{_CALLER}: labels must have a row for each of the {count} graphs, "
            f"got shape {labels.shape}"
        )
    has_dtype = hasattr(given, "dtype") or any(hasattr(row, "dtype") for row in given)
    return labels if has_dtype or labels.dtype.kind != "f" else labels.astype(np.float32)


def _check_numbers(array: NumpyArray, name: str) -> NumpyArray:
    if array.dtype.kind not in "fiub":
        raise TypeError(f"{_CALLER}: {name} must hold real numbers, got {array.dtype}")
    if array.dtype != np.uint64:
        return array
    if (largest := int(array.max(initial=0))) >= 2**63:  # MXNet has no uint64.
        raise ValueError(f"{_CALLER}: {name} must fit int64, got {largest}")
    return array.astype(np.int64)
