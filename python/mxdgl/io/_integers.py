"""Names that are whole numbers, which are far faster to read and to number than text."""

import re

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray

_PLAIN = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)
_AS_FLOAT = re.compile(r"(0|[1-9]\d{0,14})\.0+|\d(\.\d+)?[eE]\+\d\d", re.ASCII)
# Not those of an exponent or a date.
_SIGNED = {b"+": re.compile(rb"\+(?<![\deE].)"), b"-": re.compile(rb"-0(?<![\deE]..)")}


def has_padded_numbers(text: bytes) -> bool:
    """Whether any number may start with a plus, or with a 0 that is not its only digit."""
    step = 1 << 18  # Pieces that stay in the cache.
    for start in range(0, len(text), step):
        piece = np.frombuffer(
            (text[start - 1 : start] or b"\n") + text[start : start + step + 1], np.uint8
        )
        # The minus and the point lie just below the digits.
        in_number = (piece - ord("-")) <= ord("9") - ord("-")
        if ((piece[1:-1] == ord("0")) & ~in_number[:-2] & (piece[2:] - ord("0") <= 9)).any():
            return True
    return any(sign in text and pattern.search(text) for sign, pattern in _SIGNED.items())


def whole_numbers(names: NumpyArray) -> NumpyArray | None:
    """If all names are such, written plainly or all as floats."""
    if all(map(_PLAIN.fullmatch, names)):
        return names.astype(np.int64)
    if all(map(_AS_FLOAT.fullmatch, names)):
        values = names.astype(float)
        return values.astype(np.int64) if ((values % 1 == 0) & (values < 2**53)).all() else None
    return None


def number_integers(values: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
    import pandas as pd

    if not len(values) or values.min() < 0 or values.max() > 4 * len(values):
        return pd.factorize(values, sort=True)
    is_used = np.zeros(values.max() + 1, bool)
    is_used[values] = True
    return (values if is_used.all() else (np.cumsum(is_used) - 1)[values]), np.flatnonzero(is_used)
