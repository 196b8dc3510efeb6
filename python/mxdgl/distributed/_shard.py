"""A rank's own rows, and the requests that any rank may make of them."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import UpdateRule, cast_exactly, read_rows, update_rows

PullHandler = Callable[[NumpyArray, NumpyArray], Any]
PushHandler = Callable[[NumpyArray, NumpyArray, NumpyArray], object]


class Action(IntEnum):
    PULL = 0
    PUSH = 1
    READ = 2  # READ and WRITE bypass the handlers.
    WRITE = 3
    UPDATE = 4

    @property
    def reads(self) -> bool:
        return self in (Action.PULL, Action.READ)


@dataclass(frozen=True)
class Request:
    action: Action
    shard: int
    """The number of the tensor's shard, which is the same on all ranks."""
    states: int = -1
    """For an update, the shard of the optimiser's state."""
    rule: UpdateRule | None = None


@dataclass
class Shard:
    name: str
    rows: NumpyArray
    pull_handler: PullHandler | None = None
    push_handler: PushHandler | None = None
    lock: threading.RLock = field(default_factory=threading.RLock)


shards: dict[int, Shard] = {}
_thread = threading.local()


def check_outside_handlers() -> None:
    if getattr(_thread, "is_serving", False):
        raise RuntimeError(
            "a handler must not use a DistTensor: two ranks could wait for each other"
        )


def perform(request: Request, local_ids: NumpyArray, values: NumpyArray) -> None:
    """`values` has a row for each id, which the caller has checked. A read fills it."""
    shard = shards[request.shard]
    with shard.lock:
        _thread.is_serving = True
        try:
            _perform(request, shard, local_ids, values)
        finally:
            _thread.is_serving = False


def _perform(request: Request, shard: Shard, local_ids: NumpyArray, values: NumpyArray) -> None:
    if request.action == Action.PULL and shard.pull_handler:
        rows = np.asarray(shard.pull_handler(shard.rows, local_ids))
        if rows.shape != values.shape:
            raise ValueError(
                f"{shard.name}: the pull handler must give shape {values.shape}, got {rows.shape}"
            )
        values[...] = cast_exactly(rows, values.dtype, f"{shard.name}: the pull handler's rows")
    elif request.action.reads:
        read_rows(shard.rows, local_ids, values)
    elif request.action == Action.PUSH and shard.push_handler:
        shard.push_handler(shard.rows, local_ids, values)
    elif request.rule:
        update_rows(request.rule, shard.rows, shards[request.states].rows, local_ids, [values])
    else:
        shard.rows[local_ids] = values
