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
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from mxdgl._comm import SINGLE_RANK, World
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage.paths import FilePath
from mxdgl._storage.shared_file import SharedFile, blocks_of
from mxdgl._storage.tables import Table

HEADER = "header.json"
CHECKSUM_BYTES = 8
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


class Archive:
    """A file from `write_archive`. Opening verifies the whole file; damage is a ValueError.

    All the `ranks` make each call together. They share out the check and the sharded tables, and
    rank 0 reads the rest.
    """

    def __init__(
        self, path: FilePath, kind: str, latest_version: int, ranks: World = SINGLE_RANK
    ) -> None:
        self.path, self._kind, self._ranks = path, kind, ranks
        self._closing = contextlib.ExitStack()
        with self._closing:
            self._file: IO[bytes] | None = None
            opened = self._on_first_rank(self._open)
            self.header: dict[str, Any] = opened["header"]
            self._shared = SharedFile(ranks, f"loading a {kind}", self._file, "rb", self._closing)
            # Files of release 0.1.0 have checksums only for their members.
            found = "checksum" in self.header and self._shared.checksum(opened["length"])
            if found and f"{found.crc:08x}" != opened["checksum"]:
                raise self._damaged(zipfile.BadZipFile("a checksum is wrong"))
            self._on_first_rank(lambda: self._check_format(latest_version))
            self._closing = self._closing.pop_all()

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._closing.close()
        if isinstance(error, KeyError):
            raise self._damaged(error) from error

    def read_into(self, tables: Mapping[str, Table]) -> None:
        """Fills all the tables, or none if one does not fit. Every rank gets the NumPy arrays."""

        # Only a file with a checksum is known not to have been compressed.
        is_shared = self._shared.num_ranks > 1 and "checksum" in self.header
        shared = self._shared.sharded_among(tables) if is_shared else {}

        def read() -> list[int]:
            self._check_fit(tables)
            for name, table in tables.items():
                if name in shared:
                    continue
                store = table.__setitem__ if isinstance(table, np.ndarray) else table.write_block
                for block, rows in self._blocks(name, table):
                    store(block, rows)
            return list(map(self._offset_of_rows, shared))

        for sharded, offset in zip(shared.values(), self._on_first_rank(read), strict=True):
            self._shared.read_rows(sharded, offset)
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

    def _offset_of_rows(self, name: str) -> int:
        assert self._file
        entry = self._zip.getinfo(f"{name}.npy")
        with self._zip.open(entry) as member:
            self._read_layout(member)
            # The lengths of the member's name and of its extra field.
            self._file.seek(entry.header_offset + 26)
            return sum(struct.unpack("<HH", self._file.read(4)), self._file.tell()) + member.tell()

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

    def _open(self) -> dict[str, Any]:
        file = self._file = self._closing.enter_context(Path(self.path).open("rb"))  # noqa: SIM115
        try:
            self._zip = self._closing.enter_context(zipfile.ZipFile(file))
            header = json.loads(self._zip.read(HEADER))
            if "checksum" not in header and self._zip.testzip():
                raise zipfile.BadZipFile("a checksum is wrong")
        except (ValueError, OverflowError) as error:  # From a damaged offset.
            raise self._damaged(error) from error
        length = file.seek(-CHECKSUM_BYTES, os.SEEK_END)
        return {"header": header, "length": length, "checksum": file.read().decode("latin-1")}

    def _check_format(self, latest_version: int) -> None:
        header = self.header
        if header["format"] != self._kind:
            raise ValueError(f"{self.path} must be a {self._kind}, but is a {header['format']}")
        if header["version"] > latest_version:
            raise ValueError(
                f"{self.path} is in format {header['version']}; upgrade mxdgl to read it"
            )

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
            for block in blocks_of(table):
                rows = np.empty((block.stop - block.start, *shape[1:]), dtype)
                if member.readinto(rows.reshape(-1).view(np.uint8)) != rows.nbytes:  # type: ignore[attr-defined]
                    raise EOFError(f"{name} ends early")
                yield block, rows

    def _damaged(self, error: BaseException) -> ValueError:
        return ValueError(f"{self.path} is cut short, damaged, or not a {self._kind}: {error}")
