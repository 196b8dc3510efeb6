"""Not a library: the bare gather of probes/gather.cc, in place of any job. It has no result."""

import ctypes
import os

import numpy as np

from graphs import Case
from libraries import Timed

to_numpy = np.asarray


def copy_u_sum(case: Case) -> Timed:
    gather = ctypes.CDLL(os.environ["GATHER_PROBE"]).gather
    gather.argtypes = [ctypes.c_void_p, ctypes.c_int64] * 2
    rows = np.pad(case.src.astype(np.uint32), (0, 32))
    # MXNet aligns its arrays to a cache line, and NumPy does not.
    memory = np.ones(case.num_nodes * case.width + 16, np.uint32)
    data = memory[-memory.ctypes.data % 64 // 4 :]

    def run() -> list[object]:
        gather(data.ctypes.data, case.width, rows.ctypes.data, len(case.src))
        return []

    return run


u_mul_e_sum = copy_u_max = u_dot_v = copy_u_sum
