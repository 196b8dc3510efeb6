"""MXNet queues work without limit. A training loop that reads no result gets ever further ahead of
the engine, and each queued step keeps its batch in memory.
"""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import mxnet as mx
from mxnet.base import _LIB, check_call

T = TypeVar("T")


class Throttle:
    """Holds a loop back until the engine has begun to work on its previous batch."""

    def __init__(self) -> None:
        self._watched: list[mx.nd.NDArray] = []

    def watch(self, batch: T) -> T:
        arrays = list(_arrays_in(batch))
        # One array is watched: preferably a graph, which is small and always read.
        graphs = [array for array in arrays if isinstance(array, mx.nd.sparse.CSRNDArray)]
        self._watched = graphs[:1] or arrays[-1:]
        return batch

    def wait(self) -> None:
        watched, self._watched = self._watched, []
        for array in watched:
            check_call(_LIB.MXNDArrayWaitToWrite(array.handle))  # A write waits for all readers.


def _arrays_in(value: Any) -> Iterator[mx.nd.NDArray]:
    if isinstance(value, mx.nd.NDArray):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _arrays_in(item)
