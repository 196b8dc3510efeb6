"""What a piece of code asks of the GPU."""

import contextlib
import ctypes
import gc

import mxnet as mx

GPU = mx.gpu()
_mock = ctypes.CDLL("libmock_runtime.so")
_mock.mock_take_skipped.restype = ctypes.c_char_p


class Usage(ctypes.Structure):
    """`waits` are those of mxdgl's operators. `skipped` names MXNet's kernels that did nothing."""

    _fields_ = tuple(
        (name, ctypes.c_size_t)
        for name in ("peak_bytes", "waits", "sorts", "bytes_to_host", "bytes_to_device")
    )

    def take(self):
        mx.nd.waitall()
        _mock.stand_in_take_counts(ctypes.byref(self))
        self.skipped = _mock.mock_take_skipped().decode().split()


@contextlib.contextmanager
def without_kernels():
    """mxdgl's operators allocate as usual, but their kernels do nothing."""
    _mock.stand_in_skip_kernels(True)
    try:
        yield
        mx.nd.waitall()
    finally:
        _mock.stand_in_skip_kernels(False)


def later_step(step):
    """The usage of `step` once its graphs are prepared."""
    step()
    with measured() as usage:
        step()
    return usage


@contextlib.contextmanager
def measured():
    """The peak is what the code adds to the memory that was in use."""
    before, usage = Usage(), Usage()
    gc.collect()
    before.take()
    before.take()
    yield usage
    usage.take()
    usage.peak_bytes -= before.peak_bytes
