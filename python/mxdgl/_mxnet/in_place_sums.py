"""Asks MXNet not to add up the gradients of an array in place, as it does from 8 consumers on.

An extension is not told to add, so it would overwrite the sum. And on a GPU, that kind of sum makes
a graph's gradient dense.
"""

import os

import mxnet as mx
from mxdgl._mxnet.plugin import LIBRARY
from mxnet.base import MXNetError

_VARIABLE = "MXNET_EXEC_INPLACE_GRAD_SUM_CAP"
_NEVER = str(2**31 - 1)


def _differentiate_a_symbol() -> None:
    mx.nd.CachedOp(mx.sym.identity(mx.sym.var("x"), name="y"))


def _turn_off() -> bool:
    """Turns in-place sums off, and returns whether that worked.

    It fails if the user has set the variable, or if MXNet has already read it, which MXNet does
    once, at its first symbolic gradient.
    """
    if os.environ.setdefault(_VARIABLE, _NEVER) != _NEVER:
        return False
    os.environ[_VARIABLE] = "no number"  # Only an MXNet that has yet to read it objects to this.
    try:
        _differentiate_a_symbol()
        return False
    except MXNetError:
        os.environ[_VARIABLE] = _NEVER
        _differentiate_a_symbol()
        return True
    finally:
        os.environ[_VARIABLE] = _NEVER


ARE_OFF = _turn_off()
LIBRARY.mxdgl_set_sums_in_place(not ARE_OFF)
