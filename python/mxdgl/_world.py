"""The ranks of a job, and what they do together. A process that no launcher started is a world of
one, and never imports MPI.
"""

import builtins
import contextlib
import functools
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from mxdgl import _ending, runtime
from mxdgl._mxnet.arrays import NumpyArray

T = TypeVar("T")

# Set by MPICH's launcher, by Open MPI, by MVAPICH and by Slurm. PMIx tells only the rank.
_SIZE_VARIABLES = (
    "PMI_SIZE",
    "OMPI_COMM_WORLD_SIZE",
    "MV2_COMM_WORLD_SIZE",
    "SLURM_STEP_NUM_TASKS",
)
_STEP_BYTES = 256
_EXIT = "the end of the program"
_SPIN_SECONDS, _EAGER_SECONDS, _LONGEST_NAP = 0.00002, 0.002, 0.004
_SLOWEST_BYTES_PER_SECOND = 50e6
# MPI counts in an int.
MAX_MESSAGE_BYTES = 1 << 28


def wait_until(is_done: Callable[[], object], moving_bytes: int = 0) -> None:
    """MPI's own waits spin. This polls while an answer is likely, and then naps between polls."""
    start = time.perf_counter()
    eager = _EAGER_SECONDS + moving_bytes / _SLOWEST_BYTES_PER_SECOND
    while not is_done():
        waited = time.perf_counter() - start
        # Even a nap of 0 takes 50 microseconds, but without any, TCP waits for whole time slices.
        if waited > _SPIN_SECONDS:
            time.sleep(0 if waited < eager else min(waited / 16, _LONGEST_NAP))


def describe(error: BaseException, rank: int) -> str:
    """An exception as text, from which `rebuild` makes one on another rank."""
    kind = next(c for c in type(error).__mro__ if getattr(builtins, c.__name__, None) is c)
    prefix = "" if kind is type(error) else f"{type(error).__name__}: "
    return f"{kind.__name__}\n{prefix}{error} (on rank {rank})"


def rebuild(text: str) -> Exception:
    name, _, message = text.partition("\n")
    kind = getattr(builtins, name, None)
    if isinstance(kind, type) and issubclass(kind, Exception) and kind is not Exception:
        with contextlib.suppress(TypeError):  # UnicodeError's kin take other arguments.
            return kind(message)
    return RuntimeError(message)


class World:
    """A world of one. All ranks must call its methods together, and from one thread at a time."""

    rank, size = 0, 1

    def check_process(self) -> None:
        """Fails where the other ranks are out of reach."""

    def meet(self, step: str) -> None:
        """A barrier, and an error unless all ranks have come to the same `step`."""

    def share(self, value: Any) -> list[Any]:
        """Each rank's value, by way of JSON."""
        return [value]

    def add_up(self, array: NumpyArray) -> None:
        """Replaces a contiguous array by its sum over the ranks."""

    def broadcast(self, array: NumpyArray) -> None:
        """Replaces a contiguous array by rank 0's."""

    def deal(self, counts: NumpyArray, *arrays: NumpyArray) -> list[NumpyArray]:
        """Deals out the rows of contiguous arrays, `counts[r]` at a time to each rank r. Gives the
        rows that came from each rank in turn.
        """
        return list(arrays)

    @contextlib.contextmanager
    def together(self, step: str) -> Iterator[None]:
        """All ranks meet before and after the block. If it raises on any, it does on all."""
        self.meet(step)
        try:
            yield
        except BaseException as error:
            self.share(describe(error, self.rank))
            raise
        for failure in filter(None, self.share(None)):
            raise rebuild(failure)

    def on_first_rank(self, step: str, function: Callable[[], T]) -> T:
        """Gives all ranks the result, which must suit JSON, or the exception."""
        with self.together(step):
            result = function() if self.rank == 0 else None
        return self.share(result)[0]


