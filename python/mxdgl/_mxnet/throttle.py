"""MXNet queues work without limit. A training loop that reads no result gets ever further ahead of
the engine, and each queued step keeps its batch in memory.
"""

import collections
from collections.abc import Iterator, Mapping
from typing import Any

import mxnet as mx
from mxnet.base import _LIB, check_call


class Throttle:
    """Blocks the loader until the engine has finished with the batch `lead` batches ago."""

    def __init__(self, lead: int) -> None:
        self._lead = lead
        self._watched = collections.deque[mx.nd.NDArray]()

    def add(self, batch: Any) -> None:
        arrays = list(_arrays_in(batch))
        # One array of each batch is watched: preferably a graph, which is small and always read.
        graphs = [array for array in arrays if isinstance(array, mx.nd.sparse.CSRNDArray)]
        self._watched.extend(graphs[:1] or arrays[-1:])
        if len(self._watched) > self._lead:
            oldest = self._watched.popleft()
            check_call(_LIB.MXNDArrayWaitToWrite(oldest.handle))  # A write waits for all readers.


def _arrays_in(value: Any) -> Iterator[mx.nd.NDArray]:
    if isinstance(value, mx.nd.NDArray):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _arrays_in(item)
