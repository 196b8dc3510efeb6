"""What has been worked out from a graph's edges. Its wrappers share it, and it is freed with them.

The plugin holds what kernels derive, and this holds what Python does. Both start again when the
graph is written to.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import mxnet as mx
from mxdgl._mxnet.invoke import Operator
from mxdgl._mxnet.kept import Keeper
from mxnet.ndarray.sparse import CSRNDArray

_VERSION = Operator("_contrib_mxdgl_version")
T = TypeVar("T")


@dataclass
class Prepared:
    keeper: Keeper | None = None
    weights: Keeper | None = None
    """The latest sampling weights, whose tables the plugin then keeps with the graph."""
    version: int | None = None
    items: dict[Hashable, Any] = field(default_factory=dict)


def prepared_of(graph: CSRNDArray) -> Prepared:
    return vars(graph).setdefault("_prepared", Prepared())


def keep(graph: CSRNDArray, *, has_moved: bool = False) -> None:
    """Has the plugin keep what it derives from the graph, whose storage a write may move."""
    prepared = prepared_of(graph)
    if has_moved or not prepared.keeper:
        prepared.keeper = Keeper(graph)


def keep_weights(graph: CSRNDArray, weights: mx.nd.NDArray) -> None:
    keep(graph)
    prepared_of(graph).weights = Keeper(weights)


def derive(graph: CSRNDArray, key: Hashable, make: Callable[[], T]) -> T:
    """The result of `make`, which is called once for each content of the graph."""
    with mx.autograd.pause():
        version = _VERSION({"graph": graph}, {}).asscalar()
    prepared = prepared_of(graph)
    if version != prepared.version:
        prepared.items, prepared.version = {}, version
        keep(graph, has_moved=True)
    items = prepared.items
    return items[key] if key in items else items.setdefault(key, make())
