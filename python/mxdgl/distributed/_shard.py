"""A rank's own rows, and the requests that any rank may make of them."""

import math
import operator
import weakref
from collections.abc import Callable
from ctypes import c_int64
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._mxnet.plugin import LIBRARY as _LIBRARY
from mxdgl._storage import OptimizerKind, UpdateRule, cast_exactly, update_rows
from mxdgl.distributed._service import Arrays, remote, this_thread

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

    @property
    def settings(self) -> list[Any]:
        """The request as JSON can hold it."""
        return [self.action, self.shard, self.states, self.rule and [*map(float, self.rule)]]


class Shard:
    """The plugin reads its rows too, so their lock is the plugin's."""

    def __init__(self, name: str, number: int, rows: NumpyArray) -> None:
        self.name, self.rows, self.number = name, rows, c_int64(number)
        self.pull_handler: PullHandler | None = None
        self.push_handler: PushHandler | None = None
        self.graph_part: Any = None
        """For an edge directory's shard, the graph's `Part`, which lives as long as the shard."""
        row_bytes = rows.itemsize * math.prod(rows.shape[1:])
        _LIBRARY.mxdgl_open_shard(self.number, rows.ctypes, c_int64(len(rows)), c_int64(row_bytes))
        weakref.finalize(self, _close, self.number, rows).atexit = False


def _close(number: c_int64, rows: NumpyArray) -> None:
    """Being an argument keeps `rows` alive until the plugin has let go of them."""
    _LIBRARY.mxdgl_close_shard(number)


shards: dict[int, Shard] = {}
_lock, _unlock = _LIBRARY.mxdgl_lock_shard, _LIBRARY.mxdgl_unlock_shard


def perform(request: Request, local_ids: NumpyArray, values: NumpyArray) -> None:
    """`values` has a row for each id, which the caller has checked. A read fills it."""
    shard = shards[request.shard]
    # A context manager written in Python could be interrupted with the lock held.
    try:
        _lock(shard.number)
        this_thread.is_serving = True
        _perform(request, shard, local_ids, values)
    finally:
        this_thread.is_serving = False
        _unlock(shard.number)


@remote
def perform_on(settings: Any, arrays: Arrays) -> Arrays:
    """`perform` for a request's `settings`, the local ids and any values. A pull returns rows."""
    action, number, states, fields = settings
    if fields:
        kind, rate, epsilon, beta1, beta2, penalty, power = fields
        fields = UpdateRule(OptimizerKind(kind), rate, epsilon, beta1, beta2, penalty, int(power))
    (local_ids, *given), rows = arrays, shards[number].rows
    values = given[0] if given else np.empty((len(local_ids), *rows.shape[1:]), rows.dtype)
    perform(Request(Action(action), number, states, fields), local_ids, values)
    return [] if given else [values]


def _perform(request: Request, shard: Shard, local_ids: NumpyArray, values: NumpyArray) -> None:
    if request.action == Action.PULL:
        rows = np.asarray((shard.pull_handler or operator.getitem)(shard.rows, local_ids))
        if rows.shape != values.shape:
            raise ValueError(
                f"{shard.name}: the pull handler must give shape {values.shape}, got {rows.shape}"
            )
        values[...] = cast_exactly(rows, values.dtype, f"{shard.name}: the pull handler's rows")
    elif request.action == Action.PUSH and shard.push_handler:
        shard.push_handler(shard.rows, local_ids, values)
    elif request.rule:
        update_rows(request.rule, shard.rows, shards[request.states].rows, local_ids, [values])
    else:
        shard.rows[local_ids] = values
