"""Lets the plugin recognise an array, and so keep what it works out from it. See kept.h."""

import ctypes

import mxnet as mx
from mxdgl._mxnet import plugin
from mxnet.base import _LIB, NDArrayHandle, check_call

# These calls hold the GIL, so no other thread can fork while they hold the plugin's lock.
_PLUGIN = ctypes.PyDLL(str(plugin.PATH))


class Keeper:
    """Holds an array's storage. What the plugin has prepared goes with its last keeper."""

    _release, _free = _PLUGIN.mxdgl_release, _LIB.MXNDArrayFree  # Modules may be gone at exit.

    def __init__(self, array: mx.nd.NDArray) -> None:
        self._handle, self._values = NDArrayHandle(), ctypes.c_void_p()
        array.wait_to_read()  # A sparse array has no storage until it is written.
        check_call(_LIB.MXNDArrayDetach(array.handle, ctypes.byref(self._handle)))
        check_call(_LIB.MXNDArrayGetData(self._handle, ctypes.byref(self._values)))
        if self._values:
            _PLUGIN.mxdgl_keep(self._values, self._handle, _LIB.MXNDArrayGetData)

    def __del__(self) -> None:
        if self._values:
            self._release(self._values, self._handle)
        self._free(self._handle)
