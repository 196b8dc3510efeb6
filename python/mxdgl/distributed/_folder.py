"""The folder of a partitioned graph: an index, and a file for each part. All are archives.

The parts' names hold a token that the index gives. The index is written last, and atomically, so a
reader finds the whole of the old partition or the whole of the new one.
"""

import contextlib
import fcntl
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import Archive, FilePath, write_archive
from mxdgl.distributed._part import Part, compress
from mxdgl.distributed.partition import PartitionPolicy, RangePolicy
from mxdgl.graph import Relation

_INDEX, _VERSION = "index.npz", 1
_INDEX_FORMAT, _PART_FORMAT = "partitioned graph", "part of a graph"
# A part, or what a writer that was killed has left of one.
_PART_NAME = re.compile(r"(\.)?part-\d+-(?P<token>[0-9a-f]{12})\.npz(?(1)\.[0-9a-f]{8}\.partial)")

Data = list[tuple[str, Any, NumpyArray]]
"""Each array's name, its node type or relation, and its rows."""


class Contents(NamedTuple):
    """One rank's share of a folder."""

    identity: str
    is_plain: bool
    policies: dict[str, PartitionPolicy]
    parts: dict[Relation, Part]
    node_data: Data
    edge_data: Data


class PartArrays(NamedTuple):
    """One part, as it is written. Data has rows for its nodes, ascending, or for its edges."""

    edges: Mapping[Relation, Mapping[str, NumpyArray]]
    """'dst', ascending, with 'src', 'eids' and perhaps 'weights'."""
    node_data: Data
    edge_data: Data


def write(
    folder: FilePath,
    owners: Mapping[str, NumpyArray],
    parts: Iterable[PartArrays],
    report: Mapping[str, Any],
    is_plain: bool,
) -> None:
    """`owners` has the part of each node. Only one part is in memory at a time."""
    root, token = Path(folder), uuid.uuid4().hex[:12]
    root.mkdir(parents=True, exist_ok=True)
    with _as_only_writer(root):
        _token_in(root)  # Raises if index.npz is not ours, so that it is not overwritten.
        try:
            for number, part in enumerate(parts):
                _write_part(root, token, number, part)
            header = {
                "token": token,
                "num_parts": number + 1,
                "is_plain": is_plain,
                "ntypes": list(owners),
                "relations": [[key, list(own)] for key, own in part.edges.items()],
                "node_data": [entry[:2] for entry in part.node_data],
                "edge_data": [entry[:2] for entry in part.edge_data],
                "report": report,
            }
            maps = {f"owners{i}": own for i, own in enumerate(owners.values())}
            write_archive(root / _INDEX, _INDEX_FORMAT, _VERSION, header, maps)
        finally:
            _remove_unused_parts(root)


def read(folder: FilePath, rank: int, size: int) -> Contents:
    header, owners = _read_index(root := Path(folder))
    if size > (count := header["num_parts"]):
        raise ValueError(
            f"{folder} has {count} parts, so it needs at most as many ranks, got {size}"
        )
    rank_of = np.arange(count) * size // count
    local = _LocalParts(root, header, np.flatnonzero(rank_of == rank).tolist())
    orders: dict[Any, NumpyArray | None] = {x: local.node_order(own) for x, own in owners.items()}
    parts = {}
    for i, (triple, keys) in enumerate(header["relations"]):
        parts[tuple(triple)], orders[tuple(triple)] = local.take_edges(f"edges{i}", keys)
    entries = [*header["node_data"], *((name, tuple(x)) for name, x in header["edge_data"])]
    data = [(name, x, local.take(f"data{i}", orders[x])) for i, (name, x) in enumerate(entries)]
    policies = {name: _policy(rank_of.astype(own.dtype)[own], size) for name, own in owners.items()}
    split = len(header["node_data"])
    token, is_plain = header["token"], header["is_plain"]
    return Contents(token, is_plain, policies, parts, data[:split], data[split:])


