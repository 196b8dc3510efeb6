"""Gives nodes consecutive ids from their names."""

import re
import unicodedata

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray

_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)
_INTEGER_AS_FLOAT = re.compile(r"(0|-?[1-9]\d{0,15})\.0+|\d(\.\d+)?[eE]\+\d\d", re.ASCII)
# The hash of pandas mixes little, and texts differ in few bits. An odd factor is reversible.
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def factorize(cells: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
    """Each cell's code, in order of first appearance, and each code's clean text."""
    import pandas as pd

    if cells.dtype == object:
        codes, distinct = pd.factorize(cells)
    else:  # Fixed-width bytes are grouped as 64-bit words, which creates no string for each cell.
        words = pd.DataFrame(cells[:, None].view(np.uint64) * _HASH_FACTOR)
        groups = words.groupby(list(words), sort=False)
        codes, distinct = groups.ngroup().to_numpy(), np.empty(groups.ngroups, cells.dtype)
        distinct[codes] = cells
    merged, texts = pd.factorize(np.array([clean(x.decode()) for x in distinct.tolist()], object))
    return codes if len(texts) == len(distinct) else merged[codes], texts


def clean(name: str) -> str:
    """The name without padding, and with its accents composed."""
    return unicodedata.normalize("NFC", name.strip())


def without_fraction(name: str) -> str:
    """An integer that is written as a float, such as 7.0, as an integer. Other names stay."""
    if _INTEGER_AS_FLOAT.fullmatch(name) and (value := float(name)) % 1 == 0 and value < 2**53:
        return str(int(value))
    return name


def as_integers(names: NumpyArray, ids: NumpyArray) -> NumpyArray | None:
    """The names' values, if each column of `ids` has only integers or only integers as floats."""
    if all(map(_INTEGER.fullmatch, names)):
        return names.astype(np.int64)
    if not all(_INTEGER.fullmatch(without_fraction(name)) for name in names):
        return None
    plain = np.array(list(map(without_fraction, names)), object)
    is_float = (plain != names)[ids]
    return plain.astype(np.int64) if (is_float == is_float[0]).all() else None


def find_respelled(names: NumpyArray) -> tuple[str, str] | None:
    """Two of the names that are the same integer, such as 7 and 7.0."""
    floats = {without_fraction(name): name for name in names if name.endswith(".0")}
    pairs = ((name, floats[name]) for name in names if floats.get(name, name) != name)
    return next(pairs, None) if floats else None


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
