"""Makes a sequence of results ahead of their use, in a thread and perhaps in forked workers.

Three rules prevent hangs:

- The caller may be interrupted, or collected on any thread, so it takes no lock. It uses only
  SimpleQueues, which are safe against both.
- The thread, which Python never interrupts, does all the cleaning up.
- Whatever waits for a worker also checks that it is alive and that its result is still wanted.
"""

import atexit
import contextlib
import os
import signal
import threading
import time
import weakref
from collections.abc import Callable, Generator, Iterator
from functools import partial
from queue import SimpleQueue
from typing import Any

from mxdgl._mxnet.forks import raise_pending_errors
from mxdgl._mxnet.numpy_mode import capture_modes
from mxdgl._mxnet.threads import PooledThread, take_thread
from mxdgl.sampling._workers import Worker, stop, unpack

_SECONDS_TO_FINISH_AT_EXIT = 10


class _Token:
    """Only the caller's iterator holds a token, so the token's collection means that it is gone."""


class _Epoch:
    """The state that the caller and the background thread share during one pass."""

    def __init__(self, token: _Token) -> None:
        self.requests = SimpleQueue[Any]()
        """Functions for the thread to call. Any other item wakes it when the epoch is over."""
        self.replies = SimpleQueue[tuple[Any, BaseException | None]]()
        self.workers: list[Worker] = []
        self.is_cleaned_up = False
        self._token: weakref.ref[_Token] | None = weakref.ref(token, self.requests.put)

    def is_wanted(self) -> bool:
        token = self._token
        return token is not None and token() is not None

    def end(self) -> None:
        self._token = None
        self.requests.put(None)


def _serve(thread: PooledThread, epoch: _Epoch) -> None:
    while (request := thread.wait_for(epoch.requests.get)) and epoch.is_wanted():
        try:
            epoch.replies.put((request(), None))
        except BaseException as error:
            epoch.replies.put((None, error))
        del request  # A request may refer to the iterator, and must not keep it alive.
    thread.wait_for(partial(stop, epoch.workers))
    _epochs.discard(epoch)
    thread.release()
    epoch.is_cleaned_up = True
    epoch.replies.put((None, RuntimeError("DataLoader: the program is ending")))


_epochs: set[_Epoch] = set()


def prefetch(
    count: int,
    make: Callable[[int], Any],
    finish: Callable[[int, Any], Any],
    num_workers: int,
    depth: int,
) -> Generator[Any, None, None]:
    """Yields `finish(i, make(i))` in order, `depth` ahead. Only `make` runs in the workers."""
    # A loader inside another loader's sampler already runs in the background.
    if isinstance(threading.current_thread(), PooledThread):
        yield from (finish(i, make(i)) for i in range(count))
        return

    def complete(i: int) -> Any:
        with callers_modes():
            if not num_workers:
                return finish(i, make(i))
            receive = partial(epoch.workers[i % num_workers].receive, epoch.is_wanted)
            return finish(i, unpack(thread.wait_for(receive)))

    token, owner, callers_modes = _Token(), os.getpid(), capture_modes()
    epoch = _Epoch(token)
    try:
        if num_workers:
            raise_pending_errors()
        with _deferred_interrupts():
            thread = take_thread()
            _epochs.add(epoch)
            thread.tasks.put(partial(_serve, thread, epoch))
            for first in range(min(num_workers, count)):
                epoch.workers.append(Worker(make, range(first, count, num_workers)))
        for i in range(count + depth):
            if os.getpid() != owner:
                raise RuntimeError("a loader's iterator cannot cross a fork; make a new one")
            if i < count:
                epoch.requests.put(partial(complete, i))
            if i >= depth:
                yield _result(*_next_reply(epoch))
    except (Exception, KeyboardInterrupt):
        epoch.end()  # The traceback keeps this frame, and so the token, alive.
        raise
    epoch.end()
    if os.getpid() == owner:
        _next_reply(epoch)  # Waits until the workers have stopped and the thread is free.


def _next_reply(epoch: _Epoch) -> tuple[Any, BaseException | None]:
    # A sampler may read an iterator that began elsewhere, whose thread then needs the lock.
    thread, get = threading.current_thread(), epoch.replies.get
    return thread.wait_for(get) if isinstance(thread, PooledThread) else get()


def _result(result: Any, error: BaseException | None) -> Any:
    if error is not None:
        raise error
    return result


@contextlib.contextmanager
def _deferred_interrupts() -> Iterator[None]:
    """Delays Ctrl-C, which Python would swallow during a fork's hooks, and pass to the child."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    arrived = []
    try:
        signal.signal(signal.SIGINT, lambda *arguments: arrived.append(arguments))
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        for arguments in arrived[:1]:
            handler(*arguments)


@atexit.register
def _end_all() -> None:
    """Stops all epochs at exit: a thread inside MXNet during its shutdown would crash."""
    epochs, deadline = list(_epochs), time.monotonic() + _SECONDS_TO_FINISH_AT_EXIT
    for epoch in epochs:
        epoch.end()
    while not all(epoch.is_cleaned_up for epoch in epochs) and time.monotonic() < deadline:
        time.sleep(0.005)


os.register_at_fork(after_in_child=_epochs.clear)
