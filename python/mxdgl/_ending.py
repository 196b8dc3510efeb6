"""Ends a whole job when one of its ranks fails. The others would wait for that one for ever."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NoReturn

_abort: Callable[[], object] | None = None
_who = "a rank"


def watch(abort: Callable[[], object], rank: int | None = None) -> None:
    """From now on, an uncaught exception in any thread of this process calls `abort`."""
    global _abort, _who
    if _abort is None:
        sys.excepthook = _ending_after(sys.excepthook)
        threading.excepthook = _ending_after(threading.excepthook)
    _abort, _who = abort, _who if rank is None else f"rank {rank}"


def end_job(reason: str) -> NoReturn:
    for stream, text in (sys.stdout, ""), (sys.stderr, f"mxdgl: {_who} ends the job: {reason}\n"):
        with contextlib.suppress(OSError, ValueError):
            stream.write(text)
            stream.flush()
    time.sleep(0.1)  # Or the launcher may not pass the message on.
    if _abort:
        _abort()
    os._exit(1)


def _ending_after(report: Callable[..., object]) -> Callable[..., None]:
    pid = os.getpid()

    def hook(*arguments: Any) -> None:
        report(*arguments)
        kind = getattr(arguments[0], "exc_type", arguments[0])
        if os.getpid() == pid and kind is not SystemExit:
            end_job(f"an uncaught {kind.__name__}")

    return hook
