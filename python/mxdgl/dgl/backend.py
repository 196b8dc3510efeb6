"""The tensor functions under which DGL hides its framework. Here they are MXNet's."""

import builtins
from collections.abc import Sequence
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import from_numpy, shape_of, to_numpy
from mxdgl.dgl import _ids, _rows
from mxdgl.dgl._frame import Frame
from mxdgl.graph import host
from mxnet import nd
from mxnet.ndarray import NDArray

backend_name = "mxnet"
float16, float32, float64 = np.float16, np.float32, np.float64
uint8, int8, int16, int32, int64 = np.uint8, np.int8, np.int16, np.int32, np.int64
bool = np.bool_
data_type_dict = {
    np.dtype(kind).name: kind
    for kind in (float16, float32, float64, uint8, int8, int16, int32, int64, bool)
}
reverse_data_type_dict = {kind: name for name, kind in data_type_dict.items()}

cpu, record_grad, no_grad = mx.cpu, mx.autograd.record, mx.autograd.pause
is_recording, sync = mx.autograd.is_recording, nd.waitall
exp, sqrt, equal, logical_not, logical_and = (
    nd.exp,
    nd.sqrt,
    nd.equal,
    nd.logical_not,
    nd.logical_and,
)
zeros_like, swapaxes, clamp, slice_axis = nd.zeros_like, nd.swapaxes, nd.clip, nd.slice_axis
reduce_sum, reduce_mean, reduce_max, reduce_min = nd.sum, nd.mean, nd.max, nd.min
rand_shuffle, inverse = nd.random.shuffle, nd.linalg.inverse
asnumpy = zerocopy_to_numpy = to_numpy
shape, zerocopy_from_numpy = shape_of, from_numpy


def tensor(data: Any, dtype: Any = None) -> NDArray:
    """Python's floats become float32, and its integers int64. A number becomes a vector."""
    if isinstance(data, NDArray):
        return data if dtype is None else astype(data, dtype)
    array = np.array(data, dtype, ndmin=1)
    is_narrowed = dtype is None and array.dtype == float and not isinstance(data, np.ndarray)
    return from_numpy(array.astype(float32) if is_narrowed else array)


def zeros(shape: Any, dtype: Any, ctx: mx.Context) -> NDArray:
    return from_numpy(np.zeros(shape, dtype), ctx)


def ones(shape: Any, dtype: Any, ctx: mx.Context) -> NDArray:
    return from_numpy(np.ones(shape, dtype), ctx)


def full_1d(length: int, fill_value: float, dtype: Any, ctx: mx.Context) -> NDArray:
    return from_numpy(np.full(length, fill_value, dtype), ctx)


def arange(start: int, stop: int, dtype: Any = int64, ctx: mx.Context | None = None) -> NDArray:
    return from_numpy(np.arange(start, stop, dtype=dtype), ctx)


def uniform(shape: Any, dtype: Any, ctx: mx.Context, low: float, high: float) -> NDArray:
    return nd.random.uniform(low, high, shape, dtype, ctx)


def randint(shape: Any, dtype: Any, ctx: mx.Context, low: int, high: int) -> NDArray:
    return nd.random.randint(low, high, shape, dtype, ctx)


def is_tensor(obj: object) -> builtins.bool:
    return isinstance(obj, NDArray)


def as_scalar(data: NDArray) -> Any:
    return data.asnumpy().item()


def dtype(input: NDArray) -> type:
    return input.dtype


def ndim(input: NDArray) -> int:
    return len(shape_of(input))


def context(input: NDArray) -> mx.Context:
    return input.ctx


def device_type(ctx: mx.Context) -> str:
    return ctx.device_type


def device_id(ctx: mx.Context) -> int:
    return ctx.device_id


def astype(input: NDArray, ty: Any) -> NDArray:
    return input.astype(ty, copy=False) if input.size else zeros(input.shape, ty, input.ctx)


def copy_to(input: NDArray, ctx: mx.Context, **kwargs: Any) -> NDArray:
    return host.move(input, ctx)


def clone(input: NDArray) -> NDArray:
    return input.copy()


def sum(input: NDArray, dim: int, keepdims: builtins.bool = False) -> NDArray:
    return input.sum(axis=dim, keepdims=keepdims)


def mean(input: NDArray, dim: int) -> NDArray:
    return input.mean(axis=dim)


def max(input: NDArray, dim: int) -> NDArray:
    return input.max(axis=dim)


def min(input: NDArray, dim: int) -> NDArray:
    return input.min(axis=dim)


def cumsum(input: NDArray, dim: int) -> NDArray:
    return nd.cumsum(input, axis=dim)


