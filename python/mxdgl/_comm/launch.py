"""Finds the job that this process belongs to. Unless a launcher started it, MPI is not imported."""

import functools
import os
import signal
import sys
import threading

from mxdgl._comm import abort
from mxdgl._comm.collectives import SINGLE_RANK, World
from mxdgl._comm.mpi import MpiWorld

# Set by MPICH's launcher, by Open MPI, by MVAPICH and by Slurm. PMIx tells only the rank.
_SIZE_VARIABLES = (
    "PMI_SIZE",
    "OMPI_COMM_WORLD_SIZE",
    "MV2_COMM_WORLD_SIZE",
    "SLURM_STEP_NUM_TASKS",
)
_connecting = threading.Lock()


def _has_others() -> bool:
    has_size = any(os.getenv(name, "1") != "1" for name in _SIZE_VARIABLES)
    return has_size or os.getenv("PMIX_RANK", "0") != "0"


def world() -> World:
    with _connecting:
        return _connect()


@functools.cache
def _connect() -> World:
    if not (_IS_RANK or "mpi4py.MPI" in sys.modules):
        return SINGLE_RANK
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
    return SINGLE_RANK


def _claim_rank() -> bool:
    """A program that a rank starts inherits the launcher's variables, but is not a rank."""
    if not (_has_others() or "PMIX_RANK" in os.environ):
        return False
    return os.environ.setdefault("MXDGL_RANK_PID", str(os.getpid())) == str(os.getpid())


_IS_RANK = _claim_rank()
if _IS_RANK:
    # Before MPI is connected, only death by a signal makes the launcher stop the other ranks.
    abort.install_hooks(lambda: os.kill(os.getpid(), signal.SIGKILL))
