"""Writes the format that archive.py describes."""

import contextlib
import io
import json
import zipfile
from collections.abc import Mapping
from typing import IO, Any

import numpy as np
from mxdgl._comm import SINGLE_RANK, World
from mxdgl._storage.archive import CHECKSUM_BYTES, HEADER
from mxdgl._storage.paths import FilePath, replacing
from mxdgl._storage.shared_file import Checksum, SharedFile, blocks_of, checksum_of
from mxdgl._storage.tables import ShardedTable, Table


def write_archive(
    path: FilePath,
    kind: str,
    version: int,
    header: Mapping[str, Any],
    tables: Mapping[str, Table],
    ranks: World = SINGLE_RANK,
) -> None:
    """All the `ranks` call this together. They share out the sharded tables, which come first.

    Rank 0 writes the rest, and puts the file in its place once all have finished.
    """
    step, own = f"saving a {kind}", {"format": kind, "version": version, "checksum": "crc32"}
    with contextlib.ExitStack() as staging:
        with ranks.collective(step):
            text = "" if ranks.rank else json.dumps(own | dict(header), default=_plain_number)
            for name in tables:
                if "\0" in name:  # A zip cuts it there.
                    raise ValueError(f"a {kind} cannot hold the name {name!r}")
            file = None if ranks.rank else staging.enter_context(replacing(path))
        members, checksum = [], Checksum()
        with contextlib.ExitStack() as closing:
            shared = SharedFile(ranks, step, file, "r+b", closing)
            for name, table in shared.sharded_among(tables).items():
                members.append(member := _Member(name, table, checksum.length, shared))
                checksum = checksum.combine(Checksum.of([member.headers]), member.rows)
        with ranks.collective(step):
            if file:
                _finish(file, members, checksum, text, tables)
            staging.close()


class _Member:
    """A sharded table, whose rows have been written behind the place for its headers."""

    def __init__(self, name: str, table: ShardedTable, offset: int, file: SharedFile) -> None:
        self.entry = entry = zipfile.ZipInfo(f"{name}.npy")
        entry.header_offset, entry.CRC, layout = offset, 0, _npy_header(table)
        self.rows = file.write_rows(table, offset + len(entry.FileHeader(zip64=True) + layout))
        entry.CRC, entry.file_size = Checksum.of([layout]).combine(self.rows)
        entry.compress_size, entry.external_attr = entry.file_size, 0o600 << 16
        self.headers = entry.FileHeader(zip64=True) + layout


def _finish(
    file: IO[bytes], members: list[_Member], start: Checksum, text: str, tables: Mapping[str, Table]
) -> None:
    """`start` is the members' checksum. Reading them back could find a host's cache stale."""
    for member in members:
        file.seek(member.entry.header_offset)
        file.write(member.headers)
    file.seek(start.length)
    with zipfile.ZipFile(file, "w") as archive:
        archive.comment = bytes(CHECKSUM_BYTES)
        archive.filelist += [member.entry for member in members]
        archive.writestr(HEADER, text)
        for name, table in tables.items():
            if isinstance(table, np.ndarray):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as stream:
                    stream.write(_npy_header(table))
                    for block in blocks_of(table):
                        stream.write(table[block].tobytes())
    rest = checksum_of(file, range(start.length, file.seek(0, io.SEEK_END) - CHECKSUM_BYTES))
    file.write(b"%08x" % start.combine(rest).crc)


def _npy_header(table: Table) -> bytes:
    shape, stream = tuple(map(int, table.shape)), io.BytesIO()
    layout = {"descr": np.dtype(table.dtype).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, layout)
    return stream.getvalue()


def _plain_number(value: object) -> Any:
    if not isinstance(value, np.generic):
        raise TypeError(f"JSON cannot hold a {type(value).__name__}")
    return value.item()
