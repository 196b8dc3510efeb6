"""The type of a path, and atomic writes to a file."""

import contextlib
import fcntl
import glob
import os
import stat
import uuid
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]


@contextlib.contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """Whatever happens, `path` holds either its old content or all of the new.

    The file keeps its permissions, and its owner and group as far as this process may give them.
    """
    path = Path(path).resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
    stem = f".{path.name[:50]}."
    for leftover in path.parent.glob(f"{glob.escape(stem)}{'?' * 8}.partial"):
        # A partial file that is not locked was left by a writer that was killed.
        with contextlib.suppress(OSError), leftover.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            leftover.unlink()
    old = path.stat() if path.exists() else None
    staged = path.with_name(f"{stem}{uuid.uuid4().hex[:8]}.partial")
    try:
        # The old file may be private, so only the owner can open its replacement until it is done.
        with open(staged, "x+b", opener=partial(os.open, mode=0o600 if old else 0o666)) as file:
            with contextlib.suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(file, fcntl.LOCK_EX)
            yield file
            file.flush()
            if old:
                _copy_access(old, file.fileno())
            os.fsync(file.fileno())
            staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)


def _copy_access(old: os.stat_result, descriptor: int) -> None:
    # The user may lack the right to make these changes, or the file system may not support them.
    for owner, group in (-1, old.st_gid), (old.st_uid, -1):
        with contextlib.suppress(OSError):
            os.fchown(descriptor, owner, group)
    with contextlib.suppress(OSError):
        os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
