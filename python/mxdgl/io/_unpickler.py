"""Unpickles arrays of numbers without running anything that the file names."""

import pickle
from collections.abc import Mapping
from typing import IO, Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray


class ArrayUnpickler(pickle.Unpickler):
    """Builds NumPy arrays, and the objects that `allowed` has under (module, name).

    The arrays are of a subclass, which `np.asarray` removes.
    """

    def __init__(self, file: IO[bytes], allowed: Mapping[tuple[str, str], Any]) -> None:
        super().__init__(file, encoding="latin1")
        self._allowed = {**_ARRAY_PARTS, **allowed}

    def find_class(self, module: str, name: str) -> Any:
        # Python 2 and NumPy 2 have other names for the same modules.
        key = module.replace("__builtin__", "builtins").replace("numpy._core", "numpy.core"), name
        if key not in self._allowed:
            raise pickle.UnpicklingError(
                f"it asks for {module}.{name}, which the format does not use"
            )
        return self._allowed[key]


class _Dtype:
    """Stands in for np.dtype, with which a file could pass its bytes off as object pointers."""

    def __init__(self, code: str, *_: Any) -> None:
        self._code = code
        self._byte_order: Any = "="

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._byte_order = state[1]

    def checked(self) -> np.dtype[Any]:
        dtype = np.dtype(self._code)
        if dtype.kind not in "biufSU":
            raise pickle.UnpicklingError(f"its arrays must hold numbers or text, got {dtype}")
        return dtype.newbyteorder(self._byte_order)


class _Array(np.ndarray[Any, Any]):
    def __setstate__(self, state: tuple[Any, ...]) -> None:
        version, shape, dtype, is_fortran, data = state
        super().__setstate__((version, shape, _Dtype.checked(dtype), is_fortran, data))


def _from_buffer(data: bytes, dtype: _Dtype, shape: Any = (), order: Any = "C") -> NumpyArray:
    return np.frombuffer(data, _Dtype.checked(dtype)).copy().reshape(shape, order=order)


_ARRAY_PARTS: dict[tuple[str, str], Any] = {
    ("numpy", "ndarray"): None,  # Only ever an argument of _reconstruct.
    ("numpy", "dtype"): _Dtype,
    ("numpy.core.multiarray", "_reconstruct"): lambda *_: _Array(0),
    ("numpy.core.multiarray", "scalar"): lambda dtype, data: _from_buffer(data, dtype)[()],
    ("numpy.core.numeric", "_frombuffer"): _from_buffer,
    # Protocol 2 has no bytes, and writes these two calls instead.
    ("_codecs", "encode"): lambda text, _: str.encode(text, "latin1"),
    ("builtins", "bytes"): lambda: b"",
}