class MpiWorld(World):
    def __init__(self, mpi: Any) -> None:
        self.mpi, self._pid, self._has_left = mpi, os.getpid(), False
        self.rank, self.size = mpi.COMM_WORLD.rank, mpi.COMM_WORLD.size
        _ending.watch(lambda: mpi.COMM_WORLD.Abort(1), self.rank)
        if mpi.Query_thread() < mpi.THREAD_MULTIPLE:
            raise RuntimeError("mxdgl.distributed needs an MPI that supports MPI_THREAD_MULTIPLE")
        self._all, self.requests, self.replies = (mpi.COMM_WORLD.Dup() for _ in range(3))
        self._share_the_cores()
        self.at_exit: list[Callable[[], None]] = []
        # MPI deletes this attribute as Finalize starts, which a program may call itself.
        self._key = mpi.Comm.Create_keyval(delete_fn=lambda *_: self._leave())
        mpi.COMM_SELF.Set_attr(self._key, True)
        _ending.at_exit.append(lambda: self._has_left or mpi.COMM_SELF.Delete_attr(self._key))
        _ending.at_os_exit.append(lambda: mpi.Is_finalized() or mpi.Finalize())

    def check_process(self) -> None:
        if os.getpid() != self._pid:
            raise RuntimeError("a forked process cannot talk to the other ranks")
        if self._has_left:
            raise RuntimeError("this rank has already left the job")

    def wait(self, *requests: Any, moving_bytes: int = 0) -> None:
        wait_until(functools.partial(self.mpi.Request.Testall, requests), moving_bytes)

    def meet(self, step: str) -> None:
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

    def share(self, value: Any) -> list[Any]:
        own = np.frombuffer(json.dumps(value).encode(), np.uint8)
        length, lengths = np.array([len(own)]), np.empty(self.size, np.int64)
        self.wait(self._all.Iallgather(length, lengths))
        texts = np.empty(lengths.sum(), np.uint8)
        self.wait(self._all.Iallgatherv(own, [texts, lengths.tolist()]), moving_bytes=texts.nbytes)
        return [json.loads(text.tobytes()) for text in np.split(texts, lengths.cumsum()[:-1])]

    def add_up(self, array: NumpyArray) -> None:
        for part in _messages(array):
            self.wait(self._all.Iallreduce(self.mpi.IN_PLACE, part), moving_bytes=part.nbytes)

    def broadcast(self, array: NumpyArray) -> None:
        for part in _messages(array):
            self.wait(self._all.Ibcast(part.view(np.uint8)), moving_bytes=part.nbytes)

    def deal(self, counts: NumpyArray, *arrays: NumpyArray) -> list[NumpyArray]:
        incoming = np.empty_like(counts)
        self.wait(self._all.Ialltoall(counts, incoming))
        results = [np.empty((incoming.sum(), *x.shape[1:]), x.dtype) for x in arrays]
        # MPI's own all-to-all counts a whole buffer in an int, and so cannot be cut at the limit.
        requests = []
        for own, result in zip(arrays, results, strict=True):
            for post, array, sizes in (
                (self._all.Irecv, result, incoming),
                (self._all.Isend, own, counts),
            ):
                for rank, rows in enumerate(np.split(array, sizes.cumsum()[:-1])):
                    requests += [post(part.view(np.uint8), rank) for part in _messages(rows)]
        self.wait(*requests, moving_bytes=sum(x.nbytes for x in (*arrays, *results)))
        return results

    def _share_the_cores(self) -> None:
        neighbours = self._all.Split_type(self.mpi.COMM_TYPE_SHARED)
        if not (os.getenv("MXDGL_NUM_THREADS") or os.getenv("OMP_NUM_THREADS")):
            share = (os.cpu_count() or 1) // neighbours.size
            runtime.set_num_threads(max(min(runtime.get_num_threads(), share), 1))
        neighbours.Free()

    def _leave(self) -> None:
        """A rank serves its rows until all have ended."""
        try:
            self.meet(_EXIT)
        except Exception as error:
            _ending.end_job(str(error))
        self._has_left = True
        for stop in self.at_exit:
            stop()


def _messages(array: NumpyArray) -> list[NumpyArray]:
    flat, step = array.reshape(-1), MAX_MESSAGE_BYTES // array.itemsize
    return [flat[first : first + step] for first in range(0, flat.size, step)]


def _has_others() -> bool:
    has_size = any(os.getenv(name, "1") != "1" for name in _SIZE_VARIABLES)
    return has_size or os.getenv("PMIX_RANK", "0") != "0"


ALONE = World()
_connecting = threading.Lock()


def world() -> World:
    with _connecting:
        return _connect()


@functools.cache
def _connect() -> World:
    if not (_IS_RANK or "mpi4py.MPI" in sys.modules):
        return ALONE
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise ImportError(
            f"this process is one of several ranks, but cannot load MPI ({error}). "
            "Install mxdgl's extra 'dist'."
        ) from error
    if MPI.COMM_WORLD.size > 1:
        return MpiWorld(MPI)
    if _has_others():
        raise RuntimeError(
            f"the launcher started several ranks, but {MPI.get_vendor()[0]} sees one. "
            "Use the mpiexec of the MPI that mpi4py loads, or srun --mpi=pmi2."
        )
    return ALONE


def _claim_rank() -> bool:
    """A program that a rank starts inherits the launcher's variables, but is no rank."""
    if not (_has_others() or "PMIX_RANK" in os.environ):
        return False
    return os.environ.setdefault("MXDGL_RANK_PID", str(os.getpid())) == str(os.getpid())


_IS_RANK = _claim_rank()
if _IS_RANK:
    # The others may be waiting to connect. A launcher heeds a signal, but not an exit status.
    _ending.watch(lambda: os.kill(os.getpid(), signal.SIGKILL))
