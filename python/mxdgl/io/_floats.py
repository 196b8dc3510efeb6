"""Where pandas' fast parser rounds a float as Python does: up to 15 digits, which a float64 holds
exactly, times a power of ten that it holds too. Elsewhere it may be off, even by all the digits.
"""

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray


def has_long_numbers(text: bytes) -> bool:
    """Whether there are 16 digits and points in a row."""
    is_run = (np.frombuffer(text, np.uint8) - ord(".")) <= ord("9") - ord(".")
    for length in (1, 2, 4, 8):
        is_run = is_run[:-length] & is_run[length:]
    return bool(is_run.any())


def has_extreme_floats(column: NumpyArray) -> bool:
    if column.dtype.kind != "f":
        return False
    sizes = np.abs(column[column != 0])
    return bool(((sizes < 1e-7) | (sizes > 1e22)).any())
