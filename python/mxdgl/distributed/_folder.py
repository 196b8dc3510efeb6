"""The folder of a partitioned graph: an index, and a file for each part. All are archives.

The parts' names hold a token that the index gives. The index is written last, and atomically, so a
reader finds the whole of the old partition or the whole of the new one.
"""

import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import Archive, FilePath, write_archive
from mxdgl.distributed._part import Part, compress
from mxdgl.distributed.partition import PartitionPolicy, RangePolicy
from mxdgl.graph import Relation

_INDEX, _INDEX_FORMAT, _PART_FORMAT, _VERSION = (
    "index.npz",
    "partitioned graph",
    "part of a graph",
    1,
)

Data = list[tuple[str, Any, NumpyArray]]
"""Each array's name, its node type or relation, and its rows."""


class Contents(NamedTuple):
    """One rank's share of a folder."""

    identity: str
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
    report: Mapping[str, Any],
    parts: Iterable[PartArrays],
) -> None:
    """`owners` has the part of each node. Only one part is in memory at a time."""
    root, token, written = Path(folder), uuid.uuid4().hex[:12], []
    root.mkdir(parents=True, exist_ok=True)
    if (root / _INDEX).exists():
        with Archive(root / _INDEX, _INDEX_FORMAT, _VERSION):
            pass  # Opening it refuses to replace a file of the user's own.
    try:
        for number, (edges, node_data, edge_data) in enumerate(parts):
            arrays = {
                f"edges{i}/{key}": x
                for i, own in enumerate(edges.values())
                for key, x in own.items()
            }
            arrays |= {f"data{i}": rows for i, (*_, rows) in enumerate(node_data + edge_data)}
            written.append(_path_of(root, token, number))
            write_archive(written[-1], _PART_FORMAT, _VERSION, {"part": [token, number]}, arrays)
        header = {
            "token": token,
            "num_parts": len(written),
            "ntypes": list(owners),
            "relations": [[key, list(own)] for key, own in edges.items()],
            "node_data": [entry[:2] for entry in node_data],
            "edge_data": [entry[:2] for entry in edge_data],
            "report": report,
        }
        maps = {f"owners{i}": own for i, own in enumerate(owners.values())}
        write_archive(root / _INDEX, _INDEX_FORMAT, _VERSION, header, maps)
        written = [x for x in root.glob(_path_of(Path(), "?" * 12, "*").name) if x not in written]
    finally:
        for path in written:  # The new parts after a failure, and otherwise the old ones.
            path.unlink(missing_ok=True)


def read(folder: FilePath, rank: int, size: int) -> Contents:
    if not (path := Path(folder, _INDEX)).is_file():
        raise FileNotFoundError(
            f"{folder} has no {_INDEX}, so partition_graph has not finished there, "
            "or this host cannot see it"
        )
    with Archive(path, _INDEX_FORMAT, _VERSION) as index:
        header, count = index.header, index.header["num_parts"]
        maps = index.read_arrays(f"owners{i}" for i in range(len(header["ntypes"])))
    if size > count:
        raise ValueError(
            f"{folder} has {count} parts, so it needs at most as many ranks, got {size}"
        )
    owners, rank_of = (
        dict(zip(header["ntypes"], maps.values(), strict=True)),
        np.arange(count) * size // count,
    )
    numbers = np.flatnonzero(rank_of == rank).tolist()
    names = [f"edges{i}/{key}" for i, (_, keys) in enumerate(header["relations"]) for key in keys]
    names += [f"data{i}" for i in range(len(header["node_data"]) + len(header["edge_data"]))]
    files = [_read_part(Path(folder), header["token"], number, names) for number in numbers]

    def joined(name: str, order: NumpyArray | None) -> NumpyArray:
        arrays = [file.pop(name) for file in files]
        return (
            arrays[0]
            if len(arrays) == 1
            else np.concatenate(arrays)[slice(None) if order is None else order]
        )

    def sorting(keys: list[NumpyArray]) -> NumpyArray | None:
        return np.argsort(np.concatenate(keys), kind="stable") if len(keys) > 1 else None

    orders: dict[Any, NumpyArray | None] = {
        name: sorting([np.flatnonzero(own == number) for number in numbers])
        for name, own in owners.items()
    }
    parts = {}
    for i, (triple, keys) in enumerate(header["relations"]):
        order = orders[tuple(triple)] = sorting([file[f"edges{i}/dst"] for file in files])
        nodes, indptr = compress(joined(f"edges{i}/dst", order))
        sources = joined(f"edges{i}/src", order).astype(np.int64)
        weights = joined(f"edges{i}/weights", order) if "weights" in keys else None
        parts[tuple(triple)] = Part(
            nodes, indptr, sources, joined(f"edges{i}/eids", order), weights
        )
    entries = [*header["node_data"], *((name, tuple(x)) for name, x in header["edge_data"])]
    data = [
        (name, kind, joined(f"data{i}", orders[kind])) for i, (name, kind) in enumerate(entries)
    ]
    policies = {name: _policy(rank_of.astype(own.dtype)[own], size) for name, own in owners.items()}
    split = len(header["node_data"])
    return Contents(header["token"], policies, parts, data[:split], data[split:])


def _path_of(root: Path, token: str, number: int | str) -> Path:
    return root / f"part-{number}-{token}.npz"


def _read_part(root: Path, token: str, number: int, names: list[str]) -> dict[str, NumpyArray]:
    if not (path := _path_of(root, token, number)).is_file():
        raise FileNotFoundError(f"part {number} of the graph is missing: there is no {path}")
    with Archive(path, _PART_FORMAT, _VERSION) as archive:
        if archive.header["part"] != [token, number]:
            raise ValueError(f"{path} is not part {number} of this graph: it has been renamed")
        return archive.read_arrays(names)


def _policy(owners: NumpyArray, size: int) -> PartitionPolicy:
    if (owners[1:] >= owners[:-1]).all():
        return RangePolicy(
            len(owners), owners.searchsorted(np.arange(size, dtype=owners.dtype)).tolist()
        )
    return PartitionPolicy(owners)
