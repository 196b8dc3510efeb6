"""Arrays on a device, laid out as MXNet's are."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpu.host.devices import Device, Memory

DENSE, ROW_SPARSE, CSR = range(3)
DTYPES = ["float32", "float64", "float16", "uint8", "int32", "int8", "int64"]
JUNK = 0xFE


@dataclass
class Sparse:
    """A CSR matrix on the host or, without `indptr`, a row_sparse array. Nothing checks it."""

    shape: tuple[int, ...]
    values: NDArray[Any]
    indices: NDArray[Any]
    indptr: NDArray[Any] | None = None


class Part:
    """A dense array on a device."""

    def __init__(self, device: Device, array: NDArray[Any]) -> None:
        self.device, self.shape, self.dtype = device, array.shape, array.dtype
        self.memory = device.upload(array)

    @classmethod
    def of_junk(cls, device: Device, shape: tuple[int, ...], dtype: DTypeLike) -> "Part":
        """So that an element which nothing writes cannot pass for 0."""
        junk = np.full(math.prod(shape) * np.dtype(dtype).itemsize, JUNK, np.uint8)
        return cls(device, junk.view(dtype).reshape(shape))

    def get(self) -> NDArray[Any]:
        array = np.empty(self.shape, self.dtype)
        self.device.download(self.memory, array)
        return array


@dataclass
class Tensor:
    device: Device
    storage: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    values: Part | None = None
    indices: Part | None = None
    indptr: Part | None = None

    @classmethod
    def of(cls, device: Device, array: "NDArray[Any] | Sparse | Tensor") -> "Tensor":
        if isinstance(array, Tensor):
            return array
        if not isinstance(array, Sparse):
            return cls(device, DENSE, array.shape, array.dtype, Part(device, array))
        values, indices = Part(device, array.values), Part(device, array.indices)
        indptr = None if array.indptr is None else Part(device, array.indptr)
        storage = CSR if indptr else ROW_SPARSE
        return cls(device, storage, array.shape, values.dtype, values, indices, indptr)

    @classmethod
    def output(cls, device: Device, storage: int, shape: tuple[int, ...], dtype: Any) -> "Tensor":
        """A sparse one has no parts until the operator asks for them."""
        values = Part.of_junk(device, shape, dtype) if storage == DENSE else None
        return cls(device, storage, shape, np.dtype(dtype), values)

    def make_room(self, entries: int, indptr_length: int) -> None:
        row = self.shape[1:] if self.storage == ROW_SPARSE else ()
        self.values = Part.of_junk(self.device, (entries, *row), self.dtype)
        self.indices = Part.of_junk(self.device, (entries,), np.int64)
        if self.storage == CSR:
            self.indptr = Part.of_junk(self.device, (indptr_length,), np.int64)

    def misaligned(self) -> "Tensor":
        """A dense copy that starts one element into its allocation, as a slice may."""
        whole = Part(self.device, np.insert(self.get().ravel(), 0, 0))
        whole.memory = Memory(whole.memory.address + self.dtype.itemsize, whole.memory)
        whole.shape = self.shape
        return Tensor(self.device, DENSE, self.shape, self.dtype, whole)

    def get(self) -> Any:
        assert self.values, "the operator left an output without storage"
        if not self.indices:
            return self.values.get()
        indptr = self.indptr.get() if self.indptr else None
        return Sparse(self.shape, self.values.get(), self.indices.get(), indptr)
