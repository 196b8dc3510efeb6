"""How a loader cuts its items into batches, and shares them out among ranks."""

import operator
from collections.abc import Callable

import numpy as np
from mxdgl._comm import SINGLE_RANK, world
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._mxnet.throttle import Throttle
from mxdgl.sampling import _random


class Epochs:
    _indices: NumpyArray
    _owners: NumpyArray | None = None
    """The rank that each item should go to, if that matters."""

    def _plan(
        self, batch_size: int, shuffle: bool, drop_last: bool, use_ddp: bool, items: str
    ) -> None:
        """`items` describes what the loader goes through, on which all ranks must agree."""
        if operator.index(batch_size) < 1:
            raise ValueError(
                f"{type(self).__name__}: batch_size must be positive, got {batch_size}"
            )
        self._batch_size, self._shuffle, self._drop_last = batch_size, shuffle, drop_last
        self._ranks = world() if use_ddp else SINGLE_RANK
        settings = f"batch_size={batch_size}, shuffle={bool(shuffle)}, drop_last={bool(drop_last)}"
        self._step = f"an epoch of {items}, {settings}"
        self._throttle = Throttle()

    def __len__(self) -> int:
        count, step = len(self._indices), self._batch_size * self._ranks.size
        return count // step if self._drop_last else -(-count // step)

    def _start_epoch(self) -> tuple[int, Callable[[int], NumpyArray]]:
        """The epoch's key, and a function that gives this rank's places in `_indices` by batch."""
        ranks, size = self._ranks, len(self._indices)
        key = ranks.on_first_rank(self._step, lambda: int(_random.generator().integers(2**63)))
        order = np.random.default_rng(key).permutation(size) if self._shuffle else np.arange(size)

        if self._owners is not None and size:
            share = _own_share(order, self._owners[order], ranks.rank, ranks.size)
            share = np.random.default_rng(key).permutation(share) if self._shuffle else share
            return key, lambda batch: _batch_of(share, batch, self._batch_size, order)

        def places(batch: int) -> NumpyArray:
            # The ranks split one global batch. If it has fewer items than ranks, items repeat.
            whole = order[batch * self._batch_size * ranks.size :][: self._batch_size * ranks.size]
            return whole[ranks.rank % len(whole) :: ranks.size]

        return key, places


def _own_share(items: NumpyArray, owners: NumpyArray, rank: int, size: int) -> NumpyArray:
    """Each rank keeps its own items up to an equal share, and the surplus fills the others'."""
    quotas = len(items) // size + (np.arange(size) < len(items) % size)
    counts = np.bincount(owners, minlength=size)
    groups = np.split(items[np.argsort(owners, kind="stable")], counts.cumsum()[:-1])
    surplus = np.concatenate([group[quota:] for group, quota in zip(groups, quotas, strict=True)])
    received = np.split(surplus, np.maximum(quotas - counts, 0).cumsum()[:-1])
    return np.concatenate([groups[rank][: quotas[rank]], received[rank]])


def _batch_of(share: NumpyArray, batch: int, size: int, everything: NumpyArray) -> NumpyArray:
    """One batch of this rank's items.

    If they have run out, it is one repeated item, so that all ranks take as many steps.
    """
    items = share[batch * size :][:size]
    return items if len(items) else everything[:1]
