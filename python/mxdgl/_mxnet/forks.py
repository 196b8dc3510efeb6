"""MXNet stops its engine around every fork. A thread that is inside MXNet then hangs or crashes,
and an error that nobody has read aborts the process.
"""

import os
import threading
import warnings

import mxnet as mx


def fork_lock() -> threading.RLock:
    """A lock that every later fork waits for. Locks are never freed, so reuse them."""
    lock = threading.RLock()
    # These are C functions, so no signal handler can raise between taking and releasing the lock.
    os.register_at_fork(
        before=lock.acquire,
        after_in_parent=lock.release,
        after_in_child=lock._at_fork_reinit,  # type: ignore[attr-defined]
    )
    return lock


def raise_pending_errors() -> None:
    """Call this before a fork, whose own hook can only warn of an operator that has failed."""
    mx.nd.waitall()


def _drain_engine() -> None:
    try:
        raise_pending_errors()
    except mx.MXNetError as error:
        warnings.warn(
            f"an operator failed before this fork, so its results are undefined: {error}",
            RuntimeWarning,
            stacklevel=2,
        )


# Fork hooks run in reverse order, so this one runs once every `fork_lock` is held.
os.register_at_fork(before=_drain_engine)
