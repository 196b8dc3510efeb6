"""Under `npx.set_np()`, Gluon works on `mx.np` arrays, which MXNet's legacy operators refuse.

mxdgl computes on legacy arrays in either mode, and converts at its borders. That copies nothing.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar

import mxnet as mx
from mxdgl._mxnet.nested import map_arrays
from mxdgl._mxnet.symbols import NotedSymbol, with_note
from mxnet.symbol.numpy import _Symbol

P = ParamSpec("P")
T = TypeVar("T")

NUMPY_TYPES = (mx.np.ndarray, _Symbol)


def as_legacy(value: Any) -> Any:
    return map_arrays(lambda x: _keeping_note(x, x.as_nd_ndarray()), value)


def as_numpy(value: Any) -> Any:
    """Sparse arrays, which `mx.np` lacks, stay as they are."""

    def convert(x: Any) -> Any:
        is_sparse = isinstance(x, mx.nd.sparse.BaseSparseNDArray)
        return x if is_sparse else _keeping_note(x, x.as_np_ndarray())

    return map_arrays(convert, value)


def _keeping_note(source: Any, converted: Any) -> Any:
    has_lost_note = isinstance(source, NotedSymbol) and converted is not source
    return with_note(converted, source.note) if has_lost_note else converted


def in_current_mode(value: T) -> T:
    return as_numpy(value) if mx.is_np_array() else value


def follows_numpy_mode(function: Callable[P, T]) -> Callable[P, T]:
    """For a public function that makes legacy arrays: under `set_np`, it returns `mx.np` ones."""

    @functools.wraps(function)
    def wrapped(*args: P.args, **kwargs: P.kwargs) -> T:
        if not mx.is_np_array():
            return function(*args, **kwargs)
        with mx.util.np_array(False):
            return as_numpy(function(*args, **kwargs))

    return wrapped


def capture_modes() -> Callable[[], contextlib.AbstractContextManager[None]]:
    """Each thread has modes of its own. Another enters the result to work in this thread's."""
    is_np_shape, is_np_array = mx.is_np_shape(), mx.is_np_array()

    @contextlib.contextmanager
    def modes() -> Iterator[None]:
        with mx.np_shape(is_np_shape), mx.util.np_array(is_np_array):
            yield

    return modes
