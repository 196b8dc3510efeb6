"""`DistGraph`: a graph whose edges are spread over the ranks."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._comm import world
from mxdgl._mxnet.arrays import NumpyArray, from_numpy
from mxdgl._mxnet.numpy_mode import follows_numpy_mode
from mxdgl._storage import FilePath
from mxdgl.distributed import _folder, _from_edges
from mxdgl.distributed._cache import CachedTable
from mxdgl.distributed._draw import draw_layer
from mxdgl.distributed._part import Part
from mxdgl.distributed._relation import DistRelation
from mxdgl.distributed.partition import PartitionPolicy
from mxdgl.distributed.tensor import DistTensor
from mxdgl.graph import DESTINATION, SOURCE, Ids, Relation, Schema, as_ids
from mxdgl.sampling import Draw, Drawn, ShardedGraph

EdgeType = str | Relation | None


class DistGraph(ShardedGraph):
    """A graph of which each rank holds the edges into its own nodes. Ids are the user's.

    All ranks create it together, and then each samples from it and queries it alone. With several
    types, the methods take an `ntype` or an `etype`.

    Args:
        folder: What `partition_graph` wrote. Each rank reads only its own run of the parts, so
            there may be any number of ranks up to the number of parts.
    """

    ndata: dict[str, Any]
    """A DistTensor for each name. With several types, each is a dict of them by type."""
    edata: dict[str, Any]
    """As `ndata`, by edge id. With several relations, each is a dict by relation."""
    _relations: dict[Relation, DistRelation]

    def __init__(self, folder: FilePath) -> None:
        with world().collective("the loading of a DistGraph"):
            contents = _folder.read(folder, world().rank, world().size)
        world().barrier(f"the loading of partition {contents.identity}")
        self._assemble(contents.parts, contents.policies, contents.is_plain)
        self.ndata = self._tables(contents.node_data, self.node_policy)
        self.edata = self._tables(contents.edge_data, self.edge_policy)

    @classmethod
    def from_edges(
        cls, src: Any, dst: Any, num_nodes: Any, *, part_policy: Any = None
    ) -> "DistGraph":
        """The graph of which each rank gives any share of the edges, so that none holds them all.

        The edges are numbered in the order of the ranks. For a typed graph, `src` and `dst` are
        dicts by (source type, relation, destination type), and the other two are dicts by type.

        Args:
            src: The sources of this rank's edges.
            dst: Their destinations.
            num_nodes: The number of nodes, which may pass 2^31.
            part_policy: A `PartitionPolicy` for the nodes, or the rank of each. The default is
                equal ranges.
        """
        parts, policies = _from_edges.make_parts(src, dst, num_nodes, part_policy)
        graph = cls.__new__(cls)
        graph._assemble(parts, policies, is_plain=not isinstance(src, Mapping))
        graph.ndata, graph.edata = {}, {}
        return graph

    @property
    def ntypes(self) -> list[str]:
        """The name of each node type."""
        return list(self._policies)

    @property
    def canonical_etypes(self) -> list[Relation]:
        """Each relation as (source type, name, destination type)."""
        return list(self._relations)

    def num_nodes(self, ntype: str | None = None) -> int:
        """The number of nodes of one type, or of all, on all ranks."""
        return sum(self._num_nodes.values()) if ntype is None else self.node_policy(ntype).num_rows

    def num_edges(self, etype: EdgeType = None) -> int:
        """The number of edges of one relation, or of all, on all ranks."""
        relations = self._relations.values() if etype is None else [self._relation(etype)]
        return sum(relation.num_edges for relation in relations)

    def node_policy(self, ntype: str | None = None) -> PartitionPolicy:
        """The `part_policy` that puts a tensor's rows beside their nodes."""
        return self._policies[self._ntype(ntype)]

    def edge_policy(self, etype: EdgeType = None) -> PartitionPolicy:
        """The `part_policy` that puts a tensor's rows beside their edges."""
        return self._relation(etype).edge_policy

    def owned_nodes(self, ntype: str | None = None) -> NumpyArray:
        """This rank's nodes, ascending."""
        return self.node_policy(ntype).owned_ids()

    @follows_numpy_mode
    def in_degrees(self, v: Ids, etype: EdgeType = None) -> mx.nd.NDArray:
        """The number of edges into each of `v`, from the ranks that own them."""
        relation = self._relation(etype)
        return from_numpy(relation.degrees(as_ids(v, "in_degrees: nodes", relation.num_dst), "in"))

    @follows_numpy_mode
    def out_degrees(self, u: Ids, etype: EdgeType = None) -> mx.nd.NDArray:
        """The number of edges out of each of `u`, from the ranks that own them."""
        relation = self._relation(etype)
        nodes = as_ids(u, "out_degrees: nodes", relation.num_src)
        return from_numpy(relation.degrees(nodes, "out"))

    @follows_numpy_mode
    def find_edges(self, eids: Ids, etype: EdgeType = None) -> tuple[mx.nd.NDArray, mx.nd.NDArray]:
        """The sources and the destinations of the edges `eids`."""
        relation = self._relation(etype)
        src, dst = relation.ends(as_ids(eids, "find_edges: eids", relation.num_edges)).T
        return from_numpy(src), from_numpy(dst)

    def cached(self, table: DistTensor, num_rows: int, ntype: str | None = None) -> CachedTable:
        """`table`, with a copy on this rank of the `num_rows` remote rows that it wants most.

        Those are the rows of the sources that have the most edges into this rank's nodes. Later
        writes to them are not seen, so it suits features and not embeddings. A rank may call it
        alone.
        """
        ntype, policy = self._ntype(ntype), self.node_policy(ntype)
        if not isinstance(table, DistTensor):
            raise TypeError(
                f"DistGraph.cached: table must be a DistTensor, got {type(table).__name__}"
            )
        if len(table) != policy.num_rows or operator.index(num_rows) < 0:
            raise ValueError(
                f"DistGraph.cached: table must have {policy.num_rows} rows and num_rows must not "
                f"be negative, got {len(table)} and {num_rows}"
            )
        lists = [x.part.sources for key, x in self._relations.items() if key[SOURCE] == ntype]
        sources = np.concatenate([np.empty(0, np.int64), *lists])
        nodes, counts = np.unique(sources, return_counts=True)
        is_remote = table.part_policy.locate(nodes)[0] != world().rank
        wanted = nodes[is_remote][np.argsort(-counts[is_remote], kind="stable")[:num_rows]]
        return CachedTable(table, np.sort(wanted))

    def __repr__(self) -> str:
        own = sum(len(relation.part.eids) for relation in self._relations.values())
        return f"<DistGraph {self.num_nodes()} nodes, {self.num_edges()} edges, {own} of them here>"

    def __reduce__(self) -> Any:
        raise TypeError("a DistGraph cannot be pickled or copied: see partition_graph")

    def _assemble(
        self,
        parts: Mapping[Relation, Part],
        policies: Mapping[str, PartitionPolicy],
        is_plain: bool,
    ) -> None:
        self._policies, self._is_plain = dict(sorted(policies.items())), is_plain
        self._num_nodes = {name: policy.num_rows for name, policy in self._policies.items()}
        self._relations = {
            key: DistRelation(parts[key], policies[key[SOURCE]], policies[key[DESTINATION]])
            for key in sorted(parts)
        }

    def _tables(
        self, data: _folder.Data, policy_of: Callable[[Any], PartitionPolicy]
    ) -> dict[str, Any]:
        tables: dict[str, Any] = {}
        while data:  # Each array is freed as soon as it has been copied.
            name, kind, rows = data.pop(0)
            table = _table_of(rows, policy_of(kind))
            tables[name] = table if self._is_plain else tables.get(name, {}) | {kind: table}
        return tables

    def _ntype(self, ntype: str | None) -> str:
        if ntype is None and len(self._policies) == 1:
            return self.ntypes[0]
        if ntype is None or ntype not in self._policies:
            raise ValueError(f"DistGraph: ntype must be one of {self.ntypes}, got {ntype!r}")
        return ntype

    def _relation(self, etype: EdgeType) -> DistRelation:
        if etype is None and len(self._relations) == 1:
            return next(iter(self._relations.values()))
        return self._relations[Schema(self._relations, "DistGraph").resolve(etype or "", "etype")]

    def _draw(
        self, draws: Mapping[Relation, Draw], key: int, replace: bool
    ) -> dict[Relation, Drawn]:
        return draw_layer(self._relations, draws, key, replace)

    def _owners(self, ntype: str, nodes: NumpyArray) -> NumpyArray:
        return self._policies[ntype].locate(nodes)[0]

    def _owned(self, ntype: str) -> NumpyArray:
        return self._policies[ntype].owned_ids()

    def _node_table(self, ntype: str, rows: NumpyArray) -> DistTensor:
        return _table_of(rows, self._policies[ntype])


def _table_of(rows: NumpyArray, policy: PartitionPolicy) -> DistTensor:
    shape = (policy.num_rows, *rows.shape[1:])
    return DistTensor(shape, rows.dtype, init_func=lambda *_: rows, part_policy=policy)
