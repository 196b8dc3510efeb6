"""Checks the ids that Python functions are given, by the same rules as the operators."""

import warnings
from collections.abc import Container, Sequence
from typing import TypeAlias

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, as_operand, to_numpy, view_of
from numpy.typing import ArrayLike

Ids: TypeAlias = ArrayLike | mx.nd.NDArray

MAX_LENGTH = 2**31 - 2
"""The most nodes or edges that a graph may have."""

_MASK_ADVICE = "For the ids of a mask, use numpy.flatnonzero(mask)"


def as_ids(ids: Ids, what: str, limit: int | None = None) -> NumpyArray:
    """A 1-D int64 array, checked to be in [0, limit) if that is given. Errors start with `what`."""
    array = to_numpy(ids)
    if array.ndim != 1:
        raise ValueError(f"{what} must be 1-D, got shape {array.shape}")
    if len(array) > MAX_LENGTH:
        raise ValueError(f"{what} must have at most {MAX_LENGTH} entries, got {len(array)}")
    if array.dtype.kind == "f":
        digits = min(np.finfo(array.dtype).nmant + 1, 63)
        is_exact = (np.abs(array) < 2.0**digits) & (array == np.trunc(array))
        rule = f"whole numbers, below 2^{digits} as {array.dtype} (int64 has no such limit)"
        _require(is_exact, array, f"{what} must hold {rule}")
    elif array.dtype.kind not in "iu":
        advice = f". {_MASK_ADVICE}" if array.dtype.kind == "b" else ""
        raise TypeError(f"{what} must hold integers, got {array.dtype}{advice}")
    if limit is not None and array.size and (array.min() < 0 or array.max() >= limit):
        _require((array >= 0) & (array < limit), array, f"{what} must hold ids in [0, {limit})")
    return array.astype(np.int64, copy=False)


def as_integers(ids: Ids, what: str) -> NumpyArray:
    """`as_ids` for ids that a kernel will check. It copies neither int32 nor int64."""
    array = view_of(ids) if isinstance(ids, mx.nd.NDArray) else np.asarray(ids)
    is_usable = array.ndim == 1 and len(array) <= MAX_LENGTH and array.dtype in (np.int32, np.int64)
    return array if is_usable else as_ids(array, what)


def as_input(ids: Ids, what: str) -> mx.nd.NDArray:
    return as_operand(as_integers(ids, what))


def as_edge_ends(src: Ids, dst: Ids, limits: Sequence[int], caller: str) -> list[NumpyArray]:
    """`as_ids` for the two ends of some edges. `limits` is (num_src, num_dst)."""
    ends = [as_ids(src, f"{caller}: src", limits[0]), as_ids(dst, f"{caller}: dst", limits[1])]
    check_same_length(ends[0], ends[1], caller)
    return ends


def check_same_length(src: NumpyArray, dst: NumpyArray, caller: str) -> None:
    if len(src) != len(dst):
        raise ValueError(
            f"{caller}: src and dst must have the same length, got {len(src)} and {len(dst)}"
        )


def first_places(ids: NumpyArray) -> NumpyArray:
    """The index at which each distinct id first appears, ascending. It sorts nothing."""
    places = np.arange(len(ids))
    first = np.empty(ids.max(initial=-1) + 1, np.int64)  # Unwritten pages use no memory.
    first[ids[::-1]] = places[::-1]  # Of several writes to one entry, the last stays.
    return places[first[ids] == places]


def warn_if_mask(ids: Ids, what: str, counts: Container[int], *, any_type: bool = False) -> None:
    """Warns if `ids` look like a mask: they are all 0 or 1, and their length is in `counts`.

    Arrays of int32 or int64 are trusted to be ids, unless `any_type` is set.
    """
    given = ids if isinstance(ids, mx.nd.NDArray) else np.asarray(ids)
    dtype = np.dtype(given.dtype)
    is_suspect = dtype.kind == "f" or (dtype.kind in "iu" and (any_type or dtype.itemsize < 4))
    if not (is_suspect and given.ndim == 1 and len(given) > 2 and len(given) in counts):
        return
    if np.isin(to_numpy(given), (0, 1)).all():
        warnings.warn(
            f"{what} looks like a mask, but is read as ids, all 0 or 1. {_MASK_ADVICE}",
            stacklevel=3,
        )


def _require(is_valid: NumpyArray, array: NumpyArray, rule: str) -> None:
    if not is_valid.all():
        index = is_valid.argmin()
        raise ValueError(f"{rule}, got {array[index]} at index {index}")
