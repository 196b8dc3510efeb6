"""Walks arrays in nested lists, tuples and dicts."""

from collections.abc import Callable, Mapping
from typing import Any

import mxnet as mx


def leaves(value: Any) -> list[Any]:
    """The items of nested lists, tuples and dicts, without None, in Gluon's order."""
    if isinstance(value, (list, tuple)):
        found = []
        for item in value:
            found += [item] if isinstance(item, mx.nd.NDArray) else leaves(item)
        return found
    if isinstance(value, Mapping):
        return leaves([value[key] for key in sorted_keys(value)])
    return [] if value is None else [value]


def sorted_keys(mapping: Mapping[Any, Any]) -> list[Any]:
    """Relations' names and their whole triples may be keys of one dict."""
    return sorted(mapping, key=lambda key: (isinstance(key, tuple), key))


def map_arrays(function: Callable[[Any], Any], value: Any) -> Any:
    """`value`, with `function` applied to each array or symbol in its lists, tuples and dicts."""
    if isinstance(value, mx.nd.NDArray | mx.sym.Symbol):
        return function(value)
    if isinstance(value, dict):
        return {key: map_arrays(function, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        rebuild = getattr(value, "_make", type(value))  # A named tuple has a `_make`.
        return rebuild(map_arrays(function, item) for item in value)
    return value
