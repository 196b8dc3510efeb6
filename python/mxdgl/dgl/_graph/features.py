"""The ways to a graph's features: `ndata`, `nodes[...]` and their kin."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.dgl._frame import Frame, Initializer, Scheme
from mxdgl.dgl._graph.core import DST, SRC, EdgeType, G
from mxdgl.dgl._graph.queries import Queries
from mxdgl.dgl._ids import read_ids
from mxdgl.dgl._rows import gather
from mxdgl.dgl.base import DGLError
from mxnet.ndarray import NDArray

Data = MutableMapping[str, Any]


class FeatureAccess(Queries):
    @property
    def ndata(self) -> Data:
        """The nodes' features by name. With several types, each is a dict by type."""
        return _DataView(partial(self._node_data, ""))

    @property
    def srcdata(self) -> Data:
        return _DataView(partial(self._node_data, SRC))

    @property
    def dstdata(self) -> Data:
        return _DataView(partial(self._node_data, DST))

    @property
    def edata(self) -> Data:
        """The edges' features by name. With several relations, each is a dict by relation."""
        return _DataView(self._edge_data)

    @property
    def nodes(self) -> "_Nodes":
        """`nodes(ntype)` lists ids. `nodes[ids]`, `[ntype]` and `[ids, ntype]` have `.data`."""
        return _Nodes(self, "")

    @property
    def srcnodes(self) -> "_Nodes":
        return _Nodes(self, SRC)

    @property
    def dstnodes(self) -> "_Nodes":
        return _Nodes(self, DST)

    @property
    def edges(self) -> "_Edges":
        """`edges(...)` is `all_edges`. `edges[ids]`, `[u, v]` and `[etype]` have `.data`."""
        return _Edges(self)

    def node_attr_schemes(self, ntype: str | None = None) -> dict[str, Scheme]:
        return self._nodes[self._key(ntype)].schemes()

    def edge_attr_schemes(self, etype: EdgeType = None) -> dict[str, Scheme]:
        return self._edge_set(etype).data.schemes()

    def set_n_initializer(
        self, initializer: Initializer, field: str | None = None, ntype: str | None = None
    ) -> None:
        """`initializer(shape, dtype, ctx, id_range)` fills rows of `field`, or of any feature."""
        self._nodes[self._key(ntype)].initializers[field] = initializer

    def set_e_initializer(
        self, initializer: Initializer, field: str | None = None, etype: EdgeType = None
    ) -> None:
        self._edge_set(etype).data.initializers[field] = initializer

    def local_var(self: G) -> G:
        """A graph of the same arrays, whose features can be set without changing this one's."""
        return self._clone()

    @contextlib.contextmanager
    def local_scope(self) -> Iterator[None]:
        """Whatever is set on the graph inside is undone at the end."""
        nodes, edges, local = self._nodes, self._edges, self._copy()
        self._nodes, self._edges = local._nodes, local._edges
        try:
            yield
        finally:
            self._nodes, self._edges = nodes, edges

    def _node_data(self, side: str) -> Data:
        keys = self._keys(side)
        if len(keys if side else self._nodes) == 1:
            return self._nodes[self._key(None, side)]
        return _ByType({name: self._nodes[key] for name, key in keys.items()}, lambda name: name)

    def _edge_data(self) -> Data:
        if len(self._edges) == 1:
            return self._edge_set(None).data
        frames = {relation: edges.data for relation, edges in self._edges.items()}
        return _ByType(frames, self.to_canonical_etype)


class _DataView(MutableMapping[str, Any]):
    """Finds the features at each use, since a scope or a change gives the graph new frames."""

    def __init__(self, find: Callable[[], Data]) -> None:
        self._find = find

    def __getitem__(self, name: str) -> Any:
        return self._find()[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self._find()[name] = value

    def __delitem__(self, name: str) -> None:
        del self._find()[name]

    def __contains__(self, name: object) -> bool:
        return name in self._find()

    def __iter__(self) -> Iterator[str]:
        return iter(self._find())

    def __len__(self) -> int:
        return len(self._find())

    def __repr__(self) -> str:
        return repr(self._find())


class _Space(NamedTuple):
    """Some nodes or edges, as DGL's NodeSpace and EdgeSpace."""

    data: Data


class _Nodes:
    def __init__(self, graph: FeatureAccess, side: str) -> None:
        self._graph, self._side = graph, side

    def __call__(self, ntype: str | None = None) -> NDArray:
        return self._graph._tensor(np.arange(self._frame(ntype).size))

    def __getitem__(self, key: Any) -> _Space:
        if key is None or isinstance(key, str):
            key = slice(None), key
        nodes, ntype = key if isinstance(key, tuple) else (key, None)
        frame = self._frame(ntype)
        if isinstance(nodes, slice):
            return _Space(_sliced(frame, nodes))
        return _Space(_Rows(frame, read_ids(nodes, "nodes", frame.size)))

    def _frame(self, ntype: str | None) -> Frame:
        return self._graph._nodes[self._graph._key(ntype, self._side)]


class _Edges:
    def __init__(self, graph: FeatureAccess) -> None:
        self._graph = graph

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._graph.all_edges(*args, **kwargs)

    def __getitem__(self, key: Any) -> _Space:
        if key is None or isinstance(key, str) or (isinstance(key, tuple) and len(key) == 3):
            return _Space(self._graph._edge_set(key).data)
        frame = self._graph._edge_set(None).data
        if isinstance(key, slice):
            return _Space(_sliced(frame, key))
        return _Space(_Rows(frame, self._graph._eids(key, None)))


def _sliced(frame: Frame, rows: slice) -> Data:
    return frame if rows == slice(None) else _Rows(frame, np.arange(frame.size)[rows])


class _Rows(MutableMapping[str, NDArray]):
    """Some rows of a frame."""

    def __init__(self, frame: Frame, ids: NumpyArray) -> None:
        self._frame, self._ids = frame, ids

    def __getitem__(self, name: str) -> NDArray:
        return gather(self._frame[name], self._ids)

    def __setitem__(self, name: str, array: NDArray) -> None:
        self._frame.set_rows(self._ids, {name: array})

    def __delitem__(self, name: str) -> None:
        raise DGLError(
            f"the feature {name!r} can be deleted only from all nodes or edges of a type"
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self._frame)

    def __len__(self) -> int:
        return len(self._frame)

    def __repr__(self) -> str:
        return repr(dict(self))


class _ByType(MutableMapping[str, dict[Any, NDArray]]):
    """The frames of several types. A feature is a dict of the types that have it."""

    def __init__(self, frames: Mapping[Any, Frame], resolve: Any) -> None:
        self._frames, self._resolve = frames, resolve

    def __getitem__(self, name: str) -> dict[Any, NDArray]:
        return {key: frame[name] for key, frame in self._frames.items() if name in frame}

    def __setitem__(self, name: str, arrays: dict[Any, NDArray]) -> None:
        if not (isinstance(arrays, Mapping) and {*map(self._resolve, arrays)} <= {*self._frames}):
            raise DGLError(f"the feature {name!r} must be a dict by some of {list(self._frames)}")
        for key, array in arrays.items():
            self._frames[self._resolve(key)][name] = array

    def __delitem__(self, name: str) -> None:
        for frame in self._frames.values():
            frame.pop(name, None)

    def __contains__(self, name: object) -> bool:
        return any(name in frame for frame in self._frames.values())

    def __iter__(self) -> Iterator[str]:
        return iter({name: None for frame in self._frames.values() for name in frame})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))
