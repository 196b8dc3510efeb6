"""Seeded faults of the loader. Each function runs in a process of its own, under a watchdog."""

import contextlib
import faulthandler
import gc
import multiprocessing
import os
import random
import signal
import sys
import threading
import time
import warnings
from concurrent.futures.process import BrokenProcessPool

import mxdgl  # noqa: F401  (on Python 3.12, MXNet imports only after it)
import mxnet as mx
import numpy as np
import pytest
from mxdgl.sampling import DataLoader, NeighborSampler, _prefetch, _workers

from support.sampling import contents, random_graph

GRAPH = random_graph()[0]
ROUNDS = int(os.getenv("MXDGL_FAULT_ROUNDS", "30"))


def rounds():
    for seed in range(ROUNDS):
        faulthandler.dump_traceback_later(60, exit=True)
        yield random.Random(seed)


def loader(workers, sampler=None, count=24):
    return DataLoader(GRAPH, range(count), sampler or NeighborSampler([3]), 2, num_workers=workers)


def check_all_is_well():
    assert [i for batch in loader(1) for i in contents(batch[1])] == list(range(24))
    while multiprocessing.active_children() or _prefetch._epochs:
        time.sleep(0.01)
    assert threading.active_count() < 12


class Collecting(NeighborSampler):
    def sample(self, g, seed_nodes):
        gc.collect()
        return super().sample(g, seed_nodes)


def iterators_die_in_cycles():
    """The collector then runs only on the prefetching threads."""
    gc.disable()
    gc.freeze()
    for rng in rounds():
        cycle = [iter(loader(rng.choice([0, 0, 2]), Collecting([3])))]
        cycle.append(cycle)
        for _ in range(rng.randrange(4)):
            next(cycle[0])
    del cycle
    gc.collect()
    check_all_is_well()


class Bulky:
    """Its batches take many writes to send."""

    def sample(self, g, ids):
        return (np.full(400_000, ids[0]),)


def workers_are_killed():
    broken = 0
    for rng in rounds():
        batches = iter(loader(2, Bulky()))
        seen = [next(batches) for _ in range(rng.randrange(1, 4))]
        time.sleep(rng.random() / 200)
        rng.choice(multiprocessing.active_children()).kill()
        try:
            seen += batches
        except BrokenProcessPool as error:
            broken += "status -9" in str(error)
        assert all((batch == 2 * i).all() for i, (batch,) in enumerate(seen))
        while _prefetch._epochs:
            time.sleep(0.001)
    assert broken == ROUNDS
    check_all_is_well()


def a_worker_dies_while_its_child_holds_its_socket():
    class Forking:
        def sample(self, g, ids):
            if ids[0] == 2:
                if not os.fork():
                    os.close(release)
                    os.read(hold, 1)
                os._exit(5)
            return (ids,)

    hold, release = os.pipe()
    next(rounds())
    with pytest.raises(BrokenProcessPool, match="status 5"):
        list(loader(1, Forking()))


def signals_interrupt():
    """Ctrl-C reaches the workers too. Python drops one that lands in an array's __del__."""
    os.setpgrp()
    dropped = []
    sys.unraisablehook = lambda event: dropped.append(event.object.__name__)
    for rng in rounds():
        timer = threading.Timer(rng.random() / 6, os.killpg, (0, signal.SIGINT))
        count = len(dropped)
        with contextlib.suppress(KeyboardInterrupt):
            timer.start()
            while len(dropped) == count:
                list(loader(rng.choice([0, 4])))
        timer.join()
    assert set(dropped) <= {"__del__", "_remove", "__call__"}, dropped
    check_all_is_well()


def an_interrupt_at_every_line():
    """The caller's thread gets one at the n-th line that it runs of the loader's machinery."""
    machinery = ("_prefetch.py", "_workers.py", "threads.py")
    machinery += ("popen_fork.py", "process.py", "threading.py")

    def trace(frame, event, _):
        nonlocal remaining
        if os.getpid() != pid or not frame.f_code.co_filename.endswith(machinery):
            return None
        remaining -= event == "line"
        if remaining == 0 and event == "line":
            signal.raise_signal(signal.SIGINT)
        return trace

    pid, step = os.getpid(), max(1, 90 // ROUNDS)
    for line in range(1, 10_000, step):
        faulthandler.dump_traceback_later(60, exit=True)
        remaining, batches = line, iter(loader(1, count=4))
        sys.settrace(trace)
        try:
            list(batches)
        except KeyboardInterrupt:
            continue
        finally:
            sys.settrace(None)
        assert remaining > 0, "an interrupt was lost"
        break
    assert line > 100 and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    del batches
    check_all_is_well()


def errors_that_nobody_read():
    def fail():
        return mx.nd.take(mx.nd.ones(2), mx.nd.array([7]), mode="raise")

    next(rounds())
    fail()
    with pytest.raises(mx.MXNetError, match="out of bound"):
        list(loader(1))
    check_all_is_well()

    with pytest.raises(mx.MXNetError, match="out of bound"):
        for batch in mx.gluon.data.DataLoader(range(4), 4, batchify_fn=lambda _: [fail(), fail()]):
            batch[0].asnumpy()
    with pytest.raises(mx.MXNetError, match="out of bound"):
        list(loader(1))
    check_all_is_well()

    fail()
    with warnings.catch_warnings(record=True) as caught:
        if not (child := os.fork()):
            os._exit(0)
    assert os.waitpid(child, 0)[1] == 0 and "failed before this fork" in str(caught[0].message)


def samplers_that_hang_or_use_loaders():
    class Stuck:
        def sample(self, g, ids):
            time.sleep(1000 * (ids[0] > 0))
            return (ids,)

    class Nesting:
        def sample(self, g, ids):
            return (len(list(loader(1, count=4))),)

    class Reading:
        def sample(self, g, ids):
            return (len(list(begun)),)

    next(rounds())
    next(begun := iter(loader(0)))
    assert list(loader(0, Reading(), 2)) == [(11,)]
    _workers._SECONDS_TO_END = 0.1
    next(iter(loader(2, Stuck())))
    for workers in 0, 1:
        assert list(loader(workers, Nesting(), 4)) == [(2,), (2,)]
    check_all_is_well()


def abandoned_workers_hold_a_lock():
    class Locking:
        def sample(self, g, ids):
            with lock:
                time.sleep(0.01)
            return (ids,)

    lock = multiprocessing.Lock()
    next(rounds())
    for _ in range(3):
        next(iter(loader(2, Locking())))
    check_all_is_well()
    assert lock.acquire(block=False)


def the_program_ends_during_epochs():
    global kept
    next(rounds())
    graph = random_graph(20_000, 400_000)[0]
    sampler = NeighborSampler([20, 20])
    kept = [iter(DataLoader(graph, range(20_000), sampler, 2000, num_workers=n)) for n in (0, 2)]
    assert all(len(next(batches)) == 3 for batches in kept)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    globals()[sys.argv[1]]()
