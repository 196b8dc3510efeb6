"""In a symbol, dropout joins the operator before it, or else a matrix product after it.

The node that it replaces drops out of the graph, unless something else uses its result.
"""

from collections.abc import Callable
from typing import NamedTuple

from mxdgl._mxnet.arrays import Tensor


class TakesDropout(NamedTuple):
    """The note on the result of an operator whose epilogue has room for dropout."""

    with_dropout: Callable[[float], Tensor]


class Dropped(NamedTuple):
    """The note on the result of a dropout of its own."""

    data: Tensor
    rate: float
    seed: Tensor
