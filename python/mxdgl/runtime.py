"""The threads and the instruction set that mxdgl's operators run on."""

import ctypes
import itertools
import operator

from mxdgl._mxnet import plugin

_library = plugin.LIBRARY
_library.mxdgl_isa.restype = ctypes.c_char_p
_library.mxdgl_supported_isa.restype = ctypes.c_char_p
_library.mxdgl_supported_isa.argtypes = [ctypes.c_size_t]
_library.mxdgl_set_num_threads.argtypes = [ctypes.c_int64]


def library_path() -> str:
    """The plugin's file, for `mx.library.load` or `MXLoadLib` in a program without mxdgl."""
    return str(plugin.PATH)


def has_cuda() -> bool:
    """Whether the plugin was built with CUDA kernels."""
    return bool(_library.mxdgl_has_cuda())


def get_num_threads() -> int:
    """MXDGL_NUM_THREADS, else OMP_NUM_THREADS, else the cores available to the process."""
    return _library.mxdgl_num_threads()


def set_num_threads(count: int) -> None:
    """Sets the thread count of mxdgl's operators. It changes neither MXNet's nor any result."""
    plugin.check(_library.mxdgl_set_num_threads(operator.index(count)))


def supported_isas() -> list[str]:
    """The instruction sets that this processor can run, from the narrowest to the widest."""
    names = map(_library.mxdgl_supported_isa, itertools.count())
    return [name.decode() for name in itertools.takewhile(bool, names)]


def get_isa() -> str:
    """The instruction set in use: MXDGL_ISA, else the widest supported."""
    return _library.mxdgl_isa().decode()


def set_isa(name: str) -> None:
    """Selects one of `supported_isas()`, for tests. Their results may differ in rounding."""
    plugin.check(_library.mxdgl_set_isa(name.encode()))
