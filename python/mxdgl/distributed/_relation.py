"""One relation of a `DistGraph`: which rank has each edge, and the requests to it."""

import hashlib
import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from mxdgl._comm import world
from mxdgl._mxnet.arrays import NumpyArray, mxnet_type, to_numpy
from mxdgl.distributed import _part
from mxdgl.distributed._part import Part
from mxdgl.distributed._service import Arrays, Message
from mxdgl.distributed._shard import shards
from mxdgl.distributed.partition import PartitionPolicy, RangePolicy, group_by_owner, send_to_owners
from mxdgl.distributed.tensor import DistTensor
from mxdgl.graph import MAX_LENGTH, Relation
from mxdgl.sampling import Draw, Drawn, ShardedRelation

_BLOCK_EDGES = 1 << 22


class EdgePolicy(PartitionPolicy):
    """Shards rows by edge id, as the edges are. An edge belongs to the owner of its destination.

    A map of all edges would not fit on a rank, so it is sharded too, and `locate` asks for it.
    """

    def __init__(self, eids: NumpyArray) -> None:
        ranks = world()
        self._eids, self._sizes = eids, np.array(ranks.allgather(len(eids)))
        self.num_rows, self._num_ranks = int(self._sizes.sum()), ranks.size
        # The map gives an edge's place among the positions of all ranks, one rank after another.
        starts = (self._sizes.cumsum() - self._sizes).tolist()
        self._places = RangePolicy(self.num_rows, starts)
        self.directory = DistTensor(self.num_rows, id_type(self.num_rows))
        self.description = f"the edges of graph {self.directory._layout.number}"
        for first in range(0, self._sizes.max(), _BLOCK_EDGES):
            owners, local_ids = self.directory.part_policy.locate(
                eids[first : first + _BLOCK_EDGES]
            )
            places = np.arange(len(owners)) + starts[ranks.rank] + first
            local_ids, places = send_to_owners(owners, local_ids, places)
            self.directory.local_shard[local_ids] = places

    def owned_ids(self, rank: int | None = None) -> NumpyArray:
        """The id of each row of this rank's shard. They are grouped by destination."""
        if rank not in (None, world().rank):
            raise ValueError(f"only rank {rank} itself can list its edges")
        return self._eids.astype(np.int64)

    def locate(self, ids: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
        return self._places.locate(self.directory._read(ids).astype(np.int64))


def id_type(count: int) -> type:
    return np.int32 if count <= MAX_LENGTH else np.int64


class _Shared(NamedTuple):
    """The name by which the owners know a number for each edge, and what keeps that alive."""

    name: int | str
    tensor: DistTensor | None = None


class DistRelation(ShardedRelation):
    """All ranks create it together."""

    def __init__(self, part: Part, sources: PartitionPolicy, destinations: PartitionPolicy) -> None:
        self.part, self.policies = part, {"out": sources, "in": destinations}
        self.num_src, self.num_dst = sources.num_rows, destinations.num_rows
        self.edge_policy, self._sent = EdgePolicy(part.eids), set[str]()
        self.num_edges, self.number = (
            self.edge_policy.num_rows,
            self.edge_policy.directory._layout.number,
        )
        nodes, counts = np.unique(part.sources, return_counts=True)
        nodes, counts = send_to_owners(sources.locate(nodes)[0], nodes, counts)
        nodes, groups = np.unique(nodes, return_inverse=True)
        part.out_degrees = nodes, np.bincount(groups, counts, len(nodes) + 1).astype(np.int64)
        shards[self.number].companion = part
        world().barrier("the creation of a DistGraph")

    def degrees(self, nodes: NumpyArray, direction: str) -> NumpyArray:
        owners, settings = self.policies[direction].locate(nodes)[0], (self.number, direction)
        return _ask(_part.count_degrees, settings, owners, [nodes])

    def ends(self, eids: NumpyArray) -> NumpyArray:
        owners, positions = self.locate(eids)
        return _ask(_part.list_ends, self.number, owners, [positions], 2)

    def first_edges(self, src: NumpyArray, dst: NumpyArray) -> NumpyArray:
        owners = self.policies["in"].locate(dst)[0]
        return _ask(_part.find_first_edges, self.number, owners, [dst, src])

    def locate(self, eids: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
        return self.edge_policy.locate(eids)

    def share(self, values: Any, what: str) -> _Shared:
        if isinstance(values, _Shared):
            return values
        if isinstance(values, str):
            raise TypeError(f"{what} must be the weights, not a name: pass g.edata[{values!r}]")
        array = values if isinstance(values, DistTensor) else to_numpy(values)
        if array.shape not in ((self.num_edges,), (self.num_edges, 1)):
            raise ValueError(
                f"{what} must have a number for each of the {self.num_edges} edges, "
                f"got shape {array.shape}"
            )
        if not isinstance(array, DistTensor):
            is_known = array.dtype.kind in "iuf" and array.dtype == mxnet_type(array)
            return self._send(
                np.arange(len(array)), array.ravel() if is_known else array.astype(float).ravel()
            )
        if array.part_policy is not self.edge_policy:
            raise ValueError(
                f"{what} must be sharded as the edges are, with part_policy=g.edge_policy()"
            )
        return _Shared(array._layout.number, array)

    def share_mask(self, excluded: NumpyArray) -> _Shared:
        return self._send(excluded, np.zeros(len(excluded), np.uint8))

    def _send(self, eids: NumpyArray, values: NumpyArray) -> _Shared:
        """The name is a hash, so ranks that send the same values make the owners keep one copy."""
        name = hashlib.sha256(eids.tobytes() + values.tobytes()).hexdigest() + values.dtype.str
        if name not in self._sent:
            owners, positions = self.locate(eids)
            masks = {rank: owners == rank for rank in range(world().size)}
            settings = self.number, name
            _part.keep_values(
                {k: Message(settings, [positions[x], values[x]]) for k, x in masks.items()}
            )
            self._sent.add(name)
        return _Shared(name)


def _ask(
    function: Callable[[Mapping[int, Message]], Mapping[int, Arrays]],
    settings: Any,
    owners: NumpyArray,
    arrays: Arrays,
    *row_shape: int,
) -> NumpyArray:
    """Sends each row of `arrays` to its owner, and returns the answers in the same order."""
    shares, result = group_by_owner(owners, owners), np.empty((len(owners), *row_shape), np.int64)
    replies = function({x.rank: Message(settings, [y[x.places] for y in arrays]) for x in shares})
    for rank, _, places in shares:
        result[places] = replies[rank][0]
    return result


def draw(
    relations: Mapping[Relation, DistRelation],
    draws: Mapping[Relation, Draw],
    key: int,
    replace: bool,
) -> dict[Relation, Drawn]:
    """Asks each owner once, for all relations."""
    messages: dict[int, Message] = {}
    asked: dict[Relation, list[tuple[int, int, NumpyArray]]] = {name: [] for name in draws}
    for name, (nodes, fanout, stream, prob, allowed, excluded) in draws.items():
        if not -1 <= operator.index(fanout) <= MAX_LENGTH:
            raise ValueError(
                f"NeighborSampler: fanout must be from -1 to {MAX_LENGTH}, got {fanout}"
            )
        relation, names = relations[name], [x and x.name for x in (prob, allowed)]
        owners = relation.policies["in"].locate(nodes)[0]
        for rank, places, _ in group_by_owner(owners, np.arange(len(nodes))):
            settings, arrays = messages.setdefault(rank, Message((key, replace, []), []))
            asked[name].append((rank, 4 * len(settings[2]), places))
            settings[2].append([relation.number, int(fanout), stream, *names])
            arrays += [
                nodes[places],
                places,
                places[:0] if excluded is None else excluded[1][excluded[0] == rank],
            ]  # type: ignore[operator]
    replies = _part.draw_edges(messages)
    return {
        name: _merge(
            len(draws[name].nodes),
            [(places, replies[rank][i : i + 4]) for rank, i, places in own],
            relations[name].part,
        )
        for name, own in asked.items()
    }


def _merge(num_rows: int, answers: list[tuple[NumpyArray, Arrays]], like: Part) -> Drawn:
    """Puts the owners' rows back in the order in which they were asked for."""
    indptr = np.zeros(num_rows + 1, np.int64)
    for places, (counts, *_) in answers:
        indptr[places + 1] = counts
    np.cumsum(indptr, out=indptr)
    types = [np.int64, np.int64] + ([] if like.weights is None else [like.weights.dtype])
    columns = [np.empty(indptr[-1], dtype) for dtype in types]
    for places, (counts, *values) in answers:
        targets = np.repeat(indptr[places] - (counts.cumsum() - counts), counts) + np.arange(
            len(values[0])
        )
        for column, own in zip(columns, values, strict=False):
            column[targets] = own
    return Drawn(indptr, *columns)
