"""A file that rank 0 opens.

Every rank that can see the file reads or writes its own range of each sharded table.
"""

import contextlib
import math
import os
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import IO, NamedTuple

import numpy as np
from mxdgl._comm import World
from mxdgl._storage.tables import ShardedTable, Table, row_blocks

_BLOCK_BYTES = 16 << 20
_POLYNOMIAL, _ONE = 0xEDB88320, 1 << 31  # Of CRC-32, whose highest bit is the lowest power.


class Checksum(NamedTuple):
    """The CRC-32 of some bytes."""

    crc: int = 0
    length: int = 0

    @classmethod
    def of(cls, pieces: Iterable[bytes]) -> "Checksum":
        crc = length = 0
        for piece in pieces:
            crc, length = zlib.crc32(piece, crc), length + len(piece)
        return cls(crc, length)

    def combine(self, *others: Iterable[int]) -> "Checksum":
        """The checksum of these bytes followed by others', without reading any."""
        crc, length = self
        for other, count in others:
            square, bits = _ONE >> 8, count  # A byte multiplies the polynomial by x^8.
            while bits and crc:
                crc = _multiply(crc, square) if bits & 1 else crc
                square, bits = _multiply(square, square), bits >> 1
            crc, length = crc ^ other, length + count
        return Checksum(crc, length)


def _multiply(a: int, b: int) -> int:
    product = 0
    for bit in range(32):
        product ^= b if a & _ONE >> bit else 0
        b = b >> 1 ^ (_POLYNOMIAL if b & 1 else 0)
    return product


def checksum_of(file: IO[bytes], span: range) -> Checksum:
    file.seek(span.start)
    return Checksum.of(file.read(min(span.stop - x, 1 << 20)) for x in span[:: 1 << 20])


def blocks_of(table: Table, rows: range | None = None) -> list[slice]:
    """Runs of `rows`, or of all rows, that are short enough to hold in memory."""
    rows = range(table.shape[0]) if rows is None else rows
    blocks = row_blocks(len(rows), row_bytes(table), _BLOCK_BYTES) if row_bytes(table) else []
    return [slice(rows.start + x.start, rows.start + x.stop) for x in blocks]


def row_bytes(table: Table) -> int:
    return math.prod(table.shape[1:]) * np.dtype(table.dtype).itemsize


class SharedFile:
    """All ranks make each call together. Without a shared file system, rank 0 does all the work."""

    def __init__(
        self,
        ranks: World,
        step: str,
        file: IO[bytes] | None,
        mode: str,
        closing: contextlib.ExitStack,
    ) -> None:
        """`file` is None on all ranks but the first."""
        self._ranks, self._step = ranks, step
        path, identity = ranks.allgather(file and (os.path.abspath(file.name), _identity(file)))[0]
        if ranks.rank:
            with contextlib.suppress(OSError):
                opened = closing.enter_context(open(path, mode))  # noqa: SIM115
                # Another host may have an older file at the same path.
                file = opened if _identity(opened) == identity else None
        self._file = file
        has_file = ranks.allgather(file is not None)
        self._place, self.num_ranks = sum(has_file[: ranks.rank]), sum(has_file)

    def sharded_among(self, tables: Mapping[str, Table]) -> dict[str, ShardedTable]:
        """The sharded ones of `tables`, sorted by name. It fails unless all ranks have the same."""
        found = {name: x for name, x in sorted(tables.items()) if isinstance(x, ShardedTable)}
        text = ascii([(name, x.shape, np.dtype(x.dtype).name) for name, x in found.items()])
        # A barrier compares only the start of a long text.
        self._ranks.barrier(f"{self._step} with tables {zlib.crc32(text.encode()):08x}: {text}")
        return found

    def checksum(self, length: int) -> Checksum:
        """The checksum of the file's first `length` bytes."""
        return self._divide(length, checksum_of)

    def write_rows(self, table: ShardedTable, offset: int) -> Checksum:
        def write(file: IO[bytes], rows: range) -> Checksum:
            def store(block: slice) -> bytes:
                file.write(data := table.read_block(block).tobytes())
                return data

            file.seek(offset + rows.start * row_bytes(table))
            checksum = Checksum.of(map(store, blocks_of(table, rows)))
            file.flush()
            os.fsync(file.fileno())
            return checksum

        return self._divide(table.shape[0], write)

    def read_rows(self, table: ShardedTable, offset: int) -> None:
        def read(file: IO[bytes], rows: range) -> Checksum:
            file.seek(offset + rows.start * row_bytes(table))
            for block in blocks_of(table, rows):
                data = file.read((block.stop - block.start) * row_bytes(table))
                values = np.frombuffer(data, table.dtype).reshape(-1, *table.shape[1:])
                table.write_block(block, values)
            return Checksum()

        self._divide(table.shape[0], read)

    def _divide(self, count: int, work: Callable[[IO[bytes], range], Checksum]) -> Checksum:
        """The shares are those of a table in equal ranges, so each rank moves its own rows."""
        start, stop = (count * i // self.num_ranks for i in (self._place, self._place + 1))

        def own_share() -> Checksum:
            return work(self._file, range(start, stop)) if self._file else Checksum()

        return Checksum().combine(*self._ranks.on_each_rank(self._step, own_share))


def _identity(file: IO[bytes]) -> str:
    """Its length and its last bytes, which in an archive are a checksum of the rest."""
    length = file.seek(0, os.SEEK_END)
    file.seek(max(length - 8, 0))
    return f"{length} {file.read().hex()}"
