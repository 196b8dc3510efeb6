"""What a user's own message, reduce and apply functions are given."""

from collections.abc import Callable, MutableMapping
from dataclasses import dataclass

from mxdgl.graph import Relation
from mxnet.ndarray import NDArray


@dataclass(frozen=True)
class EdgeBatch:
    """Some edges of one relation. Each feature has a row for each of them."""

    canonical_etype: Relation
    src: MutableMapping[str, NDArray]
    dst: MutableMapping[str, NDArray]
    data: MutableMapping[str, NDArray]
    edges: Callable[[], tuple[NDArray, NDArray, NDArray]]
    """Returns the sources, the destinations and the ids."""
    _size: int

    def __len__(self) -> int:
        return self._size

    batch_size = __len__


@dataclass(frozen=True)
class NodeBatch:
    """Some nodes of one type. Each feature has a row for each of them."""

    ntype: str
    data: MutableMapping[str, NDArray]
    mailbox: MutableMapping[str, NDArray] | None
    """In a reduce function, the messages, as (nodes, degree, ...) in the order of their edges."""
    nodes: Callable[[], NDArray]
    """Returns the ids."""
    _size: int

    def __len__(self) -> int:
        return self._size

    batch_size = __len__
