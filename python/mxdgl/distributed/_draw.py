"""A layer of a sample: one request to each owner for all relations, and the owner's answer."""

import operator
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import read_rows
from mxdgl.distributed._part import Part, draw_positions, part_of
from mxdgl.distributed._relation import DistRelation
from mxdgl.distributed._service import Arrays, Message, remote
from mxdgl.distributed.partition import group_by_owner
from mxdgl.graph import MAX_LENGTH, Relation
from mxdgl.sampling import Draw, Drawn


def draw_layer(
    relations: Mapping[Relation, DistRelation],
    draws: Mapping[Relation, Draw],
    key: int,
    replace: bool,
) -> dict[Relation, Drawn]:
    requests: dict[int, tuple[list[Any], list[NumpyArray]]] = {}
    asked: dict[Relation, dict[int, NumpyArray]] = {name: {} for name in draws}
    for name, draw in draws.items():
        settings = _settings(relations[name], draw, key, replace)
        for rank, nodes, places, excluded in _shares(relations[name], draw):
            own_settings, arrays = requests.setdefault(rank, ([], []))
            own_settings.append(settings)
            arrays += nodes, places, excluded
            asked[name][rank] = places
    replies = draw_edges({rank: Message(*request) for rank, request in requests.items()})
    answers = {rank: _in_groups(reply, 4) for rank, reply in replies.items()}
    return {
        name: _merge([(x, next(answers[rank])) for rank, x in own.items()], relations[name].part)
        for name, own in asked.items()
    }


def _settings(relation: DistRelation, draw: Draw, key: int, replace: bool) -> tuple[Any, ...]:
    if not -1 <= (fanout := operator.index(draw.fanout)) <= MAX_LENGTH:
        raise ValueError(f"NeighborSampler: fanout must be from -1 to {MAX_LENGTH}, got {fanout}")
    names = (x and x.name for x in (draw.prob, draw.allowed))
    return relation.number, fanout, replace, key, draw.stream, *names


def _shares(
    relation: DistRelation, draw: Draw
) -> Iterator[tuple[int, NumpyArray, NumpyArray, NumpyArray]]:
    """Each owner, its nodes, their places in the draw, and the positions of its excluded edges."""
    owners = relation.policies["in"].locate(draw.nodes)[0]
    holders, positions = draw.excluded or (np.empty(0, np.int64),) * 2
    for rank, places, _ in group_by_owner(owners, np.arange(len(owners))):
        yield rank, draw.nodes[places], places, positions[holders == rank]


@remote
def draw_edges(settings: Any, arrays: Arrays) -> Arrays:
    """For each relation: each node's count of edges, and their sources, ids and weights."""
    results = []
    for own, (nodes, places, excluded) in zip(settings, _in_groups(arrays, 3), strict=True):
        number, fanout, replace, key, stream, prob, allowed = own
        part = part_of(number)
        options = fanout, replace, key, stream, part.values(prob), part.values(allowed), excluded
        offsets, positions = draw_positions(part, nodes, places, *options)
        results.append(np.diff(offsets).astype(np.int32))
        results += [_take(x, positions) for x in (part.sources, part.eids, part.weights)]
    return results


def _take(array: NumpyArray | None, positions: NumpyArray) -> NumpyArray:
    if array is None:
        return np.empty(0)
    read_rows(array, positions, result := np.empty(len(positions), array.dtype))
    return result


def _in_groups(arrays: Arrays, size: int) -> Iterator[Arrays]:
    return (arrays[first : first + size] for first in range(0, len(arrays), size))


def _merge(answers: list[tuple[NumpyArray, Arrays]], like: Part) -> Drawn:
    """Puts the owners' rows back in the order in which they were asked for."""
    indptr = np.zeros(sum(len(places) for places, _ in answers) + 1, np.int64)
    for places, (counts, *_) in answers:
        indptr[places + 1] = counts
    np.cumsum(indptr, out=indptr)
    if indptr[-1] > MAX_LENGTH:
        raise ValueError(f"a sample must have at most {MAX_LENGTH} edges, got {indptr[-1]}")
    types = [np.int64, np.int64] + ([] if like.weights is None else [like.weights.dtype])
    columns = [np.empty(indptr[-1], dtype) for dtype in types]
    for places, (counts, *values) in answers:
        shifts = indptr[places] - (counts.cumsum() - counts)
        targets = np.repeat(shifts, counts) + np.arange(len(values[0]))
        for column, own in zip(columns, values, strict=False):
            column[targets] = own
    return Drawn(indptr, *columns)
