"""What the ranks of a job do together, and how an exception passes from one to another."""

import builtins
import contextlib
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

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
        with contextlib.suppress(TypeError):  # UnicodeError's kin take other arguments.
            return kind(message)
    return RuntimeError(message)


class World:
    """A world of one. All ranks must call its methods together, and from one thread at a time."""

    rank, size = 0, 1

    def check_process(self) -> None:
        """Fails where the other ranks are out of reach."""

    def meet(self, step: str) -> None:
        """A barrier, and an error unless all ranks have come to the same `step`."""

    def share(self, value: Any) -> list[Any]:
        """Each rank's value, by way of JSON."""
        return [value]

    def add_up(self, array: NumpyArray) -> None:
        """Replaces a contiguous array by its sum over the ranks."""

    def broadcast(self, array: NumpyArray) -> None:
        """Replaces a contiguous array by rank 0's."""

    def deal(self, counts: NumpyArray, *arrays: NumpyArray) -> list[NumpyArray]:
        """Deals out the rows of contiguous arrays, `counts[r]` at a time to each rank r. Gives the
        rows that came from each rank in turn.
        """
        return list(arrays)

    @contextlib.contextmanager
    def together(self, step: str) -> Iterator[None]:
        """All ranks meet before and after the block. If it raises on any, it does on all."""
        self.meet(step)
        try:
            yield
        except BaseException as error:
            self.share(serialize_error(error, self.rank))
            raise
        for failure in filter(None, self.share(None)):
            raise deserialize_error(failure)

    def on_first_rank(self, step: str, function: Callable[[], T]) -> T:
        """Gives all ranks the result, which must suit JSON, or the exception."""
        with self.together(step):
            result = function() if self.rank == 0 else None
        return self.share(result)[0]


ALONE = World()
