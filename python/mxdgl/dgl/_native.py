"""Between a `DGLGraph` and the graphs of the rest of mxdgl."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import from_numpy, view_of
from mxdgl.dgl._edges import Edges
from mxdgl.dgl._frame import Frame
from mxdgl.dgl._graph.core import DEFAULT_RELATION, DST, SRC, EdgeSet, GraphCore
from mxdgl.dgl._graph.graph import DGLGraph
from mxdgl.dgl.base import EID, NID
from mxdgl.graph import (
    Graph,
    Graphs,
    Relation,
    as_batch,
    as_hetero_graph,
    assemble,
    batch_sizes_of,
    has_weights,
    host,
    list_edges,
)
from mxdgl.sampling import Block
from mxnet.ndarray.sparse import CSRNDArray


def to_native(g: DGLGraph) -> Any:
    """The structure of `g`, with the same ids, for mxdgl's own layers and operators.

    It is a `Graph` if the only relation is named '_E', as it is in a graph that was given no types,
    and otherwise a `HeteroGraph`. A block gives a `Block`, or a dict of them. Nothing is copied.
    """
    graphs = {relation: _native_relation(g, relation) for relation in g._edges}
    if g.etypes == [DEFAULT_RELATION[1]]:
        return graphs[g.to_canonical_etype(None)]
    if g.is_block:
        return graphs
    return assemble(graphs, {key: frame.batch_sizes for key, frame in g._nodes.items()})


def from_native(graph: Graphs, eweight_name: str = "w") -> DGLGraph:
    """The inverse of `to_native`. Stored weights become the edge feature `eweight_name`.

    If the edge ids leave gaps or repeat, the edges are numbered anew, and `EID` has the old ids.
    """
    is_typed = isinstance(graph, Mapping)
    is_block = any(isinstance(x, Block) for x in (graph.values() if is_typed else [graph]))
    if not is_typed:
        is_one_type = len({*host.check_graph(graph, "from_native")}) == 1 or is_block
        graph = {DEFAULT_RELATION if is_one_type else ("_U", "_E", "_V"): graph}
    if is_block:
        edges = {key: _edge_set(block, eweight_name) for key, block in sorted(graph.items())}
        return DGLGraph._assemble(_block_nodes(graph), edges, np.int64, is_block)
    typed = as_hetero_graph(graph, "from_native")
    nodes = {key: Frame(x.sum(), typed.ctx, x) for key, x in batch_sizes_of(typed).items()}
    edges = {key: _edge_set(x, eweight_name) for key, x in typed.items()}
    result = DGLGraph._assemble(nodes, edges, np.int64)
    for key, x in typed.items():
        if typed.batch_size > 1:
            edges[key].data.batch_sizes = x.batch_num_edges().asnumpy()
    return result


def structure_of(g: Any) -> Any:
    """What an operator takes for `g`: one graph, or a dict by relation. A native graph passes."""
    if not isinstance(g, GraphCore):
        return g
    graphs = {relation: edges.structure.graph for relation, edges in g._edges.items()}
    return next(iter(graphs.values())) if len(graphs) == 1 else graphs


def _native_relation(g: DGLGraph, relation: Relation) -> Graph:
    (edges, data), (src, dst) = g._edges[relation], map(g._nodes.__getitem__, g._ends(relation))
    if not g.is_block:
        shapes = np.stack([dst.batch_sizes, src.batch_sizes], axis=1)
        return as_batch(edges.graph, shapes) if len(shapes) > 1 else Graph(edges.graph)
    block = Block(edges.graph)
    block.src_nodes, block.dst_nodes, block.parent_eids = (
        x[NID].astype("int64") if NID in x and x.size else from_numpy(np.arange(x.size), x.ctx)
        for x in (src, dst, data)
    )
    return block


def _edge_set(graph: CSRNDArray, eweight_name: str) -> EdgeSet:
    src, dst, eids = list_edges(graph, "from_native", with_ids=True)
    whole = Graph(graph)
    result = EdgeSet.bare(
        Edges(view_of(src), view_of(dst), whole.num_src, whole.num_dst, graph.ctx)
    )
    if isinstance(graph, Block):
        result.data[EID] = graph.parent_eids
    elif not np.array_equal(view_of(eids), np.arange(len(eids))):
        result.data[EID] = eids
    if has_weights(graph):
        result.data[eweight_name] = from_numpy(whole.asscipy().data.astype(graph.dtype), graph.ctx)
    return result


def _block_nodes(blocks: Mapping[Relation, Block]) -> dict[str, Frame]:
    ids = dict(sorted({SRC + key[0]: x.src_nodes for key, x in blocks.items()}.items()))
    ids |= sorted({DST + key[2]: x.dst_nodes for key, x in blocks.items()}.items())
    frames = {key: Frame(len(nodes), nodes.ctx) for key, nodes in ids.items()}
    for key, frame in frames.items():
        frame[NID] = ids[key]
    return frames
