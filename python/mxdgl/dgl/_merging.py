"""Makes several node types one, and several relations one."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from mxdgl.dgl._edges import Edges
from mxdgl.dgl._frame import Frame, join_frames
from mxdgl.dgl._graph.core import EdgeSet, GraphCore
from mxdgl.dgl.base import NID, NTYPE
from mxdgl.graph import Relation


def merge_nodes(graph: GraphCore, keys: Sequence[str], names: Collection[str] | None) -> Frame:
    """The types' rows in turn, with the features `names`, or else with those that all share."""
    numbers = {key: i for i, key in enumerate(graph._nodes)}
    return _merge(graph, {numbers[key]: graph._nodes[key] for key in keys}, names)


def merge_edges(
    graph: GraphCore,
    relations: Sequence[Relation],
    sides: tuple[Sequence[str], Sequence[str]],
    names: Collection[str] | None,
) -> EdgeSet:
    """`sides` are the types that were merged into the sources, and into the destinations."""
    ends, sizes = [], []
    for end, keys in enumerate(sides):
        *firsts, size = np.cumsum([0, *(graph._nodes[key].size for key in keys)])
        offsets = dict(zip(keys, firsts, strict=True))
        ids = [graph._structure(x).ends[end] + offsets[graph._ends(x)[end]] for x in relations]
        ends.append(np.concatenate(ids))
        sizes.append(size)
    frames = {graph.get_etype_id(x): graph._edges[x].data for x in relations}
    edges = Edges(ends[0], ends[1], sizes[0], sizes[1], graph.device)
    return EdgeSet(edges, _merge(graph, frames, names))


def _merge(graph: GraphCore, frames: Mapping[int, Frame], names: Collection[str] | None) -> Frame:
    if names is None:
        first, *others = (frame.schemes() for frame in frames.values())
        names = [name for name in first if all(x.get(name) == first[name] for x in others)]
    merged, sizes = join_frames([*frames.values()], names), [x.size for x in frames.values()]
    merged.batch_sizes = np.array([merged.size])
    merged[NTYPE] = graph._tensor(np.repeat([*frames], sizes))
    merged[NID] = graph._tensor(np.concatenate([np.arange(size) for size in sizes]))
    return merged
