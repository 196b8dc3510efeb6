"""Requests to other ranks, and the thread that answers theirs.

The plugin answers plain reads of rows by itself: see src/kernel/ranks/pull.h. Any other request is
a call of a function that all ranks have registered, with a little JSON and some arrays each way.
"""

import ctypes
import functools
import itertools
import json
import threading
from collections.abc import Callable, Mapping, Sequence
from ctypes import byref, c_int64, c_void_p
from typing import Any, NamedTuple

import numpy as np
from mxdgl._comm import MpiWorld, deserialize_error, in_messages, serialize_error, wait_until, world
from mxdgl._mxnet import plugin
from mxdgl._mxnet.arrays import NumpyArray

_HEADER_TAG, _FIRST_TAG, _LAST_TAG = 0, 2, 32767  # The MPI standard guarantees no more.
_ALIGNMENT = 8

Arrays = Sequence[NumpyArray]
Function = Callable[[Any, Arrays], Arrays]


class Message(NamedTuple):
    settings: Any
    """What JSON can hold."""
    arrays: Arrays


traffic = {"calls": 0, "bytes": 0}
"""What this rank has asked of the others: its calls, and the bytes of those and of its pulls."""

_functions: dict[str, Function] = {}
_tags = itertools.cycle(range(_FIRST_TAG, _LAST_TAG))
_pull = plugin.LIBRARY.mxdgl_pull
_pull.argtypes = c_void_p, c_int64, ctypes.c_int, c_void_p, c_void_p, c_int64, c_void_p


def pull(shard: int, owners: NumpyArray, local_ids: NumpyArray, out: NumpyArray) -> None:
    """Fills `out`, which is contiguous, with the rows `local_ids` of the ranks `owners`."""
    owners, local_ids = (
        np.ascontiguousarray(owners, np.int32),
        np.ascontiguousarray(local_ids, np.int64),
    )
    ranks, arrays = world(), (owners.ctypes.data, local_ids.ctypes.data, len(out), out.ctypes.data)
    plugin.check(_pull(byref(ranks.native), shard, next(_tags), *arrays))
    traffic["bytes"] += np.count_nonzero(owners != ranks.rank) * (8 + out[:1].nbytes)


def remote(function: Function) -> Callable[[Mapping[int, Message]], dict[int, Arrays]]:
    """Makes `function(settings, arrays)` into one that is given a message for each of some ranks.

    It runs there, in any thread, and the caller gets each rank's arrays or the first exception.
    """
    _functions[function.__name__] = function
    return functools.partial(_call, function.__name__)


def _call(name: str, messages: Mapping[int, Message]) -> dict[int, Arrays]:
    (ranks := world()).check_process()
    others = {rank: message for rank, message in messages.items() if rank != ranks.rank}
    if not (others and isinstance(ranks, MpiWorld)):
        return {rank: _functions[name](*message) for rank, message in messages.items()}
    exchange = _Exchange(
        ranks, {rank: _pack([name, x], arrays) for rank, (x, arrays) in others.items()}
    )
    try:  # This rank's own share is done while the others are at work.
        results = {rank: _functions[name](*messages[rank]) for rank in messages.keys() - others}
    finally:
        replies = exchange.finish()
    for rank, reply in replies.items():
        error, results[rank] = _unpack(reply)
        if error:
            raise deserialize_error(error)
    return results


class _Exchange:
    """Requests on their way. Each reply is its length, and then its bytes."""

    def __init__(self, ranks: MpiWorld, requests: Mapping[int, NumpyArray]) -> None:
        self._ranks, self._tag, self._bytes = ranks, next(_tags), sum(map(len, requests.values()))
        self._lengths = {rank: np.empty(1, np.int64) for rank in requests}
        self._replies: dict[int, NumpyArray] = {}
        self._transfers, self._waiting = [], {}
        for rank, request in requests.items():
            header = np.array([ranks.rank, self._tag, -1, len(request), 1]).view(np.uint8)
            self._transfers.append(ranks.requests.Isend(header, rank, _HEADER_TAG))
            self._transfers += [
                ranks.requests.Isend(x, rank, self._tag) for x in in_messages(request)
            ]
            self._waiting[rank] = ranks.replies.Irecv(self._lengths[rank], rank, self._tag)

    def finish(self) -> dict[int, NumpyArray]:
        wait_until(self._receive_what_is_ready, self._bytes)
        self._bytes += sum(map(len, self._replies.values()))
        self._ranks.wait(*self._transfers, moving_bytes=self._bytes)
        traffic["calls"] += len(self._replies)
        traffic["bytes"] += self._bytes
        return self._replies

    def _receive_what_is_ready(self) -> bool:
        """An owner waits until its reply is taken, so waiting for them in turn could deadlock."""
        for rank in [rank for rank, length in self._waiting.items() if length.Test()]:
            del self._waiting[rank]
            reply = self._replies[rank] = np.empty(self._lengths[rank][0], np.uint8)
            receive = self._ranks.replies.Irecv
            self._transfers += [receive(part, rank, self._tag) for part in in_messages(reply)]
        return not self._waiting


def _pack(settings: Any, arrays: Arrays) -> NumpyArray:
    """The length of the JSON, the JSON, and the arrays, each at an aligned offset."""
    text = json.dumps([settings, [(x.dtype.str, x.shape) for x in arrays]]).encode()
    parts = [np.array([len(text)]), np.frombuffer(text, np.uint8), *arrays]
    padding = np.zeros(_ALIGNMENT, np.uint8)
    flat = (np.ascontiguousarray(part).reshape(-1).view(np.uint8) for part in parts)
    return np.concatenate([y for x in flat for y in (x, padding[: -len(x) % _ALIGNMENT])])


def _unpack(packed: NumpyArray) -> Message:
    end = _ALIGNMENT + int(packed[:_ALIGNMENT].view(np.int64)[0])
    (settings, layouts), arrays = json.loads(packed[_ALIGNMENT:end].tobytes()), []
    for dtype, shape in layouts:
        start = end + -end % _ALIGNMENT
        end = start + np.dtype(dtype).itemsize * int(np.prod(shape))
        arrays.append(packed[start:end].view(dtype).reshape(shape))
    return Message(settings, arrays)


def _serve(ranks: MpiWorld) -> None:
    header, has_request = np.empty(5, np.int64), ctypes.c_bool()
    while True:
        plugin.check(
            plugin.LIBRARY.mxdgl_serve(byref(ranks.native), header.ctypes, byref(has_request))
        )
        if not has_request:
            return
        client, tag, _, length, _ = header.tolist()
        request = np.empty(length, np.uint8)
        parts = [ranks.requests.Irecv(part, client, tag) for part in in_messages(request)]
        ranks.wait(*parts, moving_bytes=length)
        try:
            (name, settings), arrays = _unpack(request)
            reply = _pack(None, _functions[name](settings, arrays))
        except BaseException as error:  # Even a handler's sys.exit must not end this thread.
            reply = _pack(serialize_error(error, ranks.rank), [])
        parts = [np.array([len(reply)]), *in_messages(reply)]
        ranks.wait(*(ranks.replies.Isend(x, client, tag) for x in parts), moving_bytes=len(reply))


@functools.cache
def start_serving(ranks: MpiWorld) -> None:
    thread = threading.Thread(target=_serve, args=[ranks], name="mxdgl-service", daemon=True)
    thread.start()
    ranks.at_exit += [plugin.LIBRARY.mxdgl_stop_serving, thread.join]
