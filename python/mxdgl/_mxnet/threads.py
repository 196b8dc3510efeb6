"""Background threads that may call MXNet.

MXNet never frees the 5 MB that it keeps for each thread that has called it, so threads are reused.
They share a `fork_lock`, which each holds unless it is waiting. So no fork happens while one is
inside MXNet, and a user's sampler never runs on two of them at once.
"""

import os
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from mxdgl._mxnet.forks import fork_lock

_at_work = fork_lock()


class PooledThread(threading.Thread):
    """Calls the functions that are put in `tasks`. Each must call `release` as it finishes."""

    def __init__(self) -> None:
        super().__init__(name="mxdgl-prefetch", daemon=True)
        self.tasks = SimpleQueue[Callable[[], object]]()
        self.start()

    def run(self) -> None:
        _at_work.acquire()  # Even freeing an array calls MXNet.
        while True:
            self.wait_for(self.tasks.get)()

    def wait_for(self, function: Callable[[], Any]) -> Any:
        """Calls a blocking function that does not use MXNet, and lets others work meanwhile."""
        _at_work.release()
        try:
            return function()
        finally:
            _at_work.acquire()

    def release(self) -> None:
        _idle_threads.append(self)


def take_thread() -> PooledThread:
    try:
        return _idle_threads.pop()
    except IndexError:
        return PooledThread()


_idle_threads: list[PooledThread] = []
os.register_at_fork(after_in_child=_idle_threads.clear)
