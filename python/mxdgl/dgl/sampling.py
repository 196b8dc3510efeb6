"""Neighbours, walks and negative pairs, drawn by `mxdgl.sampling`. Weights are given by name."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from mxdgl import sampling
from mxdgl._mxnet.arrays import NumpyArray, from_numpy, view_of
from mxdgl.dgl._graph.core import Device, EdgeType, G, GraphCore
from mxdgl.dgl._ids import NO_IDS, distinct, read_ids
from mxdgl.dgl.base import DGLError, _as_dgl_errors
from mxdgl.graph import Relation
from mxnet.ndarray import NDArray


def sample_neighbors(
    g: G,
    nodes: Any,
    fanout: int | Mapping[EdgeType, int],
    edge_dir: str = "in",
    prob: str | None = None,
    replace: bool = False,
    copy_ndata: bool = True,
    copy_edata: bool = True,
    _dist_training: bool = False,
    exclude_edges: Any = None,
    output_device: Device = None,
) -> G:
    """All nodes of `g`, with the edges that `nodes` draw. `EID` holds their ids in `g`.

    A fanout of -1 takes all edges. A node that is listed twice draws once.
    """
    seeds, fanouts = g._node_ids(nodes), _per_relation(g, fanout, "fanout")
    excluded = {} if exclude_edges is None else g._by_relation(exclude_edges)
    weights, eids = _weights(g, prob), dict.fromkeys(g._edges, NO_IDS)
    for relation, (edges, _) in g._edges.items():
        own = distinct(seeds.get(g._ends(relation)[_end(edge_dir)], NO_IDS))
        if len(own) and edges.count and fanouts[relation]:
            rows = (edges if _end(edge_dir) else edges.reversed).graph
            options = weights.get(relation), replace, excluded.get(relation)
            with _as_dgl_errors():
                eids[relation] = sampling.draw_edges(rows, own, int(fanouts[relation]), *options)
    return g._copy(ndata=copy_ndata, edata=copy_edata)._select({}, eids, True).to(output_device)


def select_topk(
    g: G,
    k: int | Mapping[EdgeType, int],
    weight: str,
    nodes: Any = None,
    edge_dir: str = "in",
    ascending: bool = False,
    copy_ndata: bool = True,
    copy_edata: bool = True,
    output_device: Device = None,
) -> G:
    """All nodes of `g`, with the `k` edges of the largest `weight` at each of `nodes`."""
    counts, eids = _per_relation(g, k, "k"), {}
    everyone = {key: np.arange(frame.size) for key, frame in g._nodes.items()}
    seeds = everyone if nodes is None else g._node_ids(nodes)
    for relation, (edges, data) in g._edges.items():
        own = seeds.get(g._ends(relation)[_end(edge_dir)], NO_IDS)
        rows = edges if _end(edge_dir) else edges.reversed
        found, degrees = rows.into(own), rows.in_degrees[own]
        keys = data[weight].asnumpy().ravel()[found].astype(float) if len(found) else found
        order = np.lexsort((keys if ascending else -keys, np.repeat(np.arange(len(own)), degrees)))
        ranks = np.arange(len(found)) - np.repeat(degrees.cumsum() - degrees, degrees)
        eids[relation] = found[order][(ranks < counts[relation]) | (counts[relation] == -1)]
    return g._copy(ndata=copy_ndata, edata=copy_edata)._select({}, eids, True).to(output_device)


def random_walk(
    g: GraphCore,
    nodes: Any,
    *,
    metapath: Sequence[EdgeType] | None = None,
    length: int | None = None,
    prob: str | None = None,
    restart_prob: Any = None,
    return_eids: bool = False,
) -> tuple[NDArray, ...]:
    """The walks, which have -1 after their end, and the number of the node type at each step.

    `restart_prob` is the chance to end before a step, as one number or as one for each step. With
    `return_eids`, the ids of the first edges between the steps stand between the two.
    """
    if metapath is None and length is None:
        raise DGLError("random_walk needs a length or a metapath")
    path = list(map(g.to_canonical_etype, [None] * (length or 0) if metapath is None else metapath))
    first = path[0][0] if path else g._key(None)
    traces = read_ids(nodes, "nodes", g.num_nodes(first))[:, None]
    if path:
        graphs = {relation: g._structure(relation).graph for relation in path}
        weights = {key: x for key, x in _weights(g, prob).items() if key in graphs}
        with _as_dgl_errors():
            walks = sampling.random_walk(graphs, traces[:, 0], metapath=path, prob=weights)
        traces = walks.asnumpy()
    if restart_prob is not None:
        chances = restart_prob.asnumpy() if isinstance(restart_prob, NDArray) else restart_prob
        has_ended = sampling.generator().random(traces[:, 1:].shape) < chances
        traces[:, 1:][np.logical_or.accumulate(has_ended, axis=1)] = -1
    types = np.array([g.get_ntype_id(name) for name in (first, *(x[2] for x in path))])
    eids = [_steps(g, traces, path)] if return_eids else []
    return tuple(map(g._tensor, (traces, *eids, types)))


def node2vec_random_walk(
    g: GraphCore,
    nodes: Any,
    p: float,
    q: float,
    walk_length: int,
    prob: str | None = None,
    return_eids: bool = False,
) -> Any:
    """The second-order walks of Grover and Leskovec, and with `return_eids` their edges."""
    relation, starts = g.to_canonical_etype(None), read_ids(nodes, "nodes", g.num_nodes())
    options = p, q, walk_length, _weights(g, prob).get(relation)
    traces = view_of(sampling.node2vec_random_walk(g._structure().graph, starts, *options))
    if return_eids:
        return g._tensor(traces), g._tensor(_steps(g, traces, [relation] * walk_length))
    return g._tensor(traces)


def pack_traces(traces: NDArray, types: NDArray) -> tuple[NDArray, ...]:
    """The walks' nodes and their types without the padding, and each walk's length and offset."""
    walks = traces.asnumpy()
    is_step = walks >= 0
    lengths, all_types = is_step.sum(axis=1), np.broadcast_to(types.asnumpy(), walks.shape)
    results = walks[is_step], all_types[is_step], lengths, lengths.cumsum() - lengths
    return tuple(from_numpy(x.astype(walks.dtype), traces.ctx) for x in results)


def global_uniform_negative_sampling(
    g: GraphCore,
    num_samples: int,
    exclude_self_loops: bool = True,
    replace: bool = False,
    etype: EdgeType = None,
    redundancy: float | None = None,
) -> tuple[NDArray, ...]:
    """The sources and the destinations of pairs that are not edges."""
    has_loops = len({*g._ends(g.to_canonical_etype(etype))}) == 1
    options = num_samples, exclude_self_loops and has_loops, replace
    pairs = sampling.global_uniform_negative_sampling(g._structure(etype).graph, *options)
    return tuple(g._tensor(view_of(ends)) for ends in pairs)


def _end(edge_dir: str) -> int:
    if edge_dir not in ("in", "out"):
        raise DGLError(f"edge_dir must be 'in' or 'out', got {edge_dir!r}")
    return int(edge_dir == "in")


def _per_relation(g: GraphCore, value: Any, argument: str) -> dict[Relation, int]:
    values = g._by_relation(value) if isinstance(value, Mapping) else dict.fromkeys(g._edges, value)
    if len(values) < len(g._edges):
        raise DGLError(f"{argument} must have an entry for each of {g.canonical_etypes}")
    return values


def _weights(g: GraphCore, name: str | None) -> dict[Relation, NDArray]:
    """A relation without the feature is drawn from uniformly."""
    arrays = {key: data[name] for key, (_, data) in g._edges.items() if name and name in data}
    if name and not arrays:
        raise DGLError(f"no relation has the feature {name!r}")
    return {key: x.astype("float32") if x.dtype == np.bool_ else x for key, x in arrays.items()}


def _steps(g: GraphCore, traces: NumpyArray, path: Sequence[Relation]) -> NumpyArray:
    eids = np.full_like(traces[:, 1:], -1)
    for step, relation in enumerate(path):
        if (goes_on := traces[:, step + 1] >= 0).any():
            src, dst = traces[goes_on, step : step + 2].T
            eids[goes_on, step] = view_of(g._structure(relation).graph.edge_ids(src, dst))
    return eids