class _LocalParts:
    """The parts that one rank loads, which it joins into one. An order of None changes nothing."""

    def __init__(self, root: Path, header: Mapping[str, Any], numbers: list[int]) -> None:
        relations = enumerate(header["relations"])
        names = [f"edges{i}/{key}" for i, (_, keys) in relations for key in keys]
        names += [f"data{i}" for i in range(len(header["node_data"]) + len(header["edge_data"]))]
        self._numbers = numbers
        self._files = [_read_part(root, header["token"], number, names) for number in numbers]

    def node_order(self, owners: NumpyArray) -> NumpyArray | None:
        return _merge_order([np.flatnonzero(owners == number) for number in self._numbers])

    def take_edges(self, name: str, keys: list[str]) -> tuple[Part, NumpyArray | None]:
        """A relation's edges, and the order into which they have been put."""
        order = _merge_order([file[f"{name}/dst"] for file in self._files])
        nodes, indptr = compress(self.take(f"{name}/dst", order))
        sources = self.take(f"{name}/src", order).astype(np.int64)
        weights = self.take(f"{name}/weights", order) if "weights" in keys else None
        return Part(nodes, indptr, sources, self.take(f"{name}/eids", order), weights), order

    def take(self, name: str, order: NumpyArray | None) -> NumpyArray:
        arrays = [file.pop(name) for file in self._files]
        return arrays[0] if order is None else np.concatenate(arrays)[order]


def _merge_order(keys: list[NumpyArray]) -> NumpyArray | None:
    return np.argsort(np.concatenate(keys), kind="stable") if len(keys) > 1 else None


@contextlib.contextmanager
def _as_only_writer(root: Path) -> Iterator[None]:
    """Locks the folder, since two writers would remove each other's parts."""
    descriptor = os.open(root, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        with contextlib.suppress(OSError):  # A forked child would keep it after the close.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


def _token_in(root: Path) -> str | None:
    if not (root / _INDEX).exists():
        return None
    with Archive(root / _INDEX, _INDEX_FORMAT, _VERSION) as index:
        return index.header["token"]


def _remove_unused_parts(root: Path) -> None:
    """Removes the parts that the index does not name.

    The index is read again, since an interrupt may have come just after it was replaced.
    """
    token = _token_in(root)
    for path in root.iterdir():
        if (found := _PART_NAME.fullmatch(path.name)) and found["token"] != token:
            path.unlink(missing_ok=True)


def _read_index(root: Path) -> tuple[dict[str, Any], dict[str, NumpyArray]]:
    """Its header, and the part of each node by type."""
    if not (root / _INDEX).is_file():
        raise FileNotFoundError(
            f"{root} has no {_INDEX}, so partition_graph has not finished there, "
            "or this host cannot see it"
        )
    with Archive(root / _INDEX, _INDEX_FORMAT, _VERSION) as index:
        ntypes = index.header["ntypes"]
        maps = index.read_arrays(f"owners{i}" for i in range(len(ntypes)))
    return index.header, dict(zip(ntypes, maps.values(), strict=True))


def _path_of(root: Path, token: str, number: int) -> Path:
    return root / f"part-{number}-{token}.npz"


def _write_part(root: Path, token: str, number: int, part: PartArrays) -> None:
    relations = enumerate(part.edges.values())
    arrays = {f"edges{i}/{key}": x for i, own in relations for key, x in own.items()}
    arrays |= {f"data{i}": rows for i, (*_, rows) in enumerate(part.node_data + part.edge_data)}
    header = {"part": [token, number]}
    write_archive(_path_of(root, token, number), _PART_FORMAT, _VERSION, header, arrays)


def _read_part(root: Path, token: str, number: int, names: list[str]) -> dict[str, NumpyArray]:
    if not (path := _path_of(root, token, number)).is_file():
        raise FileNotFoundError(f"part {number} of the graph is missing: there is no {path}")
    with Archive(path, _PART_FORMAT, _VERSION) as archive:
        if archive.header["part"] != [token, number]:
            raise ValueError(f"{path} is not part {number} of this graph: it has been renamed")
        return archive.read_arrays(names)


def _policy(owners: NumpyArray, size: int) -> PartitionPolicy:
    if (owners[1:] >= owners[:-1]).all():
        starts = owners.searchsorted(np.arange(size, dtype=owners.dtype))
        return RangePolicy(len(owners), starts.tolist())
    return PartitionPolicy(owners)
