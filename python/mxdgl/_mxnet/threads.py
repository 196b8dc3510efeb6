"""Background threads that may call MXNet.

MXNet never frees the 5 MB that it keeps for each thread that has called it, so threads are reused.
A fork must not happen while one is inside MXNet, so each holds a `fork_lock` unless it is waiting.
"""

import os
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from mxdgl._mxnet.forks import fork_lock


class PooledThread(threading.Thread):
    """Calls the functions that are put in `tasks`. Each must call `release` as it finishes."""

    def __init__(self) -> None:
        super().__init__(name="mxdgl-prefetch", daemon=True)
        self.tasks = SimpleQueue[Callable[[], object]]()
        self._fork_lock = fork_lock()
        self.start()

    def run(self) -> None:
        self._fork_lock.acquire()  # Even freeing an array calls MXNet.
        while True:
            self.wait_for(self.tasks.get)()

    def wait_for(self, function: Callable[[], Any]) -> Any:
        """Calls a blocking function that does not use MXNet, and allows forks meanwhile."""
        self._fork_lock.release()
        try:
            return function()
        finally:
            self._fork_lock.acquire()

    def release(self) -> None:
        _idle_threads.append(self)


def take_thread() -> PooledThread:
    try:
        return _idle_threads.pop()
    except IndexError:
        return PooledThread()


_idle_threads: list[PooledThread] = []
os.register_at_fork(after_in_child=_idle_threads.clear)