def softmax(input: NDArray, dim: int = -1) -> NDArray:
    return input.softmax(axis=dim)


def argsort(input: NDArray, dim: int, descending: builtins.bool) -> NDArray:
    return nd.argsort(input, dim, not descending, dtype="int64")


def topk(input: NDArray, k: int, dim: int, descending: builtins.bool = True) -> NDArray:
    return nd.topk(input, dim, k, "value", not descending)


def argtopk(input: NDArray, k: int, dim: int, descending: builtins.bool = True) -> NDArray:
    return argsort(input, dim, descending).slice_axis(dim, 0, k)


def cat(seq: Sequence[NDArray], dim: int) -> NDArray:
    return _rows.concat(seq) if dim == 0 else nd.concat(*seq, dim=dim)


def stack(seq: Sequence[NDArray], dim: int) -> NDArray:
    return nd.stack(*seq, axis=dim)


def split(x: NDArray, sizes_or_sections: Any, dim: int) -> list[NDArray]:
    """Parts of the given sizes, or that many equal ones."""
    sizes = sizes_or_sections
    sizes = [x.shape[dim] // sizes] * sizes if _ids.is_scalar(sizes) else to_numpy(sizes)
    ends = np.cumsum(sizes).tolist()
    return [x.slice_axis(dim, end - int(size), end) for size, end in zip(sizes, ends, strict=True)]


def repeat(input: NDArray, repeats: Any, dim: int) -> NDArray:
    """`repeats` is one count, or one for each entry along `dim`."""
    ids = np.repeat(np.arange(input.shape[dim]), to_numpy(repeats).astype(int64))
    return take(input, from_numpy(ids, input.ctx), dim)


def take(data: NDArray, indices: NDArray, dim: int) -> NDArray:
    return nd.take(data, indices, dim)


def gather_row(data: NDArray, row_index: Any) -> NDArray:
    return _rows.gather(data, _ids.read_ids(row_index, "row_index", len(data)))


def narrow_row(data: NDArray, start: int, stop: int) -> NDArray:
    return data[start:stop]


def scatter_row(data: NDArray, row_index: Any, value: NDArray) -> NDArray:
    """A copy of `data` with some rows replaced."""
    (frame := Frame(len(data), data.ctx))["data"] = data
    frame.set_rows(_ids.read_ids(row_index, "row_index", len(data)), {"data": value})
    return frame["data"]


def scatter_row_inplace(data: NDArray, row_index: Any, value: NDArray) -> None:
    data[row_index] = value


def boolean_mask(input: NDArray, mask: NDArray) -> NDArray:
    return _rows.gather(input, np.flatnonzero(mask.asnumpy()))


def squeeze(input: NDArray, dim: int) -> NDArray:
    return nd.squeeze(input, axis=dim)


def unsqueeze(input: NDArray, dim: int) -> NDArray:
    return nd.expand_dims(input, axis=dim)


def reshape(input: NDArray, shape: Sequence[int]) -> NDArray:
    return nd.reshape(input, tuple(shape))


def allclose(x: NDArray, y: NDArray, rtol: float = 1e-4, atol: float = 1e-4) -> builtins.bool:
    return np.allclose(x.asnumpy(), y.asnumpy(), rtol, atol)


def replace_inf_with_zero(x: NDArray) -> NDArray:
    return nd.where(nd.abs(x) == np.inf, nd.zeros_like(x), x)


def count_nonzero(input: NDArray) -> int:
    return np.count_nonzero(input.asnumpy())


def nonzero_1d(input: NDArray) -> NDArray:
    return from_numpy(np.flatnonzero(input.asnumpy()), input.ctx)


def unique(
    input: NDArray, return_inverse: builtins.bool = False, return_counts: builtins.bool = False
) -> Any:
    found = np.unique(input.asnumpy(), False, return_inverse, return_counts)  # type: ignore[call-overload]
    if isinstance(found, tuple):
        return tuple(from_numpy(part, input.ctx) for part in found)
    return from_numpy(found, input.ctx)


def sort_1d(input: NDArray) -> tuple[NDArray, NDArray]:
    """The sorted values, and their old places."""
    order = np.argsort(values := input.asnumpy(), kind="stable")
    return from_numpy(values[order], input.ctx), from_numpy(order, input.ctx)


def attach_grad(tensor: NDArray) -> NDArray:
    tensor.attach_grad()
    return tensor


def backward(x: NDArray, head_gradient: NDArray | None = None) -> None:
    x.backward(head_gradient)


def grad(x: NDArray) -> NDArray:
    return x.grad


def is_no_grad(x: NDArray) -> builtins.bool:
    return x.grad is None or not x.grad.asnumpy().any()
