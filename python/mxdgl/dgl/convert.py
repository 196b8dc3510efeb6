"""Makes graphs, from edges, from other libraries and from each other."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import scipy.sparse
from mxdgl._mxnet.arrays import from_numpy, to_numpy
from mxdgl.dgl import _inputs, _merging
from mxdgl.dgl._frame import Frame
from mxdgl.dgl._graph.core import DEFAULT_RELATION, DST, SRC, Device, EdgeSet
from mxdgl.dgl._graph.graph import DGLGraph
from mxdgl.dgl._ids import read_ids
from mxdgl.dgl._inputs import build, read_edges
from mxdgl.dgl._networkx import copy_attributes
from mxdgl.dgl._networkx import to_networkx as to_networkx
from mxdgl.dgl.base import EID, ETYPE, NID, NTYPE, DGLError
from mxdgl.graph import Relation

Names = Iterable[str] | None


def graph(
    data: Any,
    *,
    num_nodes: int | None = None,
    idtype: Any = None,
    device: Device = None,
    row_sorted: bool = False,
    col_sorted: bool = False,
) -> DGLGraph:
    """A graph of one type, from (src, dst) or from ('csr', (indptr, indices, ids)) and the like."""
    counts = {} if num_nodes is None else {DEFAULT_RELATION[0]: num_nodes}
    return build(DGLGraph, {DEFAULT_RELATION: read_edges(data)}, counts, idtype, device)


def heterograph(
    data_dict: Mapping[Relation, Any],
    num_nodes_dict: Mapping[str, int] | None = None,
    idtype: Any = None,
    device: Device = None,
) -> DGLGraph:
    """A typed graph, from the edges of each (source type, relation, destination type)."""
    edges = {relation: read_edges(data) for relation, data in data_dict.items()}
    return build(DGLGraph, edges, num_nodes_dict or {}, idtype, device)


def create_block(
    data_dict: Any,
    num_src_nodes: Any = None,
    num_dst_nodes: Any = None,
    idtype: Any = None,
    device: Device = None,
) -> DGLGraph:
    """A block, from edges and numbers of nodes, or from dicts of them."""
    given = data_dict if isinstance(data_dict, Mapping) else {DEFAULT_RELATION: data_dict}
    counts = {
        side + ntype: count
        for side, value in ((SRC, num_src_nodes), (DST, num_dst_nodes))
        for ntype, count in _by_type(value).items()
        if count is not None
    }
    edges = {relation: read_edges(data) for relation, data in given.items()}
    return build(DGLGraph, edges, counts, idtype, device, is_block=True)


def block_to_graph(block: DGLGraph) -> DGLGraph:
    """A bipartite graph whose types end in '_src' and '_dst'."""
    copy, endings = block.clone(), {SRC: "_src", DST: "_dst"}
    nodes = {key[len(SRC) :] + endings[key[: len(SRC)]]: x for key, x in copy._nodes.items()}
    edges = {(f"{a}_src", name, f"{b}_dst"): x for (a, name, b), x in copy._edges.items()}
    return DGLGraph._assemble(nodes, edges, block.idtype)


def from_scipy(
    sp_mat: Any, eweight_name: str | None = None, idtype: Any = None, device: Device = None
) -> DGLGraph:
    """Entry (i, j) of a square matrix is an edge from i to j. Its value may become a feature."""
    return bipartite_from_scipy(sp_mat, *DEFAULT_RELATION, eweight_name, idtype, device)


def bipartite_from_scipy(
    sp_mat: Any,
    utype: str,
    etype: str,
    vtype: str,
    eweight_name: str | None = None,
    idtype: Any = None,
    device: Device = None,
) -> DGLGraph:
    """Entry (i, j) is an edge from node i of `utype` to node j of `vtype`."""
    if not scipy.sparse.issparse(sp_mat):
        raise DGLError(f"sp_mat must be SciPy sparse, got {type(sp_mat).__name__}")
    if utype == vtype and sp_mat.shape[0] != sp_mat.shape[1]:
        raise DGLError(f"with one node type, sp_mat must be square, got shape {sp_mat.shape}")
    result = heterograph({(utype, etype, vtype): sp_mat}, None, idtype, device)
    if eweight_name is not None:
        result.edata[eweight_name] = from_numpy(sp_mat.tocoo().data, result.device)
    return result


def from_networkx(
    nx_graph: Any,
    node_attrs: Names = None,
    edge_attrs: Names = None,
    edge_id_attr_name: str | None = None,
    idtype: Any = None,
    device: Device = None,
) -> DGLGraph:
    """Nodes are numbered in sorted order. An undirected edge becomes one in each direction."""
    ids = _inputs.number_nodes(nx_graph)
    options = edge_attrs, edge_id_attr_name, idtype, device
    return _from_networkx(nx_graph, DEFAULT_RELATION, [(ids, node_attrs), (ids, None)], *options)


def bipartite_from_networkx(
    nx_graph: Any,
    utype: str,
    etype: str,
    vtype: str,
    u_attrs: Names = None,
    e_attrs: Names = None,
    v_attrs: Names = None,
    edge_id_attr_name: str | None = None,
    idtype: Any = None,
    device: Device = None,
) -> DGLGraph:
    """Edges run from the nodes whose attribute 'bipartite' is 0 to those where it is 1."""
    side_of = dict(nx_graph.nodes(data="bipartite"))
    is_forward = all((side_of[u], side_of[v]) == (0, 1) for u, v in nx_graph.edges())
    if not (nx_graph.is_directed() and is_forward and {*side_of.values()} <= {0, 1}):
        raise DGLError("all edges must be directed, from nodes with bipartite=0 to bipartite=1")
    sides = [
        (_inputs.number_nodes(node for node in side_of if side_of[node] == side), names)
        for side, names in enumerate((u_attrs, v_attrs))
    ]
    options = e_attrs, edge_id_attr_name, idtype, device
    return _from_networkx(nx_graph, (utype, etype, vtype), sides, *options)


def to_homogeneous(
    G: DGLGraph,
    ndata: Collection[str] | None = None,
    edata: Collection[str] | None = None,
    store_type: bool = True,
    return_count: bool = False,
) -> Any:
    """All nodes and edges as one type, with the features `ndata` and `edata`.

    `NTYPE`, `NID`, `ETYPE` and `EID` say where each came from. With `return_count`, the numbers of
    nodes of each type and of edges of each relation follow the graph.
    """
    keys = list(G._nodes)
    nodes = _merging.merge_nodes(G, keys, ndata or ())
    edges = _merging.merge_edges(G, G.canonical_etypes, (keys, keys), edata or ())
    if not store_type:
        del nodes[NTYPE], edges.data[ETYPE]
    result = DGLGraph._assemble({DEFAULT_RELATION[0]: nodes}, {DEFAULT_RELATION: edges}, G.idtype)
    counts = [x.size for x in G._nodes.values()], [x.data.size for x in G._edges.values()]
    return (result, *counts) if return_count else result


def to_heterogeneous(
    G: DGLGraph,
    ntypes: Sequence[str],
    etypes: Sequence[str],
    ntype_field: str = NTYPE,
    etype_field: str = ETYPE,
    metagraph: Any = None,
) -> DGLGraph:
    """Splits a graph by two features, which index `ntypes` and `etypes`, and keeps the others."""
    edges, data = G._only_relation("to_heterogeneous")
    (nodes,) = G._nodes.values()
    node_types = read_ids(nodes[ntype_field], ntype_field, len(ntypes))
    edge_types = read_ids(data[etype_field], etype_field, len(etypes))
    triples = np.stack([node_types[edges.ends[0]], edge_types, node_types[edges.ends[1]]], axis=1)
    kinds, kind_of = np.unique(triples, axis=0, return_inverse=True)

    def take(frame: Frame, ids: Any, field: str, id_name: str) -> Frame:
        part = frame.take(ids)
        del part[field]
        part[id_name] = G._tensor(ids)
        return part

    members = {name: np.flatnonzero(node_types == i) for i, name in enumerate(ntypes)}
    sets = {}
    for i, (a, etype, b) in enumerate(kinds):
        eids, src, dst = np.flatnonzero(kind_of == i), ntypes[a], ntypes[b]
        structure = edges.take(eids, members[src], members[dst])
        sets[src, etypes[etype], dst] = EdgeSet(structure, take(data, eids, etype_field, EID))
    frames = {name: take(nodes, members[name], ntype_field, NID) for name in sorted(members)}
    return DGLGraph._assemble(frames, dict(sorted(sets.items())), G.idtype)


def _by_type(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {DEFAULT_RELATION[0]: value}


def _from_networkx(
    nx_graph: Any,
    relation: Relation,
    sides: Sequence[tuple[Mapping[Any, int], Names]],
    edge_attrs: Names,
    id_attribute: str | None,
    idtype: Any,
    device: Device,
) -> DGLGraph:
    """`sides` has the numbering and the attributes of the sources, and of the destinations."""
    # A copy of an undirected graph lists each node's neighbours in the order of DGL's edges.
    directed = nx_graph if nx_graph.is_directed() else nx_graph.copy().to_directed(as_view=True)
    edges = list(directed.edges(data=True))
    if id_attribute is not None:
        if not all(id_attribute in own for *_, own in edges):
            raise DGLError(f"not all edges of the NetworkX graph have {id_attribute!r}")
        eids = np.ravel([to_numpy(own[id_attribute]) for *_, own in edges])
        edges = [edges[i] for i in _inputs.order_of(eids, len(edges))]
    given = _inputs.networkx_edges(edges, sides[0][0], sides[1][0])
    result = build(DGLGraph, {relation: given}, {}, idtype, device)
    for key, (ids, names) in zip(relation[::2], sides, strict=True):
        copy_attributes(result._nodes[key], [nx_graph.nodes[node] for node in ids], names)
    copy_attributes(result._edges[relation].data, [own for *_, own in edges], edge_attrs)
    return result
