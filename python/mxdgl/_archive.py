"""Our own files: a zip of .npy arrays and a JSON header, which `numpy.load` can read too.

Nothing is pickled. Arrays pass through in blocks of rows, so they may be sharded, or larger than
the free memory.
"""

import contextlib
import json
import math
import os
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any, TypeAlias

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray

FilePath: TypeAlias = str | os.PathLike[str]

_HEADER = "header.json"
_BLOCK_BYTES = 16 << 20


def row_blocks(table: Any) -> Iterator[slice]:
    row_bytes = math.prod(table.shape[1:]) * np.dtype(table.dtype).itemsize
    if row_bytes:
        step, count = max(_BLOCK_BYTES // row_bytes, 1), table.shape[0]
        yield from (slice(first, min(first + step, count)) for first in range(0, count, step))


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Whatever happens, `path` holds either its old content or all of the new."""
    path = path.resolve()
    partial = path.with_name(f".{path.name[:200]}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_archive(
    path: FilePath, kind: str, version: int, header: Mapping[str, Any], arrays: Mapping[str, Any]
) -> None:
    text = json.dumps({"format": kind, "version": version, **header}, default=lambda x: x.item())
    with _replacing(Path(path)) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_HEADER, text)
        for name, table in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                layout = {
                    "descr": np.dtype(table.dtype).str,
                    "fortran_order": False,
                    "shape": table.shape,
                }
                np.lib.format.write_array_header_1_0(member, layout)
                for block in row_blocks(table):
                    rows = table[block]
                    member.write(
                        (rows.asnumpy() if isinstance(rows, mx.nd.NDArray) else rows).tobytes()
                    )


class Archive:
    """A file from `write_archive`. In a `with`, any damage found is a ValueError naming it."""

    def __init__(self, path: FilePath, kind: str, latest_version: int) -> None:
        self.path, self._kind = path, kind
        try:
            self._zip = zipfile.ZipFile(path)
            self.header: dict[str, Any] = json.loads(self._zip.read(_HEADER))
            found, version = self.header["format"], int(self.header["version"])
        except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise self._damaged(error) from error
        if found != kind:
            raise ValueError(f"{path} must be a {kind}, but is a {found}")
        if version > latest_version:
            raise ValueError(f"{path} is in format {version}; upgrade mxdgl to read it")

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._zip.close()
        if isinstance(error, zipfile.BadZipFile | EOFError | KeyError):
            raise self._damaged(error) from error

    def verify(self, tables: Mapping[str, Any]) -> None:
        """Reads what `read_into` would, and changes nothing."""
        for name, table in tables.items():
            for _ in self._blocks(name, table):
                pass

    def read_into(self, tables: Mapping[str, Any]) -> None:
        for name, table in tables.items():
            for block, rows in self._blocks(name, table):
                table[block] = rows

    def _blocks(self, name: str, table: Any) -> Iterator[tuple[slice, NumpyArray]]:
        with self._zip.open(f"{name}.npy") as member:
            try:
                np.lib.format.read_magic(member)
                shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            except Exception as error:  # NumPy's parser raises many kinds.
                raise self._damaged(error) from error
            if (shape, dtype) != (table.shape, table.dtype):
                raise ValueError(
                    f"{self.path}: {name} must be {np.dtype(table.dtype)} of shape {table.shape}, "
                    f"got {dtype} of shape {shape}"
                )
            for block in row_blocks(table):
                rows = np.empty((block.stop - block.start, *shape[1:]), dtype)
                if member.readinto(rows.reshape(-1).view(np.uint8)) != rows.nbytes:  # type: ignore[attr-defined]
                    raise EOFError(f"{name} ends early")
                yield block, rows

    def _damaged(self, error: BaseException) -> ValueError:
        return ValueError(f"{self.path} is cut short, damaged, or not a {self._kind}: {error}")
