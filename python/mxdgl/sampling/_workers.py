"""A forked process that makes some of an epoch's batches.

It only writes to a socket of its own, so its death at any moment cannot block the loader. The
user's sampler may hold locks, though, so a worker is killed only if it does not end by itself.
"""

import contextlib
import multiprocessing
import os
import pickle
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures.process import BrokenProcessPool
from typing import Any

_LENGTH_BYTES = 8
_POLL_SECONDS = 0.1
_SECONDS_TO_END = 4


class Worker:
    def __init__(self, make: Callable[[int], Any], numbers: Iterable[int]) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(_POLL_SECONDS)
        self._process = multiprocessing.get_context("fork").Process(
            target=_work, args=(theirs, make, numbers, os.getpid()), daemon=True
        )
        with theirs:
            self._process.start()

    def receive(self, is_wanted: Callable[[], bool]) -> bytearray:
        """The next message, for `unpack`. Raises if the worker dies or `is_wanted()` is false."""
        return self._read(int.from_bytes(self._read(_LENGTH_BYTES, is_wanted), "big"), is_wanted)

    def hang_up(self) -> None:
        """Makes the worker end at its next send, even if others have inherited this socket."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def join(self, deadline: float) -> None:
        while self._process.exitcode is None and time.monotonic() < deadline:
            self._process.join(_POLL_SECONDS)  # This alone would wait for the worker's children.
        self._process.kill()
        self._process.join()

    def _read(self, length: int, is_wanted: Callable[[], bool]) -> bytearray:
        message = bytearray(length)
        rest = memoryview(message)
        while rest:
            # Another process may have inherited the socket, which then outlives the worker.
            may_send = self._process.exitcode is None and is_wanted()
            try:
                count = self._socket.recv_into(rest)
            except TimeoutError:
                if may_send:
                    continue
                count = 0
            if not count:
                if is_wanted():
                    stop([self])
                raise BrokenProcessPool(
                    f"DataLoader: worker {self._process.pid} ended with status "
                    f"{self._process.exitcode}. A status of -9 often means that memory ran out"
                )
            rest = rest[count:]
        return message


def stop(workers: list[Worker]) -> None:
    for worker in workers:
        worker.hang_up()
    deadline = time.monotonic() + _SECONDS_TO_END
    for worker in workers:
        worker.join(deadline)


def unpack(message: bytearray) -> Any:
    """The worker's batch, or its exception."""
    batch, error, trace = pickle.loads(message)
    if error is not None:
        raise error from RuntimeError(f"in a worker:\n{trace}")
    return batch


def _work(
    channel: socket.socket, make: Callable[[int], Any], numbers: Iterable[int], parent: int
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    multiprocessing.current_process().daemon = False  # A sampler may start processes too.
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    channel.settimeout(None)
    for number in numbers:
        message = _pack(make, number)
        for stream in sys.stdout, sys.stderr:
            with contextlib.suppress(AttributeError, OSError, ValueError):
                stream.flush()  # A killed process would lose what the sampler printed.
        try:
            channel.sendall(len(message).to_bytes(_LENGTH_BYTES, "big"))
            channel.sendall(message)
        except ConnectionError:
            return


def _pack(make: Callable[[int], Any], number: int) -> bytes:
    try:
        return pickle.dumps((make(number), None, ""), pickle.HIGHEST_PROTOCOL)
    except BaseException as error:
        trace = traceback.format_exc()
        with contextlib.suppress(Exception):  # Not every exception survives pickling.
            pickle.loads(message := pickle.dumps((None, error, trace)))
            return message
        return pickle.dumps((None, RuntimeError(f"{type(error).__name__}: {error}"), trace))


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_POLL_SECONDS)
    os._exit(1)
