from typing import Any

import numpy as np
from mxdgl._comm import world
from mxdgl._mxnet.arrays import NumpyArray, to_numpy


def get_rank() -> int:
    """This process's number, from 0."""
    return world().rank


def get_world_size() -> int:
    """The number of ranks."""
    return world().size


def client_barrier() -> None:
    """Waits for all ranks. What any of them wrote before it, all read after it."""
    world().barrier("client_barrier")


def all_reduce(values: Any) -> NumpyArray:
    """The sum over the ranks of a number or an array, as int64 or float64."""
    given = to_numpy(values)
    total = given.astype(np.int64 if given.dtype.kind in "biu" else np.float64, "C", "same_kind")
    world().barrier(f"all_reduce of {total.dtype} {total.shape}")
    world().allreduce(total)
    return total[()]
