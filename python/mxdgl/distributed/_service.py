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
from itertools import repeat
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
    """The call's arguments other than arrays. They must be JSON-serialisable."""
    arrays: Arrays


traffic = {"calls": 0, "bytes": 0}
"""What this rank has asked of the others: its calls, and the bytes of those and of its pulls."""

this_thread = threading.local()
"""`is_serving` is set while this thread holds a shard's lock."""

_functions: dict[str, Function] = {}
_tags = itertools.cycle(range(_FIRST_TAG, _LAST_TAG))
_pull = plugin.LIBRARY.mxdgl_pull
_pull.argtypes = c_void_p, c_int64, ctypes.c_int, c_void_p, c_void_p, c_int64, c_void_p


def check_may_ask() -> None:
    if getattr(this_thread, "is_serving", False):
        raise RuntimeError(
            "a handler must not use a DistTensor or a DistGraph: "
            "two ranks could wait for each other"
        )
    world().check_process()


def pull(shard: int, owners: NumpyArray, local_ids: NumpyArray, out: NumpyArray) -> None:
    """Fills `out`, which is contiguous, with the rows `local_ids` of the ranks `owners`."""
    owners = np.ascontiguousarray(owners, np.int32)
    local_ids = np.ascontiguousarray(local_ids, np.int64)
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
    check_may_ask()
    ranks = world()
    others = {rank: message for rank, message in messages.items() if rank != ranks.rank}
    if not (others and isinstance(ranks, MpiWorld)):
        return {rank: _functions[name](*message) for rank, message in messages.items()}
    exchange = _Exchange(ranks)
    try:
        for rank, (settings, arrays) in others.items():
            exchange.send(rank, _pack([name, settings], arrays))
        # This rank's own share is done while the others are at work.
        results = {rank: _functions[name](*messages[rank]) for rank in messages.keys() - others}
        exchange.wait()
    except BaseException:
        exchange.wait()  # An owner answers nobody else until its reply is taken.
        raise
    for rank, reply in exchange.replies.items():
        error, results[rank] = _unpack(reply)
        if error:
            raise deserialize_error(error)
    return results


class _Exchange:
    """Requests on their way. Each reply is its length, and then its bytes.

    Messages are posted through `map`, in which Python runs no signal handler. So an interrupt finds
    each either posted and recorded, or neither, and `wait` can be called again.
    """

    def __init__(self, ranks: MpiWorld) -> None:
        self.replies: dict[int, NumpyArray] = {}
        self._ranks, self._tag, self._bytes = ranks, next(_tags), 0
        self._transfers: list[Any] = []
        self._lengths: dict[int, list[Any]] = {}
        """For each reply that has not begun, the buffer of its length and the transfer into it."""

    def send(self, rank: int, request: NumpyArray) -> None:
        ranks, tag, length = self._ranks, self._tag, np.empty(1, np.int64)
        header = np.array([ranks.rank, tag, -1, len(request), 1]).view(np.uint8)
        tags = itertools.chain([_HEADER_TAG], repeat(tag))
        sends = map(ranks.requests.Isend, [header, *in_messages(request)], repeat(rank), tags)
        receive = map(ranks.replies.Irecv, [length], [rank], [tag])
        self._count(request)
        traffic["calls"] += 1
        self._lengths[rank] = [length, *receive]
        self._transfers += sends

    def wait(self) -> None:
        wait_until(self._receive_what_is_ready, self._bytes)
        self._ranks.wait(*self._transfers, moving_bytes=self._bytes)

    def _receive_what_is_ready(self) -> bool:
        """An owner waits until its reply is taken, so waiting for them in turn could deadlock."""
        for rank, (length, transfer) in list(self._lengths.items()):
            if transfer.Test():
                reply = self.replies[rank] = np.empty(length[0], np.uint8)
                parts = in_messages(reply), repeat(rank), repeat(self._tag)
                receives = map(self._ranks.replies.Irecv, *parts)
                self._count(reply)
                del self._lengths[rank]
                self._transfers += receives
        return not self._lengths

    def _count(self, message: NumpyArray) -> None:
        self._bytes += len(message)
        traffic["bytes"] += len(message)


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
