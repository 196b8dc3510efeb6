"""Finds the plugin and loads it into MXNet, once."""

import ctypes
import os
from importlib.util import find_spec
from pathlib import Path

from mxdgl._version import __version__
from mxnet.base import _LIB, MXNetError, OpHandle, check_call

_REBUILD = (
    "Build it again with `pip install --force-reinstall --no-deps .` in mxdgl's source folder, "
    "or set MXDGL_LIBRARY to a libmxdgl.so built from the same source."
)


def _locate() -> Path:
    if os.environ.get("MXDGL_LIBRARY"):
        candidates = [Path(os.environ["MXDGL_LIBRARY"])]
    else:
        # An editable install spreads the package over two folders.
        spec = find_spec("mxdgl")
        folders = (spec and spec.submodule_search_locations) or []
        candidates = [Path(folder, "libmxdgl.so") for folder in folders]
    for candidate in candidates:
        if candidate.is_file():
            return candidate.resolve()
    raise ImportError(f"mxdgl's plugin is not at {' or '.join(map(str, candidates))}. {_REBUILD}")


def _open(path: Path) -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(path))
        library.mxdgl_version.restype = ctypes.c_char_p
    except (OSError, AttributeError) as error:
        raise ImportError(f"{path} is not a usable mxdgl plugin ({error}). {_REBUILD}") from error
    version = library.mxdgl_version().decode()
    if version != __version__:
        raise ImportError(f"{path} is version {version}, but mxdgl is {__version__}. {_REBUILD}")
    return library


def _register(path: Path) -> None:
    # MXNet cannot register an operator over and over, and the user may have loaded the plugin.
    if _LIB.NNGetOpHandle(b"_contrib_spmm", ctypes.byref(OpHandle())) == 0:
        return
    # mx.library.load would also overwrite MXNet's hand-written functions with generated ones.
    try:
        check_call(_LIB.MXLoadLib(os.fsencode(path), 0))
    except MXNetError as error:
        advice = "" if "instruction set" in str(error) else _REBUILD
        raise ImportError(f"MXNet cannot load {path}: {error}\n{advice}") from None


PATH = _locate()
LIBRARY = _open(PATH)
_register(PATH)


def check(succeeded: int) -> None:
    """Raises the plugin's last error if one of its own C functions returned failure."""
    if not succeeded:
        message = ctypes.c_char_p()
        LIBRARY._msgGet(0, ctypes.byref(message))
        raise ValueError((message.value or b"").decode(errors="replace"))
