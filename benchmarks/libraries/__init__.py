"""One module for each library that is timed.

A module has a function for each job that its library can do. The function takes a `Case`, does all
the set-up, and returns the call to be timed, or raises `Unsupported`. That call returns a list of
finished results, and the module's `to_numpy` converts one of them for checking.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Timed = Callable[[], list[Any]]


class Unsupported(Exception):
    """The library has the job, but not for this case."""


@dataclass(frozen=True)
class Training:
    """An epoch is random, so it is checked through one pass without dropout, before any update.

    `check` returns the logits of all nodes, and the gradient of the first layer's matrix. For a
    knowledge graph, the epoch is one step and the check returns a batch's scores.
    """

    epoch: Callable[[], None]
    check: Timed

    def __call__(self) -> list[Any]:
        self.epoch()
        return []


@dataclass(frozen=True)
class Floor:
    """The kernels of an epoch, and the floating-point operations of its matrix products."""

    kernels: Callable[[], None]
    flops: float

    def __call__(self) -> list[Any]:
        self.kernels()
        return []
