"""What MXNet gives an operator beside its arrays: memory, a stream and a generator."""

import ctypes
import weakref
from ctypes import byref, c_size_t, c_void_p
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray


class Memory:
    """Bytes on a device, which are freed with this."""

    def __init__(self, address: int, owner: object = None) -> None:
        self.address, self._owner = address, owner


class Device(Protocol):
    kind: str
    stream: int | None
    generator: Memory

    def upload(self, array: NDArray[Any]) -> Memory: ...
    def download(self, memory: Memory, out: NDArray[Any]) -> None: ...
    def wait(self) -> None: ...
    def seed(self, seed: int) -> None:
        """Seed 0 makes the next key 0 on every device, so that their draws can be compared."""


class Cpu:
    kind = "cpu"
    stream: int | None = None

    def __init__(self) -> None:
        self.seed(0)

    def upload(self, array: NDArray[Any]) -> Memory:
        copy = array.copy()
        return Memory(copy.ctypes.data, copy)

    def download(self, memory: Memory, out: NDArray[Any]) -> None:
        ctypes.memmove(out.ctypes.data, memory.address, out.nbytes)

    def wait(self) -> None:
        pass

    def seed(self, seed: int) -> None:
        # A std::mt19937 is 624 words and the index of the next.
        self.generator = self.upload(np.r_[np.arange(1, 625) * seed, 0].astype(np.uint64))


class Gpu:
    """The first GPU, through CUDA's driver or the stand-in for it."""

    kind = "gpu"

    def __init__(self, driver: str = "libcuda.so.1") -> None:
        self.driver = ctypes.CDLL(driver)
        context, stream = c_void_p(), c_void_p()
        self._call("cuInit", 0)
        self._call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self._call("cuCtxSetCurrent", context)
        self._call("cuStreamCreate", byref(stream), 0)
        self.stream = stream.value
        self.seed(0)

    def upload(self, array: NDArray[Any]) -> Memory:
        memory = self.allocate(array.nbytes)
        self.write(memory.address, array)
        return memory

    def write(self, address: int, array: NDArray[Any]) -> None:
        array = np.ascontiguousarray(array)
        if array.size:
            pointers = c_void_p(address), c_void_p(array.ctypes.data)
            self._call("cuMemcpyHtoD_v2", *pointers, c_size_t(array.nbytes))

    def download(self, memory: Memory, out: NDArray[Any]) -> None:
        self.wait()
        if out.size:
            pointers = c_void_p(out.ctypes.data), c_void_p(memory.address)
            self._call("cuMemcpyDtoH_v2", *pointers, c_size_t(out.nbytes))

    def wait(self) -> None:
        self._call("cuCtxSynchronize")

    def seed(self, seed: int) -> None:
        # In cuRAND's Philox state, the key follows a counter and an output of 128 bits each.
        self.generator = self.upload(np.array([0, 0, 0, 0, seed, 0, 0, 0], np.uint64))

    def allocate(self, size: int) -> Memory:
        if size == 0:
            return Memory(0)
        address = c_void_p()
        self._call("cuMemAlloc_v2", byref(address), c_size_t(size))
        memory = Memory(address.value or 0)
        weakref.finalize(memory, self.driver.cuMemFree_v2, address)
        return memory

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.driver, name)(*arguments):
            raise RuntimeError(f"{name} failed with CUDA error {status}")
