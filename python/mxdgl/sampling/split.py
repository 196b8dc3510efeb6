"""Holds edges out for validation and test, so that none can be read off the training graph."""

import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, shape_of, to_numpy, view_of
from mxdgl.graph import Graphs, Relation, as_hetero_graph, count_ids, edge_subgraph, list_edges
from mxdgl.sampling._random import generator
from mxdgl.sampling._typed import TypedGraph

_CALLER = "split_edges"
_TRAIN, _VAL, _TEST, _DROPPED = range(4)


@dataclass(frozen=True)
class EdgeSplit:
    """Three graphs with all the nodes, and for each the old id of each of its edges.

    `train` is also the graph to pass messages on. Of a typed graph, the ids are dicts by relation.
    """

    train: Any
    val: Any
    test: Any
    train_ids: Any
    val_ids: Any
    test_ids: Any


class _Edges(NamedTuple):
    src: NumpyArray
    dst: NumpyArray
    ids: NumpyArray
    links: NumpyArray
    """For each edge, the number of its link. The edges of a link must not be in different sets."""


def split_edges(
    graph: Graphs,
    num_val: float = 0.1,
    num_test: float = 0.1,
    *,
    times: Any = None,
    relations: Sequence[str | Relation] | None = None,
    reverse_etypes: Mapping[Any, Any] | None = None,
    seed: int | None = None,
) -> EdgeSplit:
    """Splits the edges into training, validation and test sets.

    All the edges between two nodes are one link, whichever way they run, and are never in different
    sets. In a graph that is not square, sources and destinations are different nodes.

    Args:
        graph: A graph, or a typed one.
        num_val: The share of the links for validation, or as an integer their number.
        num_test: Likewise.
        times: A number or a date for each edge id, or a dict of them by relation. The latest links
            are then the test set, and those before them the validation set. Links of one time stay
            together. An edge that repeats a link of an earlier set is in no set.
        relations: Those to split, by default all. An edge of any other is held out only if it is
            part of a held-out link, or if its time is later than the training set's.
        reverse_etypes: For some relations, the one that holds their reverses. Only these then share
            links. By default, all the relations between two node types do.
        seed: Fixes a random split. By default, `mx.random.seed` does.
    """
    graph = as_hetero_graph(graph, _CALLER) if isinstance(graph, Mapping) else graph
    typed = TypedGraph(graph, _CALLER)
    if typed.is_plain and (relations is not None or reverse_etypes is not None):
        raise ValueError(f"{_CALLER}: relations and reverse_etypes need a typed graph")
    names = [relations] if isinstance(relations, str) or relations in [*typed.graphs] else relations
    targets = [typed.resolve(x, "relations") for x in (typed.graphs if names is None else names)]
    edges, num_links = _number_links(typed, reverse_etypes)
    is_target = np.zeros(num_links, bool)
    for relation in targets:
        is_target[edges[relation].links] = True
    sizes = _sizes(num_val, num_test, np.count_nonzero(is_target))
    if times is None:
        rng = generator() if seed is None else np.random.default_rng(seed)
        sets = np.full(num_links, _TRAIN, np.int8)
        sets[is_target] = rng.permutation(np.repeat([_TRAIN, _VAL, _TEST], sizes))
        by_edge = {relation: sets[own.links] for relation, own in edges.items()}
    else:
        by_edge = _sets_by_time(edges, _read_times(typed, times, edges), is_target, sizes)

    def take(which: int) -> tuple[Any, Any]:
        ids = typed.untyped({key: own.ids[by_edge[key] == which] for key, own in edges.items()})
        subgraph, _, old_ids = edge_subgraph(graph, ids, relabel_nodes=False, return_mapping=True)
        return subgraph, old_ids

    graphs, ids = zip(*map(take, (_TRAIN, _VAL, _TEST)), strict=True)
    return EdgeSplit(*graphs, *ids)


def _number_links(g: TypedGraph, reverse_etypes: Any) -> tuple[dict[Relation, _Edges], int]:
    edges: dict[Relation, _Edges] = {}
    num_links = 0
    for family in _families(g, reverse_etypes):
        listed, keys = [], []
        for relation in family:
            graph = g.graphs[relation]
            src, dst, ids = map(view_of, list_edges(graph, _CALLER, with_ids=True))
            listed.append((src, dst, ids))
            if relation[0] == relation[2] and len(set(shape_of(graph))) == 1:
                src, dst = np.minimum(src, dst), np.maximum(src, dst)
            keys.append(src << 32 | dst if relation[0] <= relation[2] else dst << 32 | src)
        distinct, links = np.unique(np.concatenate(keys), return_inverse=True)
        parts = np.split(links + num_links, np.cumsum(list(map(len, keys)))[:-1])
        edges |= {key: _Edges(*x, y) for key, x, y in zip(family, listed, parts, strict=True)}
        num_links += len(distinct)
    return {relation: edges[relation] for relation in g.graphs}, num_links


