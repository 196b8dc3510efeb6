"""What the ranks of a job do together, and how an exception passes from one to another."""

import builtins
import contextlib
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

from mxdgl._comm.native import NativeMpi
from mxdgl._mxnet.arrays import NumpyArray

T = TypeVar("T")


def serialize_error(error: BaseException, rank: int) -> str:
    """An exception as text, from which `deserialize_error` makes one on another rank."""
    kind = next(c for c in type(error).__mro__ if getattr(builtins, c.__name__, None) is c)
    prefix = "" if kind is type(error) else f"{type(error).__name__}: "
    return f"{kind.__name__}\n{prefix}{error} (on rank {rank})"


def deserialize_error(text: str) -> Exception:
    name, _, message = text.partition("\n")
    kind = getattr(builtins, name, None)
    if isinstance(kind, type) and issubclass(kind, Exception) and kind is not Exception:
        with contextlib.suppress(TypeError):  # The Unicode errors take other arguments.
            return kind(message)
    return RuntimeError(message)


class World:
    """The collectives for a single rank. All ranks call each together, one thread at a time."""

    rank, size = 0, 1
    native = NativeMpi(size=1)
    """What the plugin needs to reach the other ranks."""

    def check_process(self) -> None:
        """Fails if this process cannot reach the other ranks, as after a fork."""

    def barrier(self, step: str) -> None:
        """Waits for all ranks, and fails unless they have all come to the same `step`."""

    def allgather(self, value: Any) -> list[Any]:
        """Every rank's `value`, which JSON must be able to hold."""
        return [value]

    def allreduce(self, array: NumpyArray) -> None:
        """Replaces a contiguous array by its sum over the ranks."""

    def broadcast(self, array: NumpyArray) -> None:
        """Replaces a contiguous array by rank 0's."""

    def alltoallv(self, counts: NumpyArray, *arrays: NumpyArray) -> list[NumpyArray]:
        """Sends the next `counts[r]` rows of each contiguous array to rank r. Returns the rows
        that this rank received, in the order of the senders.
        """
        return list(arrays)

    @contextlib.contextmanager
    def collective(self, step: str) -> Iterator[None]:
        """A block between two barriers. If it raises on any rank, it raises on all."""
        self.barrier(step)
        try:
            yield
        except BaseException as error:
            self.allgather(serialize_error(error, self.rank))
            raise
        for failure in filter(None, self.allgather(None)):
            raise deserialize_error(failure)

    def on_each_rank(self, step: str, function: Callable[[], T]) -> list[T]:
        """Calls `function` on all ranks. All get every result, as JSON, or any exception."""
        with self.collective(step):
            result = function()
        return self.allgather(result)

    def on_first_rank(self, step: str, function: Callable[[], T]) -> T:
        """Calls `function` on rank 0. All ranks get its result, as JSON, or its exception."""
        return cast(T, self.on_each_rank(step, lambda: None if self.rank else function())[0])


SINGLE_RANK = World()
