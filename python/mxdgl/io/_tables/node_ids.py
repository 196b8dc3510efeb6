"""Gives nodes consecutive ids from their names."""

import re

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray

_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)
_INTEGER_AS_FLOAT = re.compile(r"(0|[1-9]\d{0,14})\.0+|\d(\.\d+)?[eE]\+\d\d", re.ASCII)
# The hash of pandas mixes little, and texts differ in few bits. An odd factor is reversible.
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def factorize(cells: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
    """Each cell's code, in order of first appearance, and each code's text without its padding."""
    import pandas as pd

    if cells.dtype == object:
        codes, distinct = pd.factorize(cells)
    else:  # Fixed-width bytes are grouped as 64-bit words, which creates no string for each cell.
        words = pd.DataFrame(cells[:, None].view(np.uint64) * _HASH_FACTOR)
        groups = words.groupby(list(words), sort=False)
        codes, distinct = groups.ngroup().to_numpy(), np.empty(groups.ngroups, cells.dtype)
        distinct[codes] = cells
    merged, texts = pd.factorize(np.array([x.decode().strip() for x in distinct.tolist()], object))
    return codes if len(texts) == len(distinct) else merged[codes], texts


def as_integers(names: NumpyArray) -> NumpyArray | None:
    """The names' values, if all are plain integers or all are integers written as floats."""
    if all(map(_INTEGER.fullmatch, names)):
        return names.astype(np.int64)
    if all(map(_INTEGER_AS_FLOAT.fullmatch, names)):
        values = names.astype(float)
        return values.astype(np.int64) if ((values % 1 == 0) & (values < 2**53)).all() else None
    return None


def rank_integers(values: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
    """Each value's rank among the distinct values, and those values as text."""
    import pandas as pd

    if len(values) and values.min() >= 0 and values.max() <= 4 * len(values):
        is_used = np.zeros(values.max() + 1, bool)  # A lookup table is faster than hashing.
        is_used[values] = True
        ids = values if is_used.all() else (np.cumsum(is_used) - 1)[values]
        distinct = np.flatnonzero(is_used)
    else:
        ids, distinct = pd.factorize(values, sort=True)
    return ids, np.array(list(map(str, distinct.tolist())), object)
