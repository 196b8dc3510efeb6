"""Gradients that add up over backward passes, without grad_req='add'.

Many built-ins mishandle that request. A view in between is no remedy, since the first pass frees
its record. So each pass writes the gradient, and the earlier sum is added afterwards.
"""

import functools
import threading
import weakref
from typing import Any

import mxnet as mx
from mxdgl._mxnet.gluon import has_fresh_gradient, set_fresh_gradient
from mxnet.base import _LIB


class Leaf(mx.nd.NDArray):
    """A variable of autograd that knows whether a pass has reached it since `restart`."""

    _earlier: mx.nd.NDArray | None = None
    """A copy of the sum, made in case a later pass overwrites it."""

    def is_reached(self) -> bool:
        return self._earlier is not None or has_fresh_gradient(self)

    def restart(self) -> None:
        self._earlier = None
        set_fresh_gradient(self, False)


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.leaves = weakref.WeakValueDictionary[int, Leaf]()


_thread = _PerThread()


def accumulate(leaf: Leaf) -> None:
    """Makes `leaf.grad` the sum over this thread's backward passes since the last `restart`."""
    _wrap_backward()
    _thread.leaves[id(leaf)] = leaf


@functools.cache
def _wrap_backward() -> None:
    backward = _LIB.MXAutogradBackwardEx  # Every way to start a pass ends in this function.

    def wrapped(*args: Any) -> int:
        leaves = [leaf for leaf in _thread.leaves.values() if leaf.is_reached()]
        for leaf in filter(has_fresh_gradient, leaves):
            with mx.autograd.pause():
                leaf._earlier = leaf.grad.copy()
            set_fresh_gradient(leaf, False)
        status = backward(*args)
        for leaf in filter(has_fresh_gradient, leaves):
            with mx.autograd.pause():
                mx.nd.elemwise_add(leaf.grad, leaf._earlier, out=leaf.grad)
        return status

    _LIB.MXAutogradBackwardEx = wrapped
