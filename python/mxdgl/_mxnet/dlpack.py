"""DLPack is MXNet's only way to describe an array without copying it, or to take one in."""

import ctypes

import mxnet as mx
import numpy as np
from mxnet.base import _LIB, NDArrayHandle, check_call
from numpy.typing import NDArray

_CPU = 1
_TYPE_CODES = {"i": 0, "u": 1, "f": 2}


class _ManagedTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int * 2),
        ("ndim", ctypes.c_int),
        ("type_code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.c_void_p),
        ("byte_offset", ctypes.c_uint64),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
    )


def count_entries(csr: mx.nd.NDArray) -> int:
    """`len(csr.data)` without the copy."""
    csr.wait_to_read()
    tensor = ctypes.POINTER(_ManagedTensor)()
    check_call(_LIB.MXNDArrayToDLPack(csr.handle, ctypes.byref(tensor)))
    count = tensor.contents.shape[0]
    check_call(_LIB.MXNDArrayCallDLPackDeleter(tensor))
    return max(count, 0)


class Borrowed(mx.nd.NDArray):
    """A NumPy vector as an input of an operator.

    MXNet's own `from_numpy` makes the vector read-only, and lets go of it in an engine thread,
    which cannot be done while Python exits.
    """

    def __init__(self, vector: NDArray[np.generic]) -> None:
        self._vector = vector = np.require(vector, requirements=["C", "A"])
        kind = _TYPE_CODES[vector.dtype.kind], 8 * vector.itemsize, 1
        length = ctypes.pointer(ctypes.c_int64(len(vector)))
        tensor = _ManagedTensor(vector.ctypes.data, (_CPU, 0), 1, *kind, length)
        handle = NDArrayHandle()
        check_call(_LIB.MXNDArrayFromDLPackEx(ctypes.byref(tensor), True, ctypes.byref(handle)))
        super().__init__(handle, writable=False)

    def __del__(self) -> None:
        # After an interrupt, an operator may still be reading the vector.
        _LIB.MXNDArrayWaitToWrite(self.handle)
        getattr(super(), "__del__", lambda: None)()  # MXNet's Cython base class has none.
