"""Gluon's loaders yield arrays in shared or pinned memory, which a CachedOp mixes with no other."""

import ctypes
from typing import Any

import mxnet as mx
from mxdgl._mxnet.nested import map_arrays
from mxnet.base import _LIB

_SPECIAL = {mx.Context.devstr2type[name] for name in ("cpu_pinned", "cpu_shared")}


def is_shared_or_pinned(array: mx.nd.NDArray) -> bool:
    """Reads the array's device type directly, which is twice as fast as `array.ctx`."""
    device_type, device_id = ctypes.c_int(), ctypes.c_int()
    _LIB.MXNDArrayGetContext(array.handle, ctypes.byref(device_type), ctypes.byref(device_id))
    return device_type.value in _SPECIAL


def in_plain_memory(value: Any) -> Any:
    """`value`, with copies in ordinary host memory of its shared and pinned arrays."""
    with mx.np_shape(True):  # Outside this mode, MXNet cannot copy an empty array.
        return map_arrays(lambda x: x.copyto(mx.cpu()) if is_shared_or_pinned(x) else x, value)
