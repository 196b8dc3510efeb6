"""Adds and removes nodes and edges. The graph gets new frames, so its copies stay as they are."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.dgl._edges import Edges
from mxdgl.dgl._frame import Features, Frame
from mxdgl.dgl._graph.core import EdgeSet, EdgeType, GraphCore, check_count
from mxdgl.dgl._graph.queries import pair_up
from mxdgl.dgl._ids import read_ids
from mxdgl.graph import Relation


class Mutation(GraphCore):
    def add_nodes(self, num: int, data: Features | None = None, ntype: str | None = None) -> None:
        """The initializers fill in the features that old or new nodes lack. A batch is undone."""
        self._add_nodes(self._key(ntype), check_count(num, "num"), data)

    def add_edges(
        self, u: Any, v: Any, data: Features | None = None, etype: EdgeType = None
    ) -> None:
        """Adds an edge from each of `u` to each of `v` in turn, and any nodes that are missing."""
        relation = self.to_canonical_etype(etype)
        added = pair_up(read_ids(u, "u"), read_ids(v, "v"))
        frame = self._edges[relation].data.extended(len(added[0]), data)
        for key, ids in zip(self._ends(relation), added, strict=True):
            if (missing := ids.max(initial=-1) + 1 - self._nodes[key].size) > 0:
                self._add_nodes(key, missing, None)
        src, dst = map(np.concatenate, zip(self._structure(relation).ends, added, strict=True))
        self._edges[relation] = EdgeSet(self._new_edges(relation, src, dst), frame)
        self._forget_batch()

    def remove_edges(self, eids: Any, etype: EdgeType = None, store_ids: bool = False) -> None:
        """The other edges keep their order. With `store_ids`, `EID` holds their old ids."""
        relation = self.to_canonical_etype(etype)
        count = self._edges[relation].data.size
        kept = np.delete(np.arange(count), read_ids(eids, "eids", count))
        self._keep({}, {relation: kept}, store_ids)

    def remove_nodes(self, nids: Any, ntype: str | None = None, store_ids: bool = False) -> None:
        """Removes their edges too. The other nodes and edges keep their order."""
        is_kept = {key: np.ones(frame.size, bool) for key, frame in self._nodes.items()}
        mask = is_kept[self._key(ntype)]
        mask[read_ids(nids, "nids", len(mask))] = False
        eids = {}
        for relation, (edges, _) in self._edges.items():
            (a, b), (src, dst) = self._ends(relation), edges.ends
            eids[relation] = np.flatnonzero(is_kept[a][src] & is_kept[b][dst])
        self._keep({key: np.flatnonzero(mask) for key, mask in is_kept.items()}, eids, store_ids)

    def _add_nodes(self, key: str, count: int, data: Features | None) -> None:
        self._nodes[key] = self._nodes[key].extended(count, data)
        for relation, (edges, frame) in self._edges.items():
            if key in self._ends(relation):
                self._edges[relation] = EdgeSet(self._new_edges(relation, *edges.ends), frame)
        self._forget_batch()

    def _new_edges(self, relation: Relation, src: NumpyArray, dst: NumpyArray) -> Edges:
        num_src, num_dst = (self._nodes[key].size for key in self._ends(relation))
        return Edges(src, dst, num_src, num_dst, self.device)

    def _keep(
        self, nodes: Mapping[str, NumpyArray], eids: Mapping[Relation, NumpyArray], store_ids: bool
    ) -> None:
        """The ids ascend, so a batch stays one."""
        result = self._select(nodes, eids, store_ids)
        kept = [*map(nodes.get, self._nodes), *map(eids.get, self._edges)]
        for new, old, ids in zip(result._frames(), self._frames(), kept, strict=True):
            new.batch_sizes = _remaining_sizes(old, ids)
        self._nodes, self._edges = result._nodes, result._edges


def _remaining_sizes(frame: Frame, kept: NumpyArray | None) -> NumpyArray:
    if kept is None:
        return frame.batch_sizes
    return np.diff(kept.searchsorted(frame.batch_sizes.cumsum()), prepend=0)
