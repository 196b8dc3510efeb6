import itertools
import math
import operator
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._comm import MAX_MESSAGE_BYTES, MpiWorld, world
from mxdgl._mxnet.arrays import NumpyArray, filled, to_numpy
from mxdgl._storage import InitFunction, ShardedTable, cast_exactly, initial_rows, row_blocks
from mxdgl.distributed._service import Message, check_may_ask, pull, start_serving
from mxdgl.distributed._shard import (
    Action,
    PullHandler,
    PushHandler,
    Request,
    Shard,
    perform_on,
    shards,
)
from mxdgl.distributed.partition import PartitionPolicy, RangePolicy
from mxdgl.graph import MAX_LENGTH, Ids, as_ids, warn_if_mask

DTYPES = ("float32", "float64", "float16", "int64", "int32", "int8", "uint8")

_numbers = itertools.count()
_by_name: dict[str, "_Layout"] = {}
_dropped: set[int] = set()
"""Shards that this rank no longer refers to. Others may still read them."""


@dataclass(frozen=True)
class _Layout:
    """What all the handles of one tensor share."""

    number: int
    shape: tuple[int, ...]
    dtype: "np.dtype[Any]"
    policy: PartitionPolicy


class DistTensor(ShardedTable):
    """A table whose rows are spread over the ranks. All create it together; then each reads and
    writes any rows alone, by an index, a slice or an array of ids.

    A write has reached its owners when it returns, so all ranks see it after a barrier.

    Args:
        shape: The shape of the whole table.
        dtype: One of MXNet's integer and float types.
        name: If a tensor of this name exists, the call attaches to it, which a rank may do alone. A
            named tensor lasts until `delete`.
        init_func: `init_func(shape, dtype)` gives this rank's rows. The default is zeros.
        part_policy: A `PartitionPolicy`, or the rank of each row. The default is equal ranges.
    """

    def __init__(
        self,
        shape: int | Sequence[int],
        dtype: Any,
        name: str | None = None,
        init_func: InitFunction | None = None,
        part_policy: PartitionPolicy | Ids | None = None,
    ) -> None:
        self.name, self._label = name, "DistTensor" if name is None else f"DistTensor {name!r}"
        shape = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
        if not shape or min(shape) < 0 or np.dtype(dtype).name not in DTYPES:
            raise ValueError(
                f"{self._label}: needs one or more lengths from 0, and one of the types "
                f"{', '.join(DTYPES)}, got {shape} and {np.dtype(dtype)}"
            )
        dtype = np.dtype(np.dtype(dtype).name)
        if not (part_policy is None or isinstance(part_policy, PartitionPolicy)):
            part_policy = PartitionPolicy(part_policy)
        if part_policy and part_policy.num_rows != shape[0]:
            raise ValueError(
                f"{self._label}: part_policy must cover {shape[0]} rows, got {part_policy.num_rows}"
            )
        if name is None or name not in _by_name:
            policy = part_policy or RangePolicy(shape[0])
            self._layout = self._create(shape, dtype, init_func, policy)
            return
        self._layout = old = _by_name[name]
        has, wanted = (
            f"{x} of shape {y} in {(z or old.policy).description}"
            for x, y, z in ((old.dtype, old.shape, None), (dtype, shape, part_policy))
        )
        if has != wanted:
            raise ValueError(f"{self._label} exists as {has}, so it cannot be {wanted}")

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the whole tensor, over all ranks."""
        return self._layout.shape

    @property
    def dtype(self) -> Any:
        """A NumPy scalar type, as for an NDArray."""
        return self._layout.dtype.type

    @property
    def part_policy(self) -> PartitionPolicy:
        """Which rank holds each row."""
        return self._layout.policy

    @property
    def local_shard(self) -> NumpyArray:
        """This rank's rows themselves, whose ids are `part_policy.owned_ids()`. Nothing guards it
        against the other ranks' requests, so use it between barriers.
        """
        self._check_alive()
        return shards[self._layout.number].rows

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<{self._label} {self._layout.dtype} {self.shape}>"

    def __reduce__(self) -> Any:
        raise TypeError(f"{self._label} cannot be pickled or copied: see save_checkpoint")

    def __getitem__(self, index: Any) -> mx.nd.NDArray:
        ids, shape = self._resolve(index)
        if math.prod(shape) > MAX_LENGTH:
            raise ValueError(
                f"{self._label}: a read must have at most {MAX_LENGTH} elements, got shape {shape}"
            )
        return filled(shape or (1,), partial(self._pull, ids), dtype=self.dtype)

    def __setitem__(self, index: Any, values: Any) -> None:
        ids, shape = self._resolve(index)
        given = to_numpy(values)
        try:
            rows = np.broadcast_to(given, shape or (1,))
        except ValueError:
            raise ValueError(
                f"{self._label}: values must broadcast to shape {shape}, got {given.shape}"
            ) from None
        rows = np.array(cast_exactly(rows, self.dtype, f"{self._label}: values"), order="C")
        self._exchange(Request(Action.PUSH, self._layout.number), ids, rows)

    def read_block(self, block: slice) -> NumpyArray:
        return self._read(self._resolve(block)[0])

    def write_block(self, block: slice, rows: NumpyArray) -> None:
        self._exchange(Request(Action.WRITE, self._layout.number), self._resolve(block)[0], rows)

    def delete(self) -> None:
        """Frees the rows and the name. All ranks call it together."""
        with world().collective(f"the deletion of {self._label}"):
            shards.pop(self._layout.number, None)
            if _by_name.get(self.name or "") is self._layout:
                del _by_name[self.name or ""]

    def _create(
        self,
        shape: tuple[int, ...],
        dtype: Any,
        init_func: InitFunction | None,
        policy: PartitionPolicy,
    ) -> _Layout:
        ranks = world()
        step = f"the creation of {dtype} {shape} in {policy.description} as {self._label}"
        with ranks.collective(step):
            for number in set.intersection(*map(set, ranks.allgather(list(_dropped)))):
                shards.pop(number, None)
                _dropped.remove(number)
            layout = _Layout(next(_numbers), shape, dtype, policy)
            weakref.finalize(layout, _dropped.add, layout.number)
            shard_shape = (policy.shard_size(ranks.rank), *shape[1:])
            rows = initial_rows(shard_shape, dtype, init_func, self._label)
            shards[layout.number] = Shard(self._label, layout.number, rows)
            if isinstance(ranks, MpiWorld):
                start_serving(ranks)
        if self.name is not None:
            _by_name[self.name] = layout
        return layout

    def _read(self, ids: NumpyArray) -> NumpyArray:
        """The rows of checked ids as they are stored."""
        rows = np.empty((len(ids), *self.shape[1:]), self.dtype)
        self._exchange(Request(Action.READ, self._layout.number), ids, rows)
        return rows

    def _check_alive(self) -> None:
        if self._layout.number not in shards:
            raise ValueError(f"{self._label} has been deleted")

    def _resolve(self, index: Any) -> tuple[NumpyArray, tuple[int, ...]]:
        """The ids, and the shape of their rows."""
        if isinstance(index, tuple):
            raise IndexError(
                f"{self._label} takes an index for rows only, got {len(index)} indices"
            )
        if isinstance(index, slice):
            rows = range(len(self))[index]
            if len(rows) > MAX_LENGTH:
                raise ValueError(
                    f"{self._label}: a slice must have at most {MAX_LENGTH} rows, got {len(rows)}"
                )
            index = np.arange(rows.start, rows.stop, rows.step)
        given = to_numpy(index)
        warn_if_mask(given, f"{self._label}: an index", [len(self)])
        ids = as_ids(given.ravel(), f"{self._label}: an index", len(self))
        return ids, given.shape + self.shape[1:]

    def __iter__(self) -> Any:
        raise TypeError(f"{self._label} cannot be iterated: read it by slices")

    def _pull(self, ids: NumpyArray, out: NumpyArray) -> None:
        self._exchange(Request(Action.PULL, self._layout.number), ids, out)

    def _exchange(self, request: Request, ids: NumpyArray, values: NumpyArray) -> None:
        """Sends `request` to the owners of `ids`. `values` is contiguous, and a read fills it."""
        check_may_ask()
        self._check_alive()
        values = values.reshape(len(ids), *self.shape[1:])
        for block in row_blocks(len(ids), max(values[:1].nbytes, 8), MAX_MESSAGE_BYTES):
            self._exchange_once(request, ids[block], values[block])

    def _exchange_once(self, request: Request, ids: NumpyArray, values: NumpyArray) -> None:
        reads, has_handler = request.action.reads, shards[request.shard].pull_handler is not None
        if reads and not (has_handler and request.action == Action.PULL):
            return pull(request.shard, *self.part_policy.locate(ids), values)
        shares = self.part_policy.split(ids)
        messages = {
            rank: Message(request.settings, [local_ids] if reads else [local_ids, values[places]])
            for rank, local_ids, places in shares
        }
        replies = perform_on(messages)
        for rank, _, places in shares if reads else ():
            values[places] = replies[rank][0]


def register_pull_handler(name: str, fn: PullHandler | None) -> None:
    """Has `fn(shard, local_ids)` give the rows for every read of a tensor.

    All ranks call this together. `fn` runs on the owner, in any thread, on its NumPy shard. None
    restores the default.
    """
    _register(name, "pull_handler", fn)


def register_push_handler(name: str, fn: PushHandler | None) -> None:
    """Has `fn(shard, local_ids, values)` carry out every write to a tensor, as for pull handlers.

    A shard runs one handler at a time. `local_ids` may have repeats, which `np.add.at` handles.
    """
    _register(name, "push_handler", fn)


def _register(name: str, kind: str, function: object) -> None:
    with world().collective(f"register_{kind} for {name!r}"):
        if name not in _by_name:
            raise ValueError(f"register_{kind}: no DistTensor is named {name!r}")
        if not (function is None or callable(function)):
            raise TypeError(f"register_{kind}: fn must be callable, got {type(function).__name__}")
        setattr(shards[_by_name[name].number], kind, function)
