"""Creates symbols without MXNet's generated functions, which always apply the current scopes."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import mxnet as mx
from mxnet.base import _LIB, OpHandle, check_call
from mxnet.symbol._internal import _symbol_creator
from mxnet.symbol.numpy import _Symbol

T = TypeVar("T")

_NO_NAME_SCOPE = mx.name.NameManager()


def scoped_name(name: str | None, hint: str) -> str:
    """The name that MXNet would give a new symbol. A new thread has no scopes yet."""
    return getattr(mx.name.NameManager._current, "value", _NO_NAME_SCOPE).get(name, hint)


def scoped_attributes(attr: Mapping[str, str] | None) -> dict[str, str]:
    return getattr(mx.AttrScope._current, "value", mx.AttrScope()).get(dict(attr or {}))


def create(
    registry_name: str, inputs: Sequence[mx.sym.Symbol], texts: Mapping[str, str], name: str | None
) -> mx.sym.Symbol:
    handle = OpHandle()
    check_call(_LIB.NNGetOpHandle(registry_name.encode(), ctypes.byref(handle)))
    return _symbol_creator(handle.value, inputs, None, list(texts), texts.values(), name, False)


def builtin(registry_name: str, *inputs: mx.sym.Symbol, **attributes: object) -> mx.sym.Symbol:
    """One of MXNet's operators without AMP's wrapper, which fails on integers and on no inputs."""
    # The scope's attributes are what puts a node inside the body of a loop or a branch.
    texts = scoped_attributes(None) | {key: str(value) for key, value in attributes.items()}
    return create(registry_name, inputs, texts, scoped_name(None, registry_name.lower()))


def shape_proxy(counts: mx.sym.Symbol) -> mx.sym.Symbol:
    """A vector one longer than the sum of `counts`, which is known only at run time.

    An extension cannot give an output such a shape, but this built-in can. MXNet then runs the
    whole graph node by node, without static memory.
    """
    return builtin("_npi_bincount", builtin("sum", counts), has_weights=False)


class NotedSymbol(mx.sym.Symbol):
    note: object = None


class _NotedNumpySymbol(NotedSymbol, _Symbol):
    pass


def with_note(result: Any, note: object) -> Any:
    """If `result` is a symbol, one that also tells its consumer how it was made."""
    if not isinstance(result, mx.sym.Symbol):
        return result
    noted = (_NotedNumpySymbol if isinstance(result, _Symbol) else NotedSymbol)(result.handle)
    noted.note, result.handle = note, None
    return noted


def note_of(data: object, kind: type[T]) -> T | None:
    return data.note if isinstance(data, NotedSymbol) and isinstance(data.note, kind) else None
