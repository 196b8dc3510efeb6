"""The collectives over MPI. Every wait polls, because MPI's own waits spin."""

import functools
import json
import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from mxdgl import runtime
from mxdgl._comm import abort, native
from mxdgl._comm.collectives import World
from mxdgl._mxnet.arrays import NumpyArray

_STEP_BYTES = 256
_EXIT = "the end of the program"
_SPIN_SECONDS, _EAGER_SECONDS, _LONGEST_SLEEP = 0.00002, 0.002, 0.004
_SLOWEST_BYTES_PER_SECOND = 50e6
MAX_MESSAGE_BYTES = 1 << 28  # MPI holds a message's length in a C int.


def wait_until(is_done: Callable[[], object], moving_bytes: int = 0) -> None:
    """Polls `is_done` rapidly while an answer is likely, and after that sleeps between polls."""
    start = time.perf_counter()
    eager = _EAGER_SECONDS + moving_bytes / _SLOWEST_BYTES_PER_SECOND
    while not is_done():
        waited = time.perf_counter() - start
        # Even sleep(0) takes 50 microseconds, but without it TCP waits for whole time slices.
        if waited > _SPIN_SECONDS:
            time.sleep(0 if waited < eager else min(waited / 16, _LONGEST_SLEEP))


class MpiWorld(World):
    def __init__(self, mpi: Any) -> None:
        self.mpi, self._pid, self._has_left = mpi, os.getpid(), False
        self.rank, self.size = mpi.COMM_WORLD.rank, mpi.COMM_WORLD.size
        abort.install_hooks(lambda: mpi.COMM_WORLD.Abort(1), self.rank)
        if mpi.Query_thread() < mpi.THREAD_MULTIPLE:
            raise RuntimeError("mxdgl.distributed needs an MPI that supports MPI_THREAD_MULTIPLE")
        self._all, self.requests, self.replies = (mpi.COMM_WORLD.Dup() for _ in range(3))
        self._divide_cores()
        self.native = native.describe(mpi, self.requests, self.replies)
        self.at_exit = [native.start_heartbeat(self.native)]
        # A program may call MPI.Finalize itself, and that starts by deleting this attribute.
        self._key = mpi.Comm.Create_keyval(delete_fn=lambda *_: self._leave())
        mpi.COMM_SELF.Set_attr(self._key, True)
        abort.at_exit.append(lambda: self._has_left or mpi.COMM_SELF.Delete_attr(self._key))
        abort.at_os_exit.append(lambda: mpi.Is_finalized() or mpi.Finalize())

    def check_process(self) -> None:
        if os.getpid() != self._pid:
            raise RuntimeError("a forked process cannot talk to the other ranks")
        if self._has_left:
            raise RuntimeError("this rank has already left the job")

    def wait(self, *requests: Any, moving_bytes: int = 0) -> None:
        wait_until(functools.partial(self.mpi.Request.Testall, requests), moving_bytes)

    def barrier(self, step: str) -> None:
        self.check_process()
        own = np.array(step.encode(errors="replace"), f"S{_STEP_BYTES}")
        steps = np.empty(self.size, own.dtype)
        self.wait(self._all.Iallgather(own[None].view(np.uint8), steps.view(np.uint8)))
        for rank in np.flatnonzero(steps != steps[0]):
            first, other = (steps[i].decode(errors="replace") for i in (0, rank))
            raise RuntimeError(
                f"all ranks must take this step together, "
                f"but rank 0 is at {first}, and rank {rank} at {other}"
            )

    def allgather(self, value: Any) -> list[Any]:
        own = np.frombuffer(json.dumps(value).encode(), np.uint8)
        length, lengths = np.array([len(own)]), np.empty(self.size, np.int64)
        self.wait(self._all.Iallgather(length, lengths))
        texts = np.empty(lengths.sum(), np.uint8)
        self.wait(self._all.Iallgatherv(own, [texts, lengths.tolist()]), moving_bytes=texts.nbytes)
        return [json.loads(text.tobytes()) for text in np.split(texts, lengths.cumsum()[:-1])]

    def allreduce(self, array: NumpyArray) -> None:
        for part in in_messages(array):
            self.wait(self._all.Iallreduce(self.mpi.IN_PLACE, part), moving_bytes=part.nbytes)

    def broadcast(self, array: NumpyArray) -> None:
        for part in in_messages(array):
            self.wait(self._all.Ibcast(part.view(np.uint8)), moving_bytes=part.nbytes)

    def alltoallv(self, counts: NumpyArray, *arrays: NumpyArray) -> list[NumpyArray]:
        incoming = np.empty_like(counts)
        self.wait(self._all.Ialltoall(counts, incoming))
        results = [np.empty((incoming.sum(), *x.shape[1:]), x.dtype) for x in arrays]
        # MPI's own all-to-all counts a whole buffer in an int, and so cannot be cut at the limit.
        requests = []
        for own, result in zip(arrays, results, strict=True):
            directions = (self._all.Irecv, result, incoming), (self._all.Isend, own, counts)
            for post, array, sizes in directions:
                for rank, rows in enumerate(np.split(array, sizes.cumsum()[:-1])):
                    requests += [post(part.view(np.uint8), rank) for part in in_messages(rows)]
        self.wait(*requests, moving_bytes=sum(x.nbytes for x in (*arrays, *results)))
        return results

    def _divide_cores(self) -> None:
        neighbours = self._all.Split_type(self.mpi.COMM_TYPE_SHARED)
        if not (os.getenv("MXDGL_NUM_THREADS") or os.getenv("OMP_NUM_THREADS")):
            share = (os.cpu_count() or 1) // neighbours.size
            runtime.set_num_threads(max(min(runtime.get_num_threads(), share), 1))
        neighbours.Free()

    def _leave(self) -> None:
        """Waits for all ranks to finish, since they may still read this rank's rows."""
        try:
            self.barrier(_EXIT)
        except Exception as error:
            abort.abort_job(str(error))
        self._has_left = True
        for stop in self.at_exit:
            stop()


def in_messages(array: NumpyArray) -> list[NumpyArray]:
    """Flat views of a contiguous array, each short enough for one message."""
    flat, step = array.reshape(-1), MAX_MESSAGE_BYTES // array.itemsize
    return [flat[first : first + step] for first in range(0, flat.size, step)]
