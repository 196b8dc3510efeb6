"""Our own files: a zip of .npy arrays and a JSON header, which `numpy.load` can read too.

Nothing is pickled. Arrays pass through in blocks of rows, so they may be sharded, or larger than
the free memory.
"""

import contextlib
import errno
import fcntl
import glob
import json
import math
import os
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._paths import FilePath
from mxdgl._world import ALONE, World

_HEADER = "header.json"
_BLOCK_BYTES = 16 << 20
_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    json.JSONDecodeError,
    UnicodeError,
    EOFError,
    KeyError,
    TypeError,
    NotImplementedError,
    RuntimeError,
    zlib.error,
)


def _row_blocks(table: Any) -> Iterator[slice]:
    row_bytes = math.prod(table.shape[1:]) * np.dtype(table.dtype).itemsize
    if row_bytes:
        step, count = max(_BLOCK_BYTES // row_bytes, 1), table.shape[0]
        yield from (slice(first, min(first + step, count)) for first in range(0, count, step))


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Whatever happens, `path` holds either its old content or all of the new."""
    path = path.resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
    stem = f".{path.name[:50]}."
    for leftover in path.parent.glob(f"{glob.escape(stem)}{'?' * 8}.partial"):
        # Unless its writer was killed, it is locked.
        with contextlib.suppress(OSError), leftover.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            leftover.unlink()
    partial = path.with_name(f"{stem}{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("xb") as file:
            with contextlib.suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(file, fcntl.LOCK_EX)
            yield file
            file.flush()
            os.fsync(file.fileno())
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_archive(
    path: FilePath,
    kind: str,
    version: int,
    header: Mapping[str, Any],
    tables: Mapping[str, Any],
    ranks: World = ALONE,
) -> None:
    """A table is a NumPy array or a DistTensor. All the `ranks` call this, and the first writes."""

    def write() -> None:
        text = json.dumps({"format": kind, "version": version, **header}, default=_plain_number)
        with _replacing(Path(path)) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(_HEADER, text)
            for name, table in tables.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    _write_table(member, table)

    ranks.on_first_rank(f"saving a {kind}", write)


def _plain_number(value: object) -> Any:
    if not isinstance(value, np.generic):
        raise TypeError(f"JSON cannot hold a {type(value).__name__}")
    return value.item()


def _write_table(member: IO[bytes], table: Any) -> None:
    layout = {"descr": np.dtype(table.dtype).str, "fortran_order": False, "shape": table.shape}
    np.lib.format.write_array_header_1_0(member, layout)
    for block in _row_blocks(table):
        member.write(
            (table[block] if isinstance(table, np.ndarray) else table._read_block(block)).tobytes()
        )


class Archive:
    """A file from `write_archive`. In a `with`, any damage found is a ValueError naming it.

    All the `ranks` make each call, and the first reads.
    """

    def __init__(
        self, path: FilePath, kind: str, latest_version: int, ranks: World = ALONE
    ) -> None:
        self.path, self._kind, self._ranks = path, kind, ranks
        self._closing = contextlib.ExitStack()
        with self._closing:
            self.header: dict[str, Any] = self._on_first_rank(lambda: self._open(latest_version))
            self._closing = self._closing.pop_all()

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._closing.close()
        if isinstance(error, KeyError):
            raise self._damaged(error) from error

    def verify(self, tables: Mapping[str, Any]) -> None:
        """Reads what `read_into` would, and changes nothing."""
        self._on_first_rank(lambda: self._read(tables, stores=False))

    def read_into(self, tables: Mapping[str, Any]) -> None:
        self._on_first_rank(lambda: self._read(tables, stores=True))

    def read_arrays(self, names: list[str]) -> dict[str, NumpyArray]:
        """For a world of one."""

        def read(name: str) -> NumpyArray:
            with self._zip.open(f"{name}.npy") as member:
                shape, dtype = self._read_layout(member)
            if (
                dtype.hasobject
                or not shape
                or math.prod(shape) * dtype.itemsize > self._zip.getinfo(f"{name}.npy").file_size
            ):
                raise EOFError(f"{name} is not what it declares")
            self._read({name: (table := np.empty(shape, dtype))}, stores=True)
            return table

        return self._on_first_rank(lambda: {name: read(name) for name in names})

    def _read_layout(self, member: IO[bytes]) -> tuple[tuple[int, ...], "np.dtype[Any]"]:
        try:
            np.lib.format.read_magic(member)
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        except Exception as error:  # NumPy's parser raises many kinds.
            raise self._damaged(error) from error
        return shape, dtype

    def _on_first_rank(self, function: Callable[[], Any]) -> Any:
        def guarded() -> Any:
            try:
                return function()
            except _SIGNS_OF_DAMAGE as error:
                raise self._damaged(error) from error
            except OSError as error:
                if error.errno in (errno.EINVAL, None):  # From a damaged offset or method.
                    raise self._damaged(error) from error
                raise

        return self._ranks.on_first_rank(f"loading a {self._kind}", guarded)

    def _open(self, latest_version: int) -> Any:
        self._zip = self._closing.enter_context(zipfile.ZipFile(self.path))
        header = json.loads(self._zip.read(_HEADER))
        if header["format"] != self._kind:
            raise ValueError(f"{self.path} must be a {self._kind}, but is a {header['format']}")
        if header["version"] > latest_version:
            raise ValueError(
                f"{self.path} is in format {header['version']}; upgrade mxdgl to read it"
            )
        return header

    def _read(self, tables: Mapping[str, Any], stores: bool) -> None:
        for name, table in tables.items():
            if f"{name}.npy" not in self._zip.NameToInfo:
                raise ValueError(f"{self.path} holds no {name}")
            store = table.__setitem__ if isinstance(table, np.ndarray) else table._write_block
            for block, rows in self._blocks(name, table):
                if stores:
                    store(block, rows)

    def _blocks(self, name: str, table: Any) -> Iterator[tuple[slice, NumpyArray]]:
        with self._zip.open(f"{name}.npy") as member:
            shape, dtype = self._read_layout(member)
            if (shape, dtype) != (table.shape, table.dtype):
                raise ValueError(
                    f"{self.path}: {name} must be {np.dtype(table.dtype)} of shape {table.shape}, "
                    f"got {dtype} of shape {shape}"
                )
            for block in _row_blocks(table):
                rows = np.empty((block.stop - block.start, *shape[1:]), dtype)
                if member.readinto(rows.reshape(-1).view(np.uint8)) != rows.nbytes:  # type: ignore[attr-defined]
                    raise EOFError(f"{name} ends early")
                yield block, rows

    def _damaged(self, error: BaseException) -> ValueError:
        return ValueError(f"{self.path} is cut short, damaged, or not a {self._kind}: {error}")
