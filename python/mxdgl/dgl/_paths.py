"""What follows from products of adjacency matrices. SciPy computes it."""

import functools
import itertools
import operator
from collections.abc import Sequence

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
from mxdgl.dgl._edges import Edges
from mxdgl.dgl._frame import Frame
from mxdgl.dgl._graph.core import DEFAULT_RELATION, EdgeSet, EdgeType, G, GraphCore
from mxdgl.dgl.base import DGLError

_LARGEST_DENSE = 200


def line_graph(g: G, backtracking: bool = True, shared: bool = False) -> G:
    """A node for each edge, joined to the other edges that start where it ends.

    Without `backtracking`, those that lead straight back are left out. With `shared`, the nodes
    have the edges' features.
    """
    edges, data = g._only_relation("line_graph")
    (src, dst), outward = edges.ends, edges.reversed
    first, second = np.repeat(np.arange(edges.count), outward.in_degrees[dst]), outward.into(dst)
    is_kept = (first != second) & (backtracking | (src[first] != dst[second]))
    lines = Edges(first[is_kept], second[is_kept], edges.count, edges.count, edges.ctx)
    return _plain(g, data.copy(with_features=shared), lines)


def khop_graph(g: G, k: int, copy_ndata: bool = True) -> G:
    """An edge for each path of `k` edges."""
    edges = g._only_relation("khop_graph").structure
    paths = (edges.to_scipy().tocsr() ** k).tocoo()
    src, dst = (np.repeat(ids.astype(np.int64), paths.data) for ids in (paths.row, paths.col))
    nodes = g._nodes[g._key(None)].copy(with_features=copy_ndata)
    return _plain(g, nodes, Edges(src, dst, nodes.size, nodes.size, edges.ctx))


def metapath_reachable_graph(g: G, metapath: Sequence[EdgeType]) -> G:
    """One edge wherever a path follows the relations of `metapath`, with the nodes' features."""
    relations = list(map(g.to_canonical_etype, metapath))
    if not relations or any(a[2] != b[0] for a, b in itertools.pairwise(relations)):
        raise DGLError(f"each relation of a metapath must start where the last ends: {relations}")
    steps = (g._structure(relation).to_scipy().tocsr().astype(bool) for relation in relations)
    paths = functools.reduce(operator.matmul, steps).sorted_indices().tocoo()
    (num_src, num_dst), src, dst = paths.shape, paths.row, paths.col
    edges = Edges(src.astype(np.int64), dst.astype(np.int64), num_src, num_dst, g.device)
    relation = relations[0][0], DEFAULT_RELATION[1], relations[-1][2]
    nodes = {key: g._nodes[key].copy() for key in sorted(relation[::2])}
    (result := g._assemble(nodes, {relation: EdgeSet.bare(edges)}, g.idtype))._forget_batch()
    return result


def laplacian_lambda_max(g: GraphCore) -> list[float]:
    """For each graph of a batch, the largest eigenvalue of its normalised Laplacian."""
    edges = g._only_relation("laplacian_lambda_max").structure
    bounds = (0, *g._nodes[g._key(None)].batch_sizes.cumsum())
    scale = scipy.sparse.diags(np.maximum(edges.in_degrees, 1) ** -0.5)
    laplacian = (scipy.sparse.eye(edges.num_dst) - scale @ edges.to_scipy() @ scale).tocsr()
    return [_largest_eigenvalue(laplacian[a:b, a:b]) for a, b in itertools.pairwise(bounds)]


def _largest_eigenvalue(matrix: scipy.sparse.csr_matrix) -> float:
    if matrix.shape[0] <= _LARGEST_DENSE:  # ARPACK refuses the smallest matrices.
        return float(max(np.linalg.eigvals(matrix.toarray()), key=abs, default=2.0).real)
    return float(scipy.sparse.linalg.eigs(matrix, 1, tol=1e-8, return_eigenvectors=False)[0].real)


def _plain(like: G, nodes: Frame, edges: Edges) -> G:
    sets = {DEFAULT_RELATION: EdgeSet.bare(edges)}
    result = like._assemble({DEFAULT_RELATION[0]: nodes}, sets, like.idtype)
    result._forget_batch()
    return result
