"""A forked process that makes some of an epoch's batches.

It shares no lock or queue with anything: it only writes to a socket of its own. So it can be
killed at any moment, which is also how it is stopped.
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

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self._socket.close()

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
                self.stop()
                raise BrokenProcessPool(
                    f"DataLoader: worker {self._process.pid} ended with status "
                    f"{self._process.exitcode}. A status of -9 often means that memory ran out"
                )
            rest = rest[count:]
        return message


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
        channel.sendall(len(message).to_bytes(_LENGTH_BYTES, "big"))
        channel.sendall(message)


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
