"""Arrays that MXNet's own functions refuse or alter: large sparse ones, empty ones, and ids."""

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import mxnet as mx
import numpy as np
from mxdgl._mxnet import plugin
from mxdgl._mxnet.dlpack import Borrowed
from mxdgl._mxnet.symbols import builtin
from mxnet.base import _LIB, NDArrayHandle, check_call
from mxnet.ndarray.ndarray import _DTYPE_NP_TO_MX
from mxnet.ndarray.sparse import CSRNDArray, _new_alloc_handle
from numpy.typing import NDArray

Tensor: TypeAlias = mx.nd.NDArray | mx.sym.Symbol
NumpyArray: TypeAlias = NDArray[Any]


def shape_of(array: mx.nd.NDArray) -> tuple[int, ...]:
    """`array.shape`, which raises once rows x columns reach 2^31, even for a sparse array."""
    ndim = ctypes.c_uint()
    lengths = ctypes.POINTER(ctypes.c_uint)()
    check_call(_LIB.MXNDArrayGetShape(array.handle, ctypes.byref(ndim), ctypes.byref(lengths)))
    return tuple(lengths[: ndim.value])


def shallow_copy(array: mx.nd.NDArray) -> NDArrayHandle:
    """A new handle to the same storage."""
    handle = NDArrayHandle()
    check_call(_LIB.MXShallowCopyNDArray(array.handle, ctypes.byref(handle)))
    return handle


def mxnet_type(array: NumpyArray) -> type:
    """MXNet lacks some integer types, and does not know that C's long long is int64."""
    return _mxnet_type(array.dtype)


def type_code(array: NumpyArray) -> int:
    """The number by which MXNet and the plugin know the array's type."""
    return _DTYPE_NP_TO_MX[mxnet_type(array)]


@functools.cache  # NumPy takes microseconds to name a type.
def _mxnet_type(dtype: np.dtype[Any]) -> type:
    return np.int64 if dtype.name in ("int16", "uint16", "uint32") else np.dtype(dtype.name).type


def from_numpy(array: NumpyArray, ctx: mx.Context | None = None) -> mx.nd.NDArray:
    """`mx.nd.array`, except that it keeps empty axes, and does not round ids to float32."""
    if array.size and array.ndim:  # MXNet's own copy would queue in the engine.
        return filled(array.shape, lambda out: np.copyto(out, array), ctx, mxnet_type(array))
    with mx.np_shape(True):
        return mx.nd.array(array, ctx=ctx, dtype=mxnet_type(array))


def identity_matrix(F: Any, size: int, dtype: Any) -> Tensor:
    name = np.dtype(dtype).name
    return builtin("_eye", N=size, dtype=name) if F is mx.sym else F.eye(size, dtype=name)


def to_numpy(values: Any) -> NumpyArray:
    return values.asnumpy() if isinstance(values, mx.nd.NDArray) else np.asarray(values)


def assign(array: mx.nd.NDArray, values: NumpyArray) -> None:
    """Like `array[:] = values`, which rounds a sparse array's values and refuses a scalar."""
    if array.stype != "default":
        from_numpy(values, array.ctx).tostype(array.stype).copyto(array)
    elif values.size:
        array._sync_copyfrom(values.reshape(array.shape))


class _Exposed:
    def __init__(self, array: mx.nd.NDArray, shape: tuple[int, ...], dtype: Any) -> None:
        self._owner, self.address = array, ctypes.c_void_p()
        check_call(_LIB.MXNDArrayGetData(array.handle, ctypes.byref(self.address)))
        layout = {"shape": shape, "typestr": np.dtype(dtype).str, "version": 3}
        self.__array_interface__ = layout | {"data": (self.address.value, False)}


def view_of(array: mx.nd.NDArray) -> NumpyArray:
    """`asnumpy` without a copy in host memory. `array` must not be written to afterwards."""
    if array.ctx.device_type == "gpu" or array.stype != "default" or not array.size:
        return array.asnumpy()
    array.wait_to_read()
    return np.asarray(_Exposed(array, array.shape, array.dtype))


def filled(
    shape: tuple[int, ...],
    fill: Callable[[NumpyArray], object],
    ctx: mx.Context | None = None,
    dtype: Any = np.float32,
) -> mx.nd.NDArray:
    """A new array, whose memory `fill` writes directly."""
    ctx = ctx or mx.current_context()
    if not all(shape):
        return from_numpy(np.empty(shape, dtype), ctx)
    array = mx.nd.empty(shape, mx.cpu() if ctx.device_type == "gpu" else ctx, dtype)
    memory = np.asarray(exposed := _Exposed(array, shape, dtype))
    plugin.LIBRARY.mxdgl_will_write(exposed.address, ctypes.c_int64(memory.nbytes))
    fill(memory)
    return array.copyto(ctx) if ctx.device_type == "gpu" else array


def make_csr(
    indptr: NumpyArray,
    indices: NumpyArray,
    values: NumpyArray,
    shape: tuple[int, ...],
    ctx: mx.Context | None = None,
    parent_degrees: NumpyArray | None = None,
) -> CSRNDArray:
    """A CSRNDArray that keeps parallel edges and stored zeros, as only this constructor does."""
    if parent_degrees is not None:
        indptr = np.concatenate([indptr, parent_degrees])
    # Given NumPy arrays, MXNet would copy each twice.
    parts = as_operand(values), *(as_operand(np.asarray(x, np.int64)) for x in (indices, indptr))
    with mx.np_shape(True):
        return mx.nd.sparse.csr_matrix(parts, shape=shape, ctx=ctx, dtype=mxnet_type(values))


def read_indptr(csr: CSRNDArray) -> tuple[NumpyArray, NumpyArray | None]:
    """A copy of indptr, and of the parent's degrees that a block may keep after it. See call.cc."""
    with mx.np_shape(True):
        stored = csr._aux_data(0).asnumpy()
    rows, columns = shape_of(csr)
    if rows + columns and len(stored) == rows + 1 + rows + columns:
        return stored[: rows + 1], stored[rows + 1 :]
    return stored, None


def csr_parts(csr: CSRNDArray) -> tuple[NumpyArray, NumpyArray, NumpyArray]:
    """Copies of indptr, indices and values. An all-zero matrix may have stored none of them."""
    with mx.np_shape(True):
        indptr, indices, values = read_indptr(csr)[0], csr.indices.asnumpy(), csr.data.asnumpy()
    if indptr.size == 0 and indices.size == 0:
        indptr = np.zeros(shape_of(csr)[0] + 1, np.int64)
    return indptr, indices, values


def columns_of(csr: CSRNDArray) -> mx.nd.NDArray:
    """`csr.indices`, even if there are none."""
    with mx.np_shape(True):
        return csr.indices


def ids_of(csr: CSRNDArray) -> mx.nd.NDArray:
    """`csr.data` as int64, even if there is none."""
    with mx.np_shape(True):
        return csr.data.astype(np.int64, copy=False)


def empty_csr(shape: Sequence[int]) -> CSRNDArray:
    """A matrix in host memory with no storage, which `sparse.zeros` would queue work to make."""
    with mx.np_shape(True):
        return CSRNDArray(_new_alloc_handle("csr", shape, mx.cpu(), True, np.int8, [np.int64] * 2))


def as_operand(vector: NumpyArray) -> mx.nd.NDArray:
    """A vector in host memory, for an operator that is waited for. A long one is not copied."""
    is_long = vector.ndim == 1 and len(vector) > 1 << 16
    if is_long and vector.dtype.kind in "iuf" and vector.dtype == mxnet_type(vector):
        return Borrowed(vector)
    return from_numpy(vector, mx.cpu())
