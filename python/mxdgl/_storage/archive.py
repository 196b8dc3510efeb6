"""mxdgl's file format: a zip of .npy arrays and a JSON header, which `numpy.load` can read too.

Nothing is pickled. Arrays pass through in blocks of rows, so they may be sharded, or larger than
the free memory. The zip's comment, which ends the file, is a CRC-32 of all that comes before it.
"""

import contextlib
import errno
import json
import lzma
import math
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from mxdgl._comm import SINGLE_RANK, World
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage.paths import FilePath, replacing
from mxdgl._storage.tables import Table, row_blocks

_HEADER = "header.json"
_BLOCK_BYTES = 16 << 20
_CHECKSUM_BYTES = 8
_CORRUPTION_ERRORS = (
    zipfile.BadZipFile,
    json.JSONDecodeError,
    UnicodeError,
    EOFError,
    KeyError,
    TypeError,
    NotImplementedError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
)


def _row_blocks(table: Table) -> list[slice]:
    row_bytes = math.prod(table.shape[1:]) * np.dtype(table.dtype).itemsize
    return row_blocks(table.shape[0], row_bytes, _BLOCK_BYTES) if row_bytes else []


def _checksum(file: IO[bytes]) -> bytes:
    """The CRC-32 of all before the stored checksum, at which the file is left positioned."""
    length, crc = file.seek(0, os.SEEK_END) - _CHECKSUM_BYTES, 0
    file.seek(0)
    for first in range(0, length, 1 << 20):
        crc = zlib.crc32(file.read(min(length - first, 1 << 20)), crc)
    return b"%08x" % crc


def write_archive(
    path: FilePath,
    kind: str,
    version: int,
    header: Mapping[str, Any],
    tables: Mapping[str, Table],
    ranks: World = SINGLE_RANK,
) -> None:
    """All the `ranks` call this together, and rank 0 writes the file."""

    def write() -> None:
        own = {"format": kind, "version": version, "checksum": "crc32"}
        text = json.dumps(own | dict(header), default=_plain_number)
        with replacing(path) as file:
            with zipfile.ZipFile(file, "w") as archive:
                archive.comment = bytes(_CHECKSUM_BYTES)
                archive.writestr(_HEADER, text)
                for name, table in tables.items():
                    if "\0" in name:  # A zip would cut the name there.
                        raise ValueError(f"a {kind} cannot hold the name {name!r}")
                    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                        _write_table(member, table)
            file.write(_checksum(file))

    ranks.on_first_rank(f"saving a {kind}", write)


def _plain_number(value: object) -> Any:
    if not isinstance(value, np.generic):
        raise TypeError(f"JSON cannot hold a {type(value).__name__}")
    return value.item()


def _write_table(member: IO[bytes], table: Table) -> None:
    shape = tuple(map(int, table.shape))
    layout = {"descr": np.dtype(table.dtype).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(member, layout)
    for block in _row_blocks(table):
        rows = table[block] if isinstance(table, np.ndarray) else table.read_block(block)
        member.write(rows.tobytes())


class Archive:
    """A file from `write_archive`. Opening verifies the whole file; damage is a ValueError.

    All the `ranks` make each call together, and rank 0 reads the file.
    """

    def __init__(
        self, path: FilePath, kind: str, latest_version: int, ranks: World = SINGLE_RANK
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

    def read_into(self, tables: Mapping[str, Table]) -> None:
        """Fills all the tables, or none if one does not fit. Every rank gets the NumPy arrays."""

        def read() -> None:
            self._check_fit(tables)
            for name, table in tables.items():
                store = table.__setitem__ if isinstance(table, np.ndarray) else table.write_block
                for block, rows in self._blocks(name, table):
                    store(block, rows)

        self._on_first_rank(read)
        for _, table in sorted(tables.items()):
            if isinstance(table, np.ndarray):
                self._ranks.broadcast(table)

    def read_arrays(self, names: Iterable[str]) -> dict[str, NumpyArray]:
        layouts = self._on_first_rank(lambda: {name: self._layout_of(name) for name in names})
        arrays = {name: np.empty(*layout) for name, layout in layouts.items()}
        self.read_into(arrays)
        return arrays

    def _layout_of(self, name: str) -> tuple[tuple[int, ...], str]:
        if f"{name}.npy" not in self._zip.NameToInfo:
            raise ValueError(f"{self.path} holds no {name}")
        with self._zip.open(f"{name}.npy") as member:
            shape, dtype = self._read_layout(member)
            size = self._zip.getinfo(f"{name}.npy").file_size - member.tell()
        if dtype.hasobject or not shape or math.prod(shape) * dtype.itemsize != size:
            raise EOFError(f"{name} is not what it declares")
        return shape, dtype.str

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
            except _CORRUPTION_ERRORS as error:
                raise self._damaged(error) from error
            except OSError as error:
                if error.errno in (errno.EINVAL, None):  # From a damaged offset or method.
                    raise self._damaged(error) from error
                raise

        return self._ranks.on_first_rank(f"loading a {self._kind}", guarded)

    def _open(self, latest_version: int) -> Any:
        file = self._closing.enter_context(Path(self.path).open("rb"))  # noqa: SIM115
        try:
            self._zip = self._closing.enter_context(zipfile.ZipFile(file))
            header = json.loads(self._zip.read(_HEADER))
            # Files of release 0.1.0 have checksums only for their members.
            has_checksum = "checksum" in header
            if _checksum(file) != file.read() if has_checksum else self._zip.testzip():
                raise zipfile.BadZipFile("a checksum is wrong")
        except (ValueError, OverflowError) as error:  # From a damaged offset.
            raise self._damaged(error) from error
        if header["format"] != self._kind:
            raise ValueError(f"{self.path} must be a {self._kind}, but is a {header['format']}")
        if header["version"] > latest_version:
            raise ValueError(
                f"{self.path} is in format {header['version']}; upgrade mxdgl to read it"
            )
        return header

    def _check_fit(self, tables: Mapping[str, Table]) -> None:
        for name, table in tables.items():
            shape, dtype = self._layout_of(name)
            if (shape, np.dtype(dtype)) != (table.shape, table.dtype):
                raise ValueError(
                    f"{self.path}: {name} must be {np.dtype(table.dtype)} of shape {table.shape}, "
                    f"got {np.dtype(dtype)} of shape {shape}"
                )
            if isinstance(table, np.ndarray) and not table.flags.carray:
                raise ValueError(f"{self.path}: {name} must go into a writable, contiguous array")

    def _blocks(self, name: str, table: Table) -> Iterator[tuple[slice, NumpyArray]]:
        with self._zip.open(f"{name}.npy") as member:
            shape, dtype = self._read_layout(member)
            for block in _row_blocks(table):
                rows = np.empty((block.stop - block.start, *shape[1:]), dtype)
                if member.readinto(rows.reshape(-1).view(np.uint8)) != rows.nbytes:  # type: ignore[attr-defined]
                    raise EOFError(f"{name} ends early")
                yield block, rows

    def _damaged(self, error: BaseException) -> ValueError:
        return ValueError(f"{self.path} is cut short, damaged, or not a {self._kind}: {error}")
