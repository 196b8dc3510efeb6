"""The edges into one rank's nodes, and what other ranks ask of them."""

import ctypes
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from mxdgl._mxnet import plugin
from mxdgl._mxnet.arrays import NumpyArray, type_code
from mxdgl.distributed._service import Arrays, remote
from mxdgl.distributed._shard import shards
from mxdgl.graph import MAX_LENGTH

ValuesName = int | tuple[int, str]
"""The number of a tensor that is sharded as the edges are, or the keys of `Part.edge_values`."""


@dataclass
class Part:
    """A CSR matrix with rows only for the nodes that have edges, so that ids may be sparse."""

    nodes: NumpyArray
    """The destination of each row, ascending."""
    indptr: NumpyArray
    """It ends with an empty row, which stands for every other node."""
    sources: NumpyArray
    eids: NumpyArray
    weights: NumpyArray | None
    out_degrees: Arrays = ()
    """This rank's nodes that are sources in any part, ascending, and of how many edges."""
    edge_values: dict[int, dict[str, NumpyArray]] = field(default_factory=dict)
    """Per-edge weights or masks that ranks have sent, by the sender and then by their hash."""

    def rows_of(self, nodes: NumpyArray) -> NumpyArray:
        return _find(self.nodes, nodes)

    def values(self, name: ValuesName | None) -> NumpyArray | None:
        if name is None:
            return None
        if not isinstance(name, int):
            return self.edge_values[name[0]][name[1]]
        if name not in shards:
            raise ValueError("the DistTensor of the edges' weights has been deleted")
        return shards[name].rows


def compress(dst: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
    """A part's `nodes` and `indptr`, for edges that are sorted by destination."""
    if len(dst) > MAX_LENGTH:
        raise ValueError(
            f"DistGraph: a rank must have at most {MAX_LENGTH} edges of a relation, "
            f"got {len(dst)}. Use more ranks"
        )
    starts = np.flatnonzero(np.append(len(dst) > 0, dst[1:] != dst[:-1]))
    return dst[starts].astype(np.int64), np.append(starts, [len(dst)] * 2)


def _find(known: NumpyArray, ids: NumpyArray) -> NumpyArray:
    """The place of each id in an ascending list, or else the list's length."""
    places = known.searchsorted(ids)
    if not len(known):
        return places
    return np.where(known.take(places, mode="clip") == ids, places, len(known))


def part_of(number: int) -> Part:
    return shards[number].graph_part


@remote
def count_degrees(settings: Any, arrays: Arrays) -> Arrays:
    (number, direction), (nodes,) = settings, arrays
    if direction == "in":
        rows, indptr = part_of(number).rows_of(nodes), part_of(number).indptr
        return [indptr[rows + 1] - indptr[rows]]
    sources, counts = part_of(number).out_degrees
    return [counts[_find(sources, nodes)]]


@remote
def list_ends(number: int, arrays: Arrays) -> Arrays:
    part, (positions,) = part_of(number), arrays
    rows = part.indptr.searchsorted(positions, "right") - 1
    return [np.stack([part.sources[positions], part.nodes[rows]], axis=1)]


@remote
def find_first_edges(number: int, arrays: Arrays) -> Arrays:
    part, (dst, src) = part_of(number), arrays
    offsets, positions = draw_positions(part, dst, dst, -1)
    pairs = np.repeat(np.arange(len(dst)), np.diff(offsets))
    hits = np.flatnonzero(part.sources[positions] == src[pairs])[::-1]
    eids = np.full(len(dst), -1)
    eids[pairs[hits]] = part.eids[positions[hits]]  # Of several writes, the first edge's is last.
    return [eids]


@remote
def keep_values(settings: Any, arrays: Arrays) -> Arrays:
    """Adds a client's values, and drops those that it no longer uses. Unlisted edges get 1."""
    (number, client, digest, in_use), (positions, values) = settings, arrays
    part = part_of(number)
    whole = next((own[digest] for own in list(part.edge_values.values()) if digest in own), None)
    if whole is None:
        whole = np.ones(len(part.eids), values.dtype)
        whole[positions] = values
    kept = {name: part.edge_values[client][name] for name in in_use}
    part.edge_values[client] = kept | {digest: whole}
    return []


class _PartDraw(ctypes.Structure):
    """See src/operator/c_api_ranks.cc."""

    _fields_ = tuple(
        (name, ctypes.c_int64)
        for name in (
            *("indptr", "indices", "num_rows", "rows", "places", "count"),
            *("prob", "allowed", "excluded", "num_excluded", "prob_type", "allowed_type"),
            *("fanout", "replace", "key", "stream"),
        )
    )


def draw_positions(
    part: Part,
    nodes: NumpyArray,
    places: NumpyArray,
    fanout: int,
    replace: bool = False,
    key: int = 0,
    stream: int = 0,
    prob: NumpyArray | None = None,
    allowed: NumpyArray | None = None,
    excluded: NumpyArray | None = None,
) -> tuple[NumpyArray, NumpyArray]:
    """The offset of each node's edges, and their positions."""
    rows, places = part.rows_of(nodes), np.ascontiguousarray(places, np.int64)
    degrees = part.indptr[rows + 1] - part.indptr[rows]
    most = degrees if fanout < 0 else (degrees > 0) * fanout if replace else degrees.clip(0, fanout)
    if (total := most.sum()) > MAX_LENGTH:
        raise ValueError(
            f"a sample must have at most {MAX_LENGTH} edges, but fanout allows {total}"
        )
    offsets, positions = np.empty(len(rows) + 1, np.int64), np.empty(total, np.int64)

    def address(array: NumpyArray | None) -> int:
        return 0 if array is None else array.ctypes.data

    draw = _PartDraw(
        *(address(part.indptr), address(part.sources), len(part.indptr) - 1),
        *(address(rows), address(places), len(rows)),
        *map(address, (prob, allowed, excluded)),
        0 if excluded is None else len(excluded),
        *(0 if x is None else type_code(x) for x in (prob, allowed)),
        *(fanout, replace, key, stream),
    )
    try:
        plugin.check(
            plugin.LIBRARY.mxdgl_draw_edges(ctypes.byref(draw), offsets.ctypes, positions.ctypes)
        )
    except ValueError as error:  # The plugin knows an edge only by its position in the part.
        message = re.sub(r"(?<=for edge )\d+", lambda x: str(part.eids[int(x[0])]), str(error))
        raise ValueError(message) from None
    return offsets, positions[: offsets[-1]]
