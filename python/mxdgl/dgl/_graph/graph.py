"""`DGLGraph`."""

from collections.abc import Mapping
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl.dgl import _inputs, _merging, _networkx, _state, sampling, subgraph, transforms
from mxdgl.dgl._graph.core import DEFAULT_RELATION, DST, SRC, check_idtype
from mxdgl.dgl._graph.features import FeatureAccess
from mxdgl.dgl._graph.mutation import Mutation
from mxdgl.dgl._graph.passing import MessagePassing
from mxdgl.dgl._missing import not_offered
from mxdgl.dgl.base import DGLError


class DGLGraph(FeatureAccess, MessagePassing, Mutation):
    """Native graphs together with the features of their nodes and edges.

    `DGLGraph()` is empty, and `DGLGraph(data)` is `graph(data)`. `to_native` gives its structure to
    the rest of mxdgl.
    """

    def __init__(self, gidx: Any = (), **deprecated: Any) -> None:
        if unknown := deprecated.keys() - {"multigraph", "readonly", "sort_csr"}:
            raise TypeError(f"DGLGraph got the unexpected arguments {sorted(unknown)}")
        edges = _inputs.read_edges(
            [] if gidx is None or (type(gidx) is tuple and not gidx) else gidx
        )
        vars(self).update(vars(_inputs.build(DGLGraph, {DEFAULT_RELATION: edges}, {}, None, None)))

    def __getitem__(self, key: Any) -> "DGLGraph":
        """The graph of one relation, which shares its features with this one.

        In a triple, `:` matches any name. Several relations are merged, as by `to_homogeneous`.
        """
        pattern = key if isinstance(key, tuple) else (slice(None), key, slice(None))
        matches = [
            relation
            for relation in self._edges
            if len(pattern) == 3
            and all(x in (slice(None), name) for x, name in zip(pattern, relation, strict=True))
        ]
        if not matches:
            raise DGLError(f"{key!r} matches none of the relations {self.canonical_etypes}")
        if len(matches) == 1:
            nodes = {key: self._nodes[key] for key in self._ends(matches[0])}
            edges = {matches[0]: self._edges[matches[0]]}
        else:
            src, name, dst = ("+".join(sorted({*names})) for names in zip(*matches, strict=True))
            sources, destinations = (
                sorted({*x}) for x in zip(*map(self._ends, matches), strict=True)
            )
            sides = zip(self._ends((src, name, dst)), (sources, destinations), strict=True)
            nodes = {key: _merging.merge_nodes(self, keys, None) for key, keys in sides}
            merged = _merging.merge_edges(self, matches, (sources, destinations), None)
            edges = {(src, name, dst): merged}
        return self._assemble(nodes, edges, self.idtype, self.is_block)

    __iter__ = None  # Python would otherwise try `graph[0]`, `graph[1]` and so on.

    def clone(self) -> "DGLGraph":
        """A graph of the same arrays, which can be changed without changing this one."""
        return self._clone()

    __copy__ = clone

    def astype(self, idtype: Any) -> "DGLGraph":
        """The graph with ids of `np.int32` or `np.int64`. That changes only what it returns."""
        if idtype is None or check_idtype(idtype) == self.idtype:
            return self
        graph = self._clone()
        graph.idtype = check_idtype(idtype)
        return graph

    def cpu(self) -> "DGLGraph":
        return self.to(mx.cpu())

    def formats(self, formats: Any = None) -> Any:
        """A graph makes each format that it needs, so asking for some gives a clone."""
        return self.clone() if formats else {"created": ["coo", "csr", "csc"], "not created": []}

    def create_formats_(self) -> None:
        """Builds the native graphs now, and not at their first use."""
        for edges in self._edges.values():
            edges.structure.graph.wait_to_read()

    def __repr__(self) -> str:
        if self.is_homogeneous:
            return (
                f"Graph(num_nodes={self.num_nodes()}, num_edges={self.num_edges()},\n"
                f"      ndata_schemes={self.node_attr_schemes()}\n"
                f"      edata_schemes={self.edge_attr_schemes()})"
            )
        sides = {"src_nodes": SRC, "dst_nodes": DST} if self.is_block else {"nodes": ""}
        counts: dict[str, dict[Any, int]] = {
            name: {ntype: self._nodes[key].size for ntype, key in self._keys(side).items()}
            for name, side in sides.items()
        }
        counts["edges"] = {relation: self.num_edges(relation) for relation in self._edges}
        fields = ",\n      ".join(f"num_{name}={value}" for name, value in counts.items())
        return f"{'Block' if self.is_block else 'Graph'}({fields})"

    def __getstate__(self) -> dict[str, Any]:
        own = {"_nodes", "_edges", "idtype", "is_block"}
        return _state.describe(self, np.asarray) | {
            "version": _state.VERSION,
            "device": (self.device.device_type, self.device.device_id),
            "attributes": {name: x for name, x in vars(self).items() if name not in own},
        }

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        if (version := state["version"]) > _state.VERSION:
            raise ValueError(
                f"this graph was pickled in format {version}; upgrade mxdgl to read it"
            )
        graph = _state.restore(DGLGraph, state, np.asarray, mx.Context(*state["device"]))
        vars(self).update(vars(graph) | state["attributes"])

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(not_offered(f"DGLGraph.{name}"))

    add_self_loop, remove_self_loop = transforms.add_self_loop, transforms.remove_self_loop
    line_graph, reverse = transforms.line_graph, transforms.reverse
    to_simple = transforms.to_simple
    metagraph, to_networkx = _networkx.metagraph, _networkx.to_networkx
    sample_neighbors, select_topk = sampling.sample_neighbors, sampling.select_topk
    global_uniform_negative_sampling = sampling.global_uniform_negative_sampling
    in_subgraph, out_subgraph = subgraph.in_subgraph, subgraph.out_subgraph
    khop_in_subgraph, khop_out_subgraph = subgraph.khop_in_subgraph, subgraph.khop_out_subgraph
    node_type_subgraph = subgraph.node_type_subgraph
    edge_type_subgraph = subgraph.edge_type_subgraph
    edge_subgraph, subgraph = subgraph.edge_subgraph, subgraph.node_subgraph

    def long(self) -> "DGLGraph":
        return self.astype(np.int64)

    def int(self) -> "DGLGraph":
        return self.astype(np.int32)


DGLGraph.__module__ = "mxdgl.dgl"  # The name by which pickles refer to it.
