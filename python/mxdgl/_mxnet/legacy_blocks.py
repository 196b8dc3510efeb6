"""Lets a `hybrid_forward` that is written with `F`'s legacy operators run under `npx.set_np()`.

Its arguments become legacy arrays, and its results `mx.np` ones. The blocks and functions that it
calls through `self` are written for `mx.np`, so those calls convert the other way.
"""

import functools
from collections.abc import Callable, Iterator
from types import MethodType
from typing import Any

import mxnet as mx
from mxdgl._mxnet.numpy_mode import as_legacy, as_numpy


def on_legacy_arrays(hybrid_forward: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(hybrid_forward)
    def wrapped(block: mx.gluon.HybridBlock, *args: Any, **params: Any) -> Any:
        if not mx.is_np_array() or type(block) is _LegacyView:
            return hybrid_forward(block, *args, **params)
        return as_numpy(hybrid_forward(_LegacyView(block), *as_legacy(args), **as_legacy(params)))

    return wrapped


class _LegacyView:
    """Stands in for a block or a function. Calls to it, and to its children, take legacy arrays."""

    def __init__(self, target: Any) -> None:
        self.__target = target

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """For `isinstance` and `super`."""
        return type(self.__target)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return as_legacy(self.__target(*as_numpy(args), **as_numpy(kwargs)))

    def __getattr__(self, name: str) -> Any:
        value = getattr(self.__target, name)
        if isinstance(value, MethodType) and value.__self__ is self.__target:
            return MethodType(value.__func__, self)  # A helper method sees this view as well.
        return _view(value)

    def __getitem__(self, key: Any) -> Any:
        return _view(self.__target[key])

    def __iter__(self) -> Iterator[Any]:
        return map(_view, self.__target)

    def __len__(self) -> int:
        return len(self.__target)

    def __bool__(self) -> bool:
        return bool(self.__target)


def _view(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _view(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_view, value))
    return _LegacyView(value) if callable(value) and not isinstance(value, type) else value
