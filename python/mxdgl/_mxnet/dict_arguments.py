"""Lets a hybridized block take and return dicts of arrays, which Gluon refuses.

Gluon flattens a call into arrays and a format of nested lists. Here a dict becomes the list of its
values, in the sorted order of its keys, under a format that remembers the keys.
"""

import functools
from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.nested import leaves, sorted_keys
from mxnet.gluon import block as gluon_block

_flatten, _regroup = gluon_block._flatten, gluon_block._regroup
_gather_type_ctx_info = gluon_block._gather_type_ctx_info


class _DictFormat(list[Any]):
    def __init__(self, keys: list[Any], formats: list[Any]) -> None:
        super().__init__(formats)
        self.keys = keys

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _DictFormat) and (self.keys, [*self]) == (other.keys, [*other])

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return repr(dict(zip(self.keys, self, strict=True)))


def has_dicts(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return any(map(has_dicts, value))
    return isinstance(value, Mapping)


@functools.wraps(_flatten)
def flatten(args: Any, inout_str: str) -> tuple[list[Any], Any]:
    if not isinstance(args, Mapping):
        return _flatten(args, inout_str)  # It calls this function for the items of a list.
    keys = sorted_keys(args)
    arrays, formats = _flatten([args[key] for key in keys], inout_str)
    return arrays, _DictFormat(keys, formats)


@functools.wraps(_regroup)
def regroup(args: Any, fmt: Any) -> Any:
    return _restore_dicts(_regroup(args, fmt), fmt)


def _restore_dicts(value: Any, fmt: Any) -> Any:
    if isinstance(fmt, int):
        return value
    items = list(map(_restore_dicts, value, fmt))
    return dict(zip(fmt.keys, items, strict=True)) if isinstance(fmt, _DictFormat) else items


@functools.wraps(_gather_type_ctx_info)
def _gather_from_dicts_too(args: Any) -> Any:
    """Gluon's search for a call's arrays, which looks in dicts only if it finds none outside."""
    has_symbol, has_array, *_ = found = _gather_type_ctx_info(args)
    if has_symbol or has_array or not isinstance(args, (list, tuple)):
        return found
    return _gather_type_ctx_info(leaves(args))


gluon_block._flatten, gluon_block._regroup = flatten, regroup
gluon_block._gather_type_ctx_info = _gather_from_dicts_too
