"""What a graph holds, and how the names of its types lead there."""

import operator
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, from_numpy
from mxdgl.dgl._edges import Edges
from mxdgl.dgl._frame import Frame
from mxdgl.dgl._ids import NO_IDS, read_ids
from mxdgl.dgl.base import EID, NID, DGLError
from mxdgl.graph import Relation

G = TypeVar("G", bound="GraphCore")
Device: TypeAlias = mx.Context | None
EdgeType: TypeAlias = str | Relation | None

SRC, DST = "SRC/", "DST/"
"""A block has each node type twice, and keeps the two under its name with these prefixes."""
DEFAULT_RELATION: Relation = "_N", "_E", "_N"
"""The relation of a graph that was given no types."""


class EdgeSet(NamedTuple):
    """The edges of one relation, with their features."""

    structure: Edges
    data: Frame

    @classmethod
    def bare(cls, structure: Edges) -> "EdgeSet":
        return cls(structure, Frame(structure.count, structure.ctx))


class GraphCore:
    """A frame for each node type, and an `EdgeSet` for each relation."""

    _nodes: dict[str, Frame]
    _edges: dict[Relation, EdgeSet]
    idtype: type
    """The type of the ids that the graph returns: `np.int32` or `np.int64`."""
    is_block: bool
    """Whether the sources and the destinations of one type are two sets of nodes."""

    @classmethod
    def _assemble(
        cls: type[G],
        nodes: Mapping[str, Frame],
        edges: Mapping[Relation, EdgeSet],
        idtype: Any,
        is_block: bool = False,
    ) -> G:
        graph = cls.__new__(cls)
        graph._nodes, graph._edges, graph.is_block = dict(nodes), dict(edges), is_block
        graph.idtype = check_idtype(idtype)
        return graph

    @property
    def device(self) -> mx.Context:
        return next(iter(self._nodes.values())).ctx

    @property
    def ntypes(self) -> list[str]:
        """The node types. A block lists its sources' and then its destinations'."""
        return [key[len(SRC) :] if self.is_block else key for key in self._nodes]

    @property
    def srctypes(self) -> list[str]:
        return list(self._keys(SRC))

    @property
    def dsttypes(self) -> list[str]:
        return list(self._keys(DST))

    @property
    def etypes(self) -> list[str]:
        return [relation[1] for relation in self._edges]

    @property
    def canonical_etypes(self) -> list[Relation]:
        return list(self._edges)

    @property
    def is_homogeneous(self) -> bool:
        return len(self._nodes) == len(self._edges) == 1

    @property
    def is_unibipartite(self) -> bool:
        """Whether no node type is both a source and a destination."""
        sources, destinations = zip(*map(self._ends, self._edges), strict=True)
        return set(sources).isdisjoint(destinations)

    def to_canonical_etype(self, etype: EdgeType) -> Relation:
        """The triple of the one relation that has this name."""
        matches = [x for x in self._edges if etype is None or etype in (x, x[1])]
        if len(matches) != 1:
            raise DGLError(f"etype must name one of {matches or list(self._edges)}, got {etype!r}")
        return matches[0]

    def get_ntype_id(self, ntype: str | None) -> int:
        return list(self._nodes).index(self._key(ntype))

    def get_ntype_id_from_src(self, ntype: str | None) -> int:
        return list(self._nodes).index(self._key(ntype, SRC))

    def get_ntype_id_from_dst(self, ntype: str | None) -> int:
        return list(self._nodes).index(self._key(ntype, DST))

    def get_etype_id(self, etype: EdgeType) -> int:
        return list(self._edges).index(self.to_canonical_etype(etype))

    def num_nodes(self, ntype: str | None = None) -> int:
        """The number of nodes of one type, or of all."""
        keys = self._nodes if ntype is None else [self._key(ntype)]
        return sum(self._nodes[key].size for key in keys)

    def num_src_nodes(self, ntype: str | None = None) -> int:
        keys = self._keys(SRC).values() if ntype is None else [self._key(ntype, SRC)]
        return sum(self._nodes[key].size for key in keys)

    def num_dst_nodes(self, ntype: str | None = None) -> int:
        keys = self._keys(DST).values() if ntype is None else [self._key(ntype, DST)]
        return sum(self._nodes[key].size for key in keys)

    def num_edges(self, etype: EdgeType = None) -> int:
        """The number of edges of one relation, or of all."""
        sets = self._edges.values() if etype is None else [self._edge_set(etype)]
        return sum(edges.data.size for edges in sets)

    number_of_nodes, number_of_edges = num_nodes, num_edges
    number_of_src_nodes, number_of_dst_nodes = num_src_nodes, num_dst_nodes

    @property
    def batch_size(self) -> int:
        return len(next(iter(self._nodes.values())).batch_sizes)

    def batch_num_nodes(self, ntype: str | None = None) -> mx.nd.NDArray:
        """The number of nodes in each graph of a batch."""
        return from_numpy(self._nodes[self._key(ntype)].batch_sizes, self.device)

    def batch_num_edges(self, etype: EdgeType = None) -> mx.nd.NDArray:
        return from_numpy(self._edge_set(etype).data.batch_sizes, self.device)

    def set_batch_num_nodes(self, val: Any) -> None:
        """Declares the graph a batch. With several types, `val` is a dict by type."""
        for key, sizes in self._by_key(val).items():
            _set_batch_sizes(self._nodes[key], sizes)

    def set_batch_num_edges(self, val: Any) -> None:
        for relation, sizes in self._by_relation(val).items():
            _set_batch_sizes(self._edges[relation].data, sizes)

    def to(self: G, device: mx.Context | None, **kwargs: Any) -> G:
        """The graph and its features on `device`."""
        if device is None or device == self.device:
            return self
        if not isinstance(device, mx.Context):
            raise DGLError(f"device must be a context, such as mx.cpu(), got {device!r}")
        edges = {
            relation: EdgeSet(Edges(*x.ends, x.num_src, x.num_dst, device), frame.to(device))
            for relation, (x, frame) in self._edges.items()
        }
        nodes = {key: frame.to(device) for key, frame in self._nodes.items()}
        result = self._clone()
        result._nodes, result._edges = nodes, edges
        return result

    def _keys(self, side: str = "") -> dict[str, str]:
        """The key in `_nodes` of each type of the sources, of the destinations, or of both."""
        if self.is_block:
            return {key[len(SRC) :]: key for key in self._nodes if key.startswith(side or SRC)}
        if not side or len(self._nodes) == 1 or not self.is_unibipartite:
            return {key: key for key in self._nodes}
        destinations = {relation[2] for relation in self._edges}
        return {key: key for key in self._nodes if (key in destinations) == (side == DST)}

    def _key(self, ntype: str | None, side: str = "") -> str:
        if ntype is not None and ntype[: len(SRC)] in (SRC, DST) and not side:
            side, ntype = ntype[: len(SRC)], ntype[len(SRC) :]
        keys = self._keys(side)
        if self.is_block and not side:
            keys = self._keys(DST) | keys
        if ntype is None and len(keys if side else self._nodes) == 1:
            return next(iter(keys.values()))
        if ntype not in keys:
            raise DGLError(
                f"ntype must be one of {list(keys if side else self._nodes)}, got {ntype!r}"
            )
        return keys[ntype]

    def _ends(self, relation: Relation) -> tuple[str, str]:
        """The keys of a relation's sources and destinations."""
        src, _, dst = relation
        return (SRC + src, DST + dst) if self.is_block else (src, dst)

    def _ends_of(self, eids: Mapping[Relation, NumpyArray]) -> dict[str, NumpyArray]:
        """For each node type, the nodes at which these edges start or end, with repeats."""
        ends = {key: [NO_IDS] for key in self._nodes}
        for relation, ids in eids.items():
            for key, own in zip(self._ends(relation), self._structure(relation).ends, strict=True):
                ends[key].append(own[ids])
        return {key: np.concatenate(lists) for key, lists in ends.items()}

    def _edge_set(self, etype: EdgeType) -> EdgeSet:
        return self._edges[self.to_canonical_etype(etype)]

    def _only_relation(self, caller: str) -> EdgeSet:
        if not self.is_homogeneous:
            raise DGLError(f"{caller} needs a graph of one type; see to_homogeneous")
        return self._edge_set(None)

    def _structure(self, etype: EdgeType = None) -> Edges:
        return self._edge_set(etype).structure

    def _by_key(self, value: Any, side: str = "") -> dict[str, Any]:
        """An argument that is a dict by node type, or with one type may be that type's entry."""
        given = value if isinstance(value, Mapping) else {None: value}
        return {self._key(ntype, side): entry for ntype, entry in given.items()}

    def _by_relation(self, value: Any) -> dict[Relation, Any]:
        given = value if isinstance(value, Mapping) else {None: value}
        return {self.to_canonical_etype(etype): entry for etype, entry in given.items()}

    def _node_ids(self, value: Any, side: str = "") -> dict[str, NumpyArray]:
        given = self._by_key(value, side)
        return {key: read_ids(x, "nodes", self._nodes[key].size) for key, x in given.items()}

    def _tensor(self, ids: NumpyArray) -> mx.nd.NDArray:
        return from_numpy(ids.astype(self.idtype, copy=False), self.device)

    def _copy(self: G, *, ndata: bool = True, edata: bool = True) -> G:
        """The same structure and arrays, in frames of its own."""
        nodes = {key: frame.copy(with_features=ndata) for key, frame in self._nodes.items()}
        edges = {
            relation: EdgeSet(structure, data.copy(with_features=edata))
            for relation, (structure, data) in self._edges.items()
        }
        return self._assemble(nodes, edges, self.idtype, self.is_block)

    def _clone(self: G) -> G:
        """`_copy`, with the attributes that a program or a subclass has set."""
        result = self._copy()
        vars(result).update(vars(self) | vars(result))
        return result

    def _select(
        self: G,
        nodes: Mapping[str, NumpyArray],
        eids: Mapping[Relation, NumpyArray],
        store_ids: bool,
    ) -> G:
        """These nodes and edges, in that order. A type or relation without an entry stays whole."""

        def take(frame: Frame, ids: NumpyArray, id_name: str) -> Frame:
            frame = frame.take(ids)
            if store_ids:
                frame[id_name] = self._tensor(ids)
            return frame

        result = self._copy()
        result._nodes |= {key: take(self._nodes[key], ids, NID) for key, ids in nodes.items()}
        for relation, ids in eids.items():
            structure, data = self._edges[relation]
            ends = map(nodes.get, self._ends(relation))
            result._edges[relation] = EdgeSet(structure.take(ids, *ends), take(data, ids, EID))
        result._forget_batch()
        return result

    def _forget_batch(self) -> None:
        for frame in self._frames():
            frame.batch_sizes = np.array([frame.size])

    def _frames(self) -> list[Frame]:
        return [*self._nodes.values(), *(edges.data for edges in self._edges.values())]


def check_idtype(idtype: Any) -> type:
    if idtype not in (np.int32, np.int64, "int32", "int64"):
        raise DGLError(f"idtype must be int32 or int64, got {idtype!r}")
    return np.dtype(idtype).type


def check_count(count: Any, argument: str) -> int:
    return int(read_ids(operator.index(count), argument)[0])


def _set_batch_sizes(frame: Frame, value: Any) -> None:
    sizes = read_ids(value, "the sizes of a batch")
    if sizes.sum() != frame.size:
        raise DGLError(f"the sizes of a batch must sum to {frame.size}, got {sizes.sum()}")
    frame.batch_sizes = sizes
