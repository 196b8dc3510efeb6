"""Aborts the whole job when one rank fails, since the others would wait for it for ever."""

import atexit
import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

_abort: Callable[[], object] | None = None
_who = "a rank"
_last_exit: SystemExit | None = None
_os_exit = os._exit

at_exit: list[Callable[[], object]] = []
"""Functions to call when this rank exits successfully."""
at_os_exit: list[Callable[[], object]] = []
"""Functions to call after `at_exit` on `os._exit`, which skips the libraries' exit handlers."""


def install_hooks(abort: Callable[[], object], rank: int | None = None) -> None:
    """From now on, an uncaught exception in any thread, or an exit that fails, calls `abort`."""
    global _abort, _who
    if _abort is None:
        sys.excepthook = _aborting_after(sys.excepthook)
        threading.excepthook = _aborting_after(threading.excepthook)
        sys.exit = _exit
        os._exit = partial(_exit_at_once, os.getpid())
        atexit.register(_finish, os.getpid())
    _abort, _who = abort, _who if rank is None else f"rank {rank}"


def abort_job(reason: str) -> NoReturn:
    for stream, text in (sys.stdout, ""), (sys.stderr, f"mxdgl: {_who} ends the job: {reason}\n"):
        with contextlib.suppress(OSError, ValueError):
            stream.write(text)
            stream.flush()
    time.sleep(0.1)  # The launcher needs time to forward the message.
    if _abort:
        _abort()
    _os_exit(1)


def _exit(status: Any = None, /) -> NoReturn:
    """Replaces `sys.exit` to record the status, which Python does not give to exit handlers."""
    global _last_exit
    _last_exit = SystemExit(status)
    raise _last_exit


def _exit_at_once(pid: int, status: int) -> NoReturn:
    """Replaces `os._exit`, on which the launcher kills the other ranks and may report success."""
    if os.getpid() == pid:
        if status:
            abort_job(f"os._exit({status})")
        for step in (*at_exit, *at_os_exit):
            step()
    _os_exit(status)


def _finish(pid: int) -> None:
    if os.getpid() != pid:
        return
    if _last_exit and _last_exit.code:
        # If the program caught the SystemExit, the catching frame has run further since.
        trace = _last_exit.__traceback__
        if not trace or trace.tb_frame.f_lasti == trace.tb_lasti:
            abort_job(f"sys.exit({_last_exit.code!r})")
    for step in at_exit:
        step()


def _aborting_after(report: Callable[..., object]) -> Callable[..., None]:
    pid = os.getpid()

    def hook(*arguments: Any) -> None:
        report(*arguments)
        kind = getattr(arguments[0], "exc_type", arguments[0])
        if os.getpid() == pid and kind is not SystemExit:
            abort_job(f"an uncaught {kind.__name__}")

    return hook
