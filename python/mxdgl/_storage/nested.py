"""Encodes nested lists, tuples and dicts of values and NDArrays as JSON and separate arrays.

JSON alone would give back a tuple as a list and an integer key as text.
"""

from collections.abc import Mapping
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, from_numpy


def encode(value: Any, arrays: dict[str, NumpyArray] | None = None) -> Any:
    """Adds NDArrays to `arrays`. If that is None, they raise a TypeError like other objects."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [encode(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": encode(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": [encode([key, item], arrays) for key, item in value.items()]}
    if isinstance(value, mx.nd.NDArray) and arrays is not None:
        name = str(len(arrays))
        arrays[name] = np.atleast_1d(value.asnumpy())
        return {"array": name, "stype": value.stype}
    raise TypeError(f"JSON cannot hold a {type(value).__name__}")


def decode(text: Any, arrays: Mapping[str, NumpyArray]) -> Any:
    match text:
        case list():
            return [decode(item, arrays) for item in text]
        case {"tuple": items}:
            return tuple(decode(items, arrays))
        case {"dict": pairs}:
            return dict(decode(pairs, arrays))
        case {"array": name, "stype": stype}:
            dense = from_numpy(arrays[name])
            return dense if stype == "default" else dense.tostype(stype)
    return text
