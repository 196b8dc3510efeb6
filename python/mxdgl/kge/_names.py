"""Entities and relations as users give them: text is a name, and an integer is an id."""

import operator
import unicodedata
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, to_numpy


def count_and_names(given: int | Sequence[str], argument: str) -> tuple[int, list[str] | None]:
    names = None if isinstance(given, int | np.integer) else list(map(str, given))
    count = operator.index(given) if names is None else len(names)  # type: ignore[arg-type]
    if count < 1 or isinstance(given, str) or (names and len(set(names)) != count):
        raise ValueError(
            f"KEModel: {argument} must be a positive number or a list of distinct names"
        )
    return count, names


def as_array(given: Any) -> NumpyArray:
    """An array of numbers, or of objects if there is any text. NumPy would make text of all."""
    given = list(given) if isinstance(given, Set | Iterator) else given
    array = to_numpy(given)
    return np.array(given, object) if array.dtype.kind == "U" else array


def look_up(given: NumpyArray, ids: Mapping[str, int], what: str, caller: str) -> NumpyArray:
    """The ids of a vector of names and ids."""
    try:
        found = [_id_of(x, ids) if isinstance(x, str) else operator.index(x) for x in given]
    except KeyError as error:
        raise ValueError(f"{caller}: the model has no {what} {str(error.args[0])!r}") from None
    except TypeError as error:
        raise TypeError(f"{caller}: each {what} must be a name or an id: {error}") from None
    return np.array(found, np.int64)


def _id_of(name: str, ids: Mapping[str, int]) -> int:
    """The readers compose accents with their letters, which a query's text may not."""
    return ids[name if name in ids else unicodedata.normalize("NFC", name)]
