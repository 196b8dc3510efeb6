"""One relation of a `DistGraph`, and the queries that go to the owners of its edges."""

import hashlib
import threading
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from mxdgl._comm import world
from mxdgl._mxnet.arrays import NumpyArray, to_numpy
from mxdgl.distributed import _part
from mxdgl.distributed._edge_policy import EdgePolicy
from mxdgl.distributed._part import Part, ValuesName
from mxdgl.distributed._service import Arrays, Message
from mxdgl.distributed._shard import shards
from mxdgl.distributed.partition import PartitionPolicy, group_by_owner, send_to_owners
from mxdgl.distributed.tensor import DTYPES, DistTensor
from mxdgl.sampling import ShardedRelation


@dataclass
class _EdgeValuesHandle:
    """A handle to per-edge values, which the edges' owners keep for as long as it lives."""

    name: ValuesName
    tensor: DistTensor | None = None


class DistRelation(ShardedRelation):
    """All ranks create it together."""

    def __init__(self, part: Part, sources: PartitionPolicy, destinations: PartitionPolicy) -> None:
        self.part, self.policies = part, {"out": sources, "in": destinations}
        self.num_src, self.num_dst = sources.num_rows, destinations.num_rows
        self.edge_policy = EdgePolicy(part.eids)
        self.num_edges, self.number = self.edge_policy.num_rows, self.edge_policy.number
        self._sent = weakref.WeakValueDictionary[str, _EdgeValuesHandle]()
        self._sending = threading.Lock()
        nodes, counts = np.unique(part.sources, return_counts=True)
        nodes, counts = send_to_owners(sources.locate(nodes)[0], nodes, counts)
        nodes, groups = np.unique(nodes, return_inverse=True)
        part.out_degrees = nodes, np.bincount(groups, counts, len(nodes) + 1).astype(np.int64)
        shards[self.number].graph_part = part
        world().barrier("the creation of a DistGraph")

    def degrees(self, nodes: NumpyArray, direction: str) -> NumpyArray:
        owners, settings = self.policies[direction].locate(nodes)[0], (self.number, direction)
        return _ask(_part.count_degrees, settings, owners, [nodes])

    def ends(self, eids: NumpyArray) -> NumpyArray:
        owners, positions = self.locate(eids)
        return _ask(_part.list_ends, self.number, owners, [positions], 2)

    def first_edges(self, src: NumpyArray, dst: NumpyArray) -> NumpyArray:
        owners = self.policies["in"].locate(dst)[0]
        return _ask(_part.find_first_edges, self.number, owners, [dst, src])

    def locate(self, eids: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
        return self.edge_policy.locate(eids)

    def scatter(self, values: Any, what: str) -> _EdgeValuesHandle:
        if isinstance(values, _EdgeValuesHandle):
            return values
        if isinstance(values, str):
            raise TypeError(f"{what} must be the weights, not a name: pass g.edata[{values!r}]")
        array = values if isinstance(values, DistTensor) else to_numpy(values)
        if array.shape not in ((self.num_edges,), (self.num_edges, 1)):
            raise ValueError(
                f"{what} must have a number for each of the {self.num_edges} edges, "
                f"got shape {array.shape}"
            )
        if not isinstance(array, DistTensor):
            is_known = array.dtype.name in DTYPES and array.dtype.isnative
            numbers = array if is_known else array.astype(float)
            return self._send(np.arange(len(array)), numbers.ravel())
        if array.part_policy is not self.edge_policy:
            raise ValueError(
                f"{what} must be sharded as the edges are, with part_policy=g.edge_policy()"
            )
        return _EdgeValuesHandle(array._layout.number, array)

    def scatter_mask(self, excluded: NumpyArray) -> _EdgeValuesHandle:
        return self._send(excluded, np.zeros(len(excluded), np.uint8))

    def _send(self, eids: NumpyArray, values: NumpyArray) -> _EdgeValuesHandle:
        """Ranks that send the same values make the owners keep one copy."""
        digest = hashlib.sha256(eids.tobytes() + values.tobytes()).hexdigest() + values.dtype.str
        with self._sending:
            if (handle := self._sent.get(digest)) is None:
                ranks, (owners, positions) = world(), self.locate(eids)
                settings = self.number, ranks.rank, digest, list(self._sent)
                masks = ((rank, owners == rank) for rank in range(ranks.size))
                _part.keep_values(
                    {rank: Message(settings, [positions[x], values[x]]) for rank, x in masks}
                )
                handle = self._sent[digest] = _EdgeValuesHandle((ranks.rank, digest))
            self._latest = handle  # A mask that every batch passes again is sent only once.
        return handle


def _ask(
    function: Callable[[Mapping[int, Message]], Mapping[int, Arrays]],
    settings: Any,
    owners: NumpyArray,
    arrays: Arrays,
    *row_shape: int,
) -> NumpyArray:
    """Sends each row of `arrays` to its owner, and returns the answers in the same order."""
    shares, result = group_by_owner(owners, owners), np.empty((len(owners), *row_shape), np.int64)
    replies = function({x.rank: Message(settings, [y[x.places] for y in arrays]) for x in shares})
    for rank, _, places in shares:
        result[places] = replies[rank][0]
    return result
