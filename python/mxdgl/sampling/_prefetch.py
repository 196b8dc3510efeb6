"""Makes a sequence of results ahead of their use, in a thread and perhaps in forked workers."""

import collections
import contextlib
import multiprocessing
import multiprocessing.connection
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from typing import Any

# MXNet stops its engine around a fork, and a thread that is inside it then hangs or crashes. So a
# fork waits for the prefetching threads to finish what they are making.
_at_work = threading.RLock()


# MXNet gives each thread that calls an operator 5 MB of generators, and never frees them. So a
# thread goes on to serve the next epoch.
_idle_threads: list[ThreadPoolExecutor] = []


def _start_afresh() -> None:
    global _at_work
    _at_work = threading.RLock()
    _idle_threads.clear()


os.register_at_fork(
    before=lambda: _at_work.acquire(),
    after_in_parent=lambda: _at_work.release(),
    after_in_child=_start_afresh,
)

_worker_make: Callable[[int], Any]


def prefetch(
    count: int,
    make: Callable[[int], Any],
    finish: Callable[[int, Any], Any],
    num_workers: int,
    depth: int,
) -> Iterator[Any]:
    """Yields `finish(i, make(i))` in order, `depth` ahead. Only `make` runs in the workers."""

    def complete(i: int, from_worker: Future[bytes] | None) -> Any:
        pickled = from_worker and from_worker.result()
        with _at_work:
            return finish(i, pickle.loads(pickled) if pickled else make(i))

    with contextlib.ExitStack() as stack:
        owner, pending = os.getpid(), collections.deque[Future[Any]]()
        try:
            thread = _idle_threads.pop()
        except IndexError:
            thread = ThreadPoolExecutor(1, "mxdgl-prefetch")
        stack.callback(_release, thread, pending)
        workers = None
        if num_workers:
            context = multiprocessing.get_context("fork")
            workers = ProcessPoolExecutor(num_workers, context, _start_worker, (make,))
            stack.callback(workers.shutdown, cancel_futures=True)

        try:
            for i in range(count + depth):
                if os.getpid() != owner:
                    raise RuntimeError("a loader's iterator cannot cross a fork; make a new one")
                if i < count:
                    from_worker = workers.submit(_make_in_worker, i) if workers else None
                    pending.append(thread.submit(complete, i, from_worker))
                if i >= depth:
                    yield pending.popleft().result()
        finally:
            if os.getpid() != owner:
                stack.pop_all()  # The threads and the workers are the parent's.


def _release(thread: ThreadPoolExecutor, pending: Iterable[Future[Any]]) -> None:
    wait([future for future in pending if not future.cancel()])
    _idle_threads.append(thread)


def _start_worker(make: Callable[[int], Any]) -> None:
    global _worker_make
    _worker_make = make
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends its workers in good order.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    multiprocessing.connection.wait([parent.sentinel])
    os._exit(1)


def _make_in_worker(i: int) -> bytes:
    # Pickled here, so that only the prefetching thread calls MXNet to unpickle it.
    return pickle.dumps(_worker_make(i), pickle.HIGHEST_PROTOCOL)
