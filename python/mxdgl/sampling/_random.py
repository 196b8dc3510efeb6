"""Where the samplers' randomness comes from: MXNet's generator, or in a loader the batch's own."""

import contextlib
import contextvars
from collections.abc import Iterator

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import from_numpy
from mxdgl._mxnet.invoke import Operator

_DRAW_KEY = Operator("_contrib_mxdgl_draw_key")
_batch_generator = contextvars.ContextVar[np.random.Generator | None]("generator", default=None)


@contextlib.contextmanager
def keyed(*key: int) -> Iterator[None]:
    """Inside, this thread's draws depend on `key` alone."""
    token = _batch_generator.set(np.random.default_rng(key))
    try:
        yield
    finally:
        _batch_generator.reset(token)


def batch_key(ctx: mx.Context) -> mx.nd.NDArray | None:
    """None outside a loader, where an operator can draw its own from MXNet's generator."""
    rng = _batch_generator.get()
    return None if rng is None else from_numpy(rng.integers(2**63, size=1), ctx)


def native_key(ctx: mx.Context) -> mx.nd.NDArray:
    key = batch_key(ctx)
    return _DRAW_KEY({"anything": mx.nd.empty(1, ctx)}, {}) if key is None else key


def generator() -> np.random.Generator:
    """The generator for custom samplers. With it, batches do not depend on the worker count."""
    return _batch_generator.get() or np.random.default_rng(native_key(mx.cpu()).asscalar())
