"""Requests to other ranks' shards, and the thread that answers theirs.

A request is a header of float64s, the local ids, and any values. The reply is the text of an error,
which is empty on success, after any rows. Rows go in pieces, so that one is gathered while another
is sent. All messages but the header carry the request's own tag, so several threads may ask at
once. MPI's one-sided windows would stall until the owner next called MPI, and cannot run a handler.
"""

import collections
import functools
import itertools
import threading
from typing import Any

import numpy as np
from mxdgl._comm import MpiWorld, deserialize_error, serialize_error, wait_until
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import OptimizerKind, UpdateRule, row_blocks
from mxdgl.distributed._shard import Action, Request, perform, shards

_HEADER_TAG, _NUM_TAGS = 0, 32767  # The MPI standard guarantees this many tags.
_HEADER_LENGTH = 5 + len(UpdateRule._fields)
_ERROR_BYTES = 4096
_PIECE_BYTES, _PIECES_IN_FLIGHT = 1 << 20, 4

_numbers = itertools.count()


def _bytes_of(array: NumpyArray) -> NumpyArray:
    """Arrays travel as bytes, since MPI has no float16 and both ends know the type."""
    return array.reshape(-1).view(np.uint8)


def _pieces(count: int, rows: NumpyArray) -> list[slice]:
    return row_blocks(count, rows[:1].nbytes, _PIECE_BYTES)


class Pending:
    """A request on its way. `values` must be contiguous, and stay as it is until `finish`."""

    def __init__(
        self,
        world: MpiWorld,
        owner: int,
        request: Request,
        local_ids: NumpyArray,
        values: NumpyArray,
    ) -> None:
        tag = next(_numbers) % _NUM_TAGS + 1
        header = np.zeros(_HEADER_LENGTH)
        fields: list[float] = [request.action, request.shard, request.states, len(local_ids), tag]
        fields += request.rule or ()
        header[: len(fields)] = fields
        self._error, self._arrays = np.zeros(_ERROR_BYTES, np.uint8), (header, local_ids, values)
        send, receive = world.requests.Isend, world.replies.Irecv
        self._world = world
        self._messages = [send(header, owner, _HEADER_TAG), send(local_ids, owner, tag)]
        if request.action.reads:
            self._messages += [
                receive(_bytes_of(values[x]), owner, tag) for x in _pieces(len(values), values)
            ]
        else:
            self._messages.append(send(_bytes_of(values), owner, tag))
        self._messages.append(receive(self._error, owner, tag))

    def finish(self) -> Exception | None:
        """Waits for the reply, and returns the owner's exception."""
        moving_bytes = sum(x.nbytes for x in self._arrays)
        for message in self._messages:
            wait_until(message.Test, moving_bytes)
        if not self._error[0]:
            return None
        return deserialize_error(self._error.tobytes().rstrip(b"\0").decode(errors="replace"))


class _Server:
    def __init__(self, world: MpiWorld) -> None:
        self._world, self._is_stopping = world, False
        self._thread = threading.Thread(target=self._serve, name="mxdgl-service", daemon=True)
        self._thread.start()
        world.at_exit.append(self._stop)

    def _stop(self) -> None:
        self._is_stopping = True
        self._thread.join()

    def _serve(self) -> None:
        mpi, header = self._world.mpi, np.empty(_HEADER_LENGTH)
        status, last_bytes = mpi.Status(), 0
        arrival = self._world.requests.Recv_init(header, mpi.ANY_SOURCE, _HEADER_TAG)
        while True:
            arrival.Start()
            wait_until(lambda: self._is_stopping or arrival.Test(status), last_bytes // 16)
            if self._is_stopping:
                break
            last_bytes = self._answer(status.source, *header.tolist())
        arrival.Cancel()
        arrival.Wait()
        arrival.Free()

    def _answer(self, client: int, *header: Any) -> int:
        action, shard, states, count, tag, kind = map(int, header[:6])
        rule = None
        if action == Action.UPDATE:
            rate, epsilon, beta1, beta2, penalty, power = header[6:]
            rule = UpdateRule(OptimizerKind(kind), rate, epsilon, beta1, beta2, penalty, int(power))
        request, rows = Request(Action(action), shard, states, rule), shards[shard].rows
        local_ids = self._receive(np.empty(count, np.int64), client, tag)
        if request.action.reads:
            error = self._send_rows(request, local_ids, client, tag)
        else:
            values = self._receive(np.empty((count, *rows.shape[1:]), rows.dtype), client, tag)
            error = self._try(request, local_ids, values)
        wait_until(self._world.replies.Isend(np.frombuffer(error, np.uint8), client, tag).Test)
        return count * rows[:1].nbytes

    def _receive(self, array: NumpyArray, client: int, tag: int) -> NumpyArray:
        wait_until(self._world.requests.Irecv(_bytes_of(array), client, tag).Test, array.nbytes)
        return array

    def _try(self, request: Request, local_ids: NumpyArray, values: NumpyArray) -> bytes:
        try:
            perform(request, local_ids, values)
        except BaseException as error:  # Even a handler's sys.exit must not end this thread.
            return serialize_error(error, self._world.rank).encode(errors="replace")[:_ERROR_BYTES]
        return b""

    def _send_rows(self, request: Request, local_ids: NumpyArray, client: int, tag: int) -> bytes:
        shard, error = shards[request.shard], b""
        pieces = _pieces(len(local_ids), shard.rows)
        # A handler must see the whole request. Without one, a few cached buffers are reused.
        is_whole = request.action == Action.PULL and shard.pull_handler is not None
        room = len(local_ids) if is_whole else pieces[0].stop * min(len(pieces), _PIECES_IN_FLIGHT)
        buffer = np.empty((room, *shard.rows.shape[1:]), shard.rows.dtype)
        if is_whole:
            error = self._try(request, local_ids, buffer)
        sends: collections.deque[Any] = collections.deque()
        for piece in pieces:
            if len(sends) == _PIECES_IN_FLIGHT:
                wait_until(sends.popleft().Test, _PIECE_BYTES)
            values = buffer[piece.start % room :][: piece.stop - piece.start]
            if not (is_whole or error):
                error = self._try(request, local_ids[piece], values)
            sends.append(
                self._world.replies.Isend(_bytes_of(values[: 0 if error else None]), client, tag)
            )
        self._world.wait(*sends, moving_bytes=buffer.nbytes)
        return error


@functools.cache
def start_serving(world: MpiWorld) -> None:
    _Server(world)
