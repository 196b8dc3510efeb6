"""Which rank owns each row, and where in its shard."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from mxdgl._comm import world
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.graph import Ids, as_ids


class Share(NamedTuple):
    """The part of a list of ids that one rank owns."""

    rank: int
    local_ids: NumpyArray
    places: NumpyArray | slice
    """The positions of those ids in the list."""


class PartitionPolicy:
    """Shards rows as `owners` says: row i belongs to rank `owners[i]`.

    Every rank keeps the whole map, at five or six bytes a row. Tensors may share a policy.
    """

    def __init__(self, owners: Ids) -> None:
        self._num_ranks = world().size
        ranks = as_ids(owners, "PartitionPolicy: owners", self._num_ranks)
        self.num_rows, self._owners = len(ranks), ranks.astype(self._rank_type)
        self._sizes = np.bincount(ranks, minlength=self._num_ranks)
        self._local_ids = np.empty(len(ranks), np.uint32 if self._sizes.max() < 2**32 else np.int64)
        for rank, size in enumerate(self._sizes):
            self._local_ids[self._owners == rank] = np.arange(size)
        self.description = f"partition {hashlib.sha256(self._owners.data).hexdigest()[:12]}"

    @property
    def _rank_type(self) -> "np.dtype[np.generic]":
        # NumPy sorts narrow integers by radix.
        return np.min_scalar_type(self._num_ranks)

    def shard_size(self, rank: int) -> int:
        """The number of rows that `rank` holds."""
        return int(self._sizes[rank])

    def owned_ids(self, rank: int | None = None) -> NumpyArray:
        """The id of each row of a rank's shard, by default this rank's. They ascend."""
        return np.flatnonzero(self._owners == (world().rank if rank is None else rank))

    def locate(self, ids: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
        """The owner and the local id of each id."""
        return self._owners[ids], self._local_ids[ids].astype(np.int64)

    def split(self, ids: NumpyArray) -> list[Share]:
        """Groups `ids` by owner. Each share keeps their order."""
        return group_by_owner(*self.locate(ids))


def group_by_owner(owners: NumpyArray, ids: NumpyArray) -> list[Share]:
    order = None if (owners[1:] >= owners[:-1]).all() else np.argsort(owners, kind="stable")
    ends = np.cumsum(np.bincount(owners)).tolist()
    spans = [slice(*span) for span in zip([0, *ends], ends, strict=False)]
    places = [
        (rank, span if order is None else order[span])
        for rank, span in enumerate(spans)
        if span.stop > span.start
    ]
    return [Share(rank, ids[own], own) for rank, own in places]


def send_to_owners(owners: NumpyArray, *arrays: NumpyArray) -> list[NumpyArray]:
    """All ranks call it together, with arrays of the same types. Each gets the rows that it owns,
    in the order of the senders.
    """
    order, counts = np.argsort(owners, kind="stable"), np.bincount(owners, minlength=world().size)
    return [world().alltoallv(counts, array[order])[0] for array in arrays]


class RangePolicy(PartitionPolicy):
    """Runs of rows in the order of the ranks, equal unless `starts` are given. It needs no map."""

    def __init__(self, num_rows: int, starts: Sequence[int] | None = None) -> None:
        self.num_rows, self.description = num_rows, f"ranges from {starts}" if starts else "ranges"
        self._num_ranks = size = world().size
        starts = starts or [num_rows * i // size for i in range(size)]
        self._starts = np.array([*starts, num_rows])
        self._sizes = np.diff(self._starts)

    def owned_ids(self, rank: int | None = None) -> NumpyArray:
        rank = world().rank if rank is None else rank
        return np.arange(self._starts[rank], self._starts[rank + 1])

    def locate(self, ids: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
        ids = ids.astype(np.int64, copy=False)  # Ranks that exchange local ids need one type.
        if len(ids):
            first, last = self._starts[1:].searchsorted([ids.min(), ids.max()], side="right")
            if first == last:
                return np.full(len(ids), first, self._rank_type), ids - self._starts[first]
        owners = self._starts[1:].searchsorted(ids, side="right")
        return owners.astype(self._rank_type), ids - self._starts[owners]