def _families(g: TypedGraph, reverse_etypes: Any) -> list[list[Relation]]:
    """The groups of relations that share their links."""
    labels: dict[Relation, Hashable] = {
        key: frozenset(key[::2]) if reverse_etypes is None else key for key in g.graphs
    }
    for pair in (reverse_etypes or {}).items():
        relation, reverse = (g.resolve(key, "reverse_etypes") for key in pair)
        if relation[::2] != reverse[::-2]:
            raise ValueError(f"{_CALLER}: {reverse} cannot hold the reverses of {relation}")
        labels = {x: labels[relation] if y == labels[reverse] else y for x, y in labels.items()}
    families = defaultdict(list)
    for relation, label in labels.items():
        families[label].append(relation)
    return list(families.values())


def _sizes(num_val: float, num_test: float, total: int) -> list[int]:
    """The numbers of links for training, validation and test."""
    if not (0 <= num_val < math.inf and 0 <= num_test < math.inf):
        raise ValueError(
            f"{_CALLER}: num_val and num_test must not be negative, got {num_val} and {num_test}"
        )
    held_out = [
        round(x * total) if isinstance(x, float | np.floating) else operator.index(x)
        for x in (num_val, num_test)
    ]
    if isinstance(num_val + num_test, float | np.floating) and num_val + num_test <= 1:
        # Both counts may have been rounded up, past the total.
        held_out[0] = min(held_out[0], max(total - held_out[1], 0))
    if sum(held_out) > total:
        raise ValueError(
            f"{_CALLER}: num_val and num_test ask for {sum(held_out)} links, but there are {total}"
        )
    return [total - sum(held_out), *held_out]


def _read_times(
    g: TypedGraph, times: Any, edges: Mapping[Relation, _Edges]
) -> dict[Relation, NumpyArray]:
    """The times of the relations that have any, in the order of `edges`."""
    given = {key: _as_times(x) for key, x in g.by_relation(times, "times").items()}
    for relation, array in given.items():
        count, of = count_ids(g.graphs[relation], _CALLER), "" if g.is_plain else f" of {relation}"
        if array.dtype.kind not in "iufM":
            raise TypeError(f"{_CALLER}: times{of} must be numbers or dates, got {array.dtype}")
        if array.shape != (count,):
            raise ValueError(f"{_CALLER}: times{of} must have shape ({count},), got {array.shape}")
        if (is_missing := array != array).any():
            raise ValueError(f"{_CALLER}: times{of} has no time for edge {is_missing.argmax()}")
    own = {key: array[edges[key].ids] for key, array in given.items() if len(array)}
    if len({array.dtype.kind == "M" for array in own.values()}) > 1:
        raise TypeError(f"{_CALLER}: times must be all numbers or all dates, but has both")
    for key, other in itertools.product(edges, list(own)):
        if key not in own and (twins := _find_twins(edges[key], edges[other])) is not None:
            own[key] = own[other][twins]
    return own


def _as_times(given: Any) -> NumpyArray:
    """NumPy holds Python's dates, and those with a time zone, as objects."""
    array = to_numpy(given)
    if array.dtype == object and array.size and all(isinstance(x, date) for x in array.flat):
        import pandas as pd

        return pd.to_datetime(array, utc=True).tz_localize(None).to_numpy()
    return array


def _find_twins(own: _Edges, other: _Edges) -> NumpyArray | None:
    """If one relation mirrors another edge for edge, the place in `other` of each of its edges."""
    if len(own.links) != len(other.links):
        return None
    twins = np.arange(len(own.links))
    # Reversing a weighted graph renumbers its edges, so match them by their ends.
    if not np.array_equal(own.links, other.links):
        twins[np.lexsort([own.src, own.dst])] = np.lexsort([other.dst, other.src])
    return twins if np.array_equal(own.links, other.links[twins]) else None


def _sets_by_time(
    edges: Mapping[Relation, _Edges],
    times: Mapping[Relation, NumpyArray],
    is_target: NumpyArray,
    sizes: Sequence[int],
) -> dict[Relation, NumpyArray]:
    all_times = np.concatenate([*times.values()] or [np.empty(0)])
    distinct, ranks = np.unique(all_times, return_inverse=True)
    never = len(distinct)
    first_seen = np.full(len(is_target), never)
    np.minimum.at(first_seen, np.concatenate([edges[x].links for x in times] or [ranks]), ranks)
    if (first_seen[is_target] == never).any():
        raise ValueError(f"{_CALLER}: times must have an entry for each relation that is split")
    starts = np.append(np.sort(first_seen[is_target]), never)[np.cumsum(sizes[:2])]
    sets = np.where(first_seen < never, starts.searchsorted(first_seen, "right"), _TRAIN)
    counts = np.bincount(sets[is_target], minlength=3)
    if any(size and not count for size, count in zip(sizes, counts, strict=True)):
        raise ValueError(
            f"{_CALLER}: too many links share a time: the sets would have {counts.tolist()} links"
        )
    by_edge = {relation: sets[own.links] for relation, own in edges.items()}
    parts = np.split(ranks, np.cumsum(list(map(len, times.values())))[:-1])
    for relation, own in zip(times, parts, strict=False):
        by_edge[relation][starts.searchsorted(own, "right") != by_edge[relation]] = _DROPPED
    return by_edge
