"""Ends a whole job when one of its ranks fails. The others would wait for that one for ever."""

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
"""What a rank that ends well does last."""
at_os_exit: list[Callable[[], object]] = []
"""What it does after that if it skips the libraries' own exit handlers."""


def watch(abort: Callable[[], object], rank: int | None = None) -> None:
    """From now on, an uncaught exception in any thread, or an exit that fails, calls `abort`."""
    global _abort, _who
    if _abort is None:
        sys.excepthook = _ending_after(sys.excepthook)
        threading.excepthook = _ending_after(threading.excepthook)
        sys.exit = _exit
        os._exit = partial(_exit_at_once, os.getpid())
        atexit.register(_finish, os.getpid())
    _abort, _who = abort, _who if rank is None else f"rank {rank}"


def end_job(reason: str) -> NoReturn:
    for stream, text in (sys.stdout, ""), (sys.stderr, f"mxdgl: {_who} ends the job: {reason}\n"):
        with contextlib.suppress(OSError, ValueError):
            stream.write(text)
            stream.flush()
    time.sleep(0.1)  # Or the launcher may not pass the message on.
    if _abort:
        _abort()
    _os_exit(1)


def _exit(status: Any = None, /) -> NoReturn:
    """Python tells an exit handler nothing of the status."""
    global _last_exit
    _last_exit = SystemExit(status)
    raise _last_exit


def _exit_at_once(pid: int, status: int) -> NoReturn:
    """The launcher would kill the other ranks, and then report this rank's status as the job's."""
    if os.getpid() == pid:
        if status:
            end_job(f"os._exit({status})")
        for step in (*at_exit, *at_os_exit):
            step()
    _os_exit(status)


def _finish(pid: int) -> None:
    if os.getpid() != pid:
        return
    if _last_exit and _last_exit.code:
        # A frame that caught it has moved on since.
        trace = _last_exit.__traceback__
        if not trace or trace.tb_frame.f_lasti == trace.tb_lasti:
            end_job(f"sys.exit({_last_exit.code!r})")
    for step in at_exit:
        step()


def _ending_after(report: Callable[..., object]) -> Callable[..., None]:
    pid = os.getpid()

    def hook(*arguments: Any) -> None:
        report(*arguments)
        kind = getattr(arguments[0], "exc_type", arguments[0])
        if os.getpid() == pid and kind is not SystemExit:
            end_job(f"an uncaught {kind.__name__}")

    return hook
