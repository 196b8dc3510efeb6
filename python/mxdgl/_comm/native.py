"""Gives the plugin the MPI that mpi4py has loaded. See src/kernel/ranks/mpi.h."""

import ctypes
import os
import threading
from collections.abc import Callable
from ctypes import byref, c_double, c_int, c_size_t, c_void_p
from typing import Any

from mxdgl._mxnet import plugin

_DEFAULT_TIMEOUT_SECONDS = 60


class NativeMpi(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("MPI_Isend", "MPI_Irecv", "MPI_Test", "MPI_Cancel")),
        *((name, c_size_t) for name in ("byte_type", "requests", "replies")),
        *((name, c_int) for name in ("any_source", "rank", "size")),
    )


def describe(mpi: Any, requests: Any, replies: Any) -> NativeMpi:
    library = ctypes.CDLL(mpi.__file__)  # Its symbols include those of the MPI that it links to.
    functions = (ctypes.cast(library[name], c_void_p) for name, *_ in NativeMpi._fields_[:4])
    handles = (x.handle for x in (mpi.BYTE, requests, replies))
    return NativeMpi(*functions, *handles, mpi.ANY_SOURCE, requests.rank, requests.size)


def start_heartbeat(native: NativeMpi) -> Callable[[], None]:
    """Returns the function that stops it. The thread runs no Python, so nothing can starve it."""
    text = os.environ.get("MXDGL_TIMEOUT") or str(_DEFAULT_TIMEOUT_SECONDS)
    if not text.isdecimal():
        raise ValueError(f"MXDGL_TIMEOUT must be a whole number of seconds, or 0, got {text!r}")
    arguments = byref(native), c_double(int(text))
    thread = threading.Thread(
        target=plugin.LIBRARY.mxdgl_run_heartbeat,
        args=arguments,
        name="mxdgl-heartbeat",
        daemon=True,
    )
    thread.start()

    def stop() -> None:
        plugin.LIBRARY.mxdgl_stop_heartbeat()
        thread.join()

    return stop
