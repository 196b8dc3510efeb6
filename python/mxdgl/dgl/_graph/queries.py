"""Questions about a graph's structure."""

from typing import Any

import mxnet as mx
import numpy as np
import scipy.sparse
from mxdgl._mxnet.arrays import NumpyArray, csr_parts, make_csr, view_of
from mxdgl.dgl._edges import Edges
from mxdgl.dgl._graph.core import EdgeType, GraphCore
from mxdgl.dgl._ids import is_scalar, read_ids
from mxdgl.dgl.base import ALL, DGLError, is_all
from mxdgl.graph import Graph
from mxnet.ndarray import NDArray


class Queries(GraphCore):
    @property
    def is_multigraph(self) -> bool:
        """Whether any relation has parallel edges."""
        return any(x.structure.to_scipy().tocsr().nnz < x.data.size for x in self._edges.values())

    def has_nodes(self, vid: Any, ntype: str | None = None) -> Any:
        ids = read_ids(vid, "vid", None)
        return self._answers((ids >= 0) & (ids < self._nodes[self._key(ntype)].size), vid)

    def has_edges_between(self, u: Any, v: Any, etype: EdgeType = None) -> Any:
        edges = self._structure(etype)
        return self._answers(_first_edges(edges, *_read_ends(edges, u, v)) >= 0, u, v)

    def edge_ids(self, u: Any, v: Any, return_uv: bool = False, etype: EdgeType = None) -> Any:
        """The id of the first edge of each pair, or with `return_uv` all edges as (u, v, ids)."""
        if return_uv:
            return self._in_form(self._eids((u, v), etype, is_multiple=True), "all", etype)
        eids = self._eids((u, v), etype)
        return int(eids[0]) if is_scalar(u) and is_scalar(v) else self._tensor(eids)

    def find_edges(self, eid: Any, etype: EdgeType = None) -> tuple[NDArray, NDArray]:
        return self._in_form(read_ids(eid, "eid", self._structure(etype).count), "uv", etype)

    def in_edges(self, v: Any, form: str = "uv", etype: EdgeType = None) -> Any:
        """`form` is 'uv' for the ends, 'eid' for the ids, or 'all' for both."""
        edges = self._structure(etype)
        return self._in_form(edges.into(read_ids(v, "v", edges.num_dst)), form, etype)

    def out_edges(self, u: Any, form: str = "uv", etype: EdgeType = None) -> Any:
        edges = self._structure(etype)
        return self._in_form(edges.reversed.into(read_ids(u, "u", edges.num_src)), form, etype)

    def all_edges(self, form: str = "uv", order: str | None = "eid", etype: EdgeType = None) -> Any:
        """`order` is 'eid', or 'srcdst' to sort by source and then by destination."""
        if order not in ("eid", "srcdst", None):
            raise DGLError(f"order must be 'eid' or 'srcdst', got {order!r}")
        edges = self._structure(etype)
        eids = np.lexsort(edges.ends[::-1]) if order == "srcdst" else np.arange(edges.count)
        return self._in_form(eids, form, etype)

    def predecessors(self, v: int, etype: EdgeType = None) -> NDArray:
        return self.in_edges(v, etype=etype)[0]

    def successors(self, v: int, etype: EdgeType = None) -> NDArray:
        return self.out_edges(v, etype=etype)[1]

    def in_degrees(self, v: Any = ALL, etype: EdgeType = None) -> Any:
        """An array, or for one node an int."""
        return self._degrees(self._structure(etype), v)

    def out_degrees(self, u: Any = ALL, etype: EdgeType = None) -> Any:
        return self._degrees(self._structure(etype).reversed, u)

    def adj(
        self,
        transpose: bool = False,
        ctx: mx.Context | None = None,
        scipy_fmt: str | None = None,
        etype: EdgeType = None,
    ) -> Any:
        """The matrix with a row for each source, or with `transpose` for each destination.

        An entry counts parallel edges. It is a float32 CSRNDArray, unless `scipy_fmt` is given.
        """
        matrix = self._structure(etype).to_scipy()
        matrix = matrix.T if transpose else matrix
        return matrix.asformat(scipy_fmt) if scipy_fmt else _to_mxnet(matrix, ctx)

    adjacency_matrix = adj

    def adj_sparse(self, fmt: str, etype: EdgeType = None) -> tuple[NDArray, ...]:
        """(sources, destinations) for 'coo', and (indptr, indices, edge ids) for 'csr' or 'csc'."""
        if fmt not in ("coo", "csr", "csc"):
            raise DGLError(f"fmt must be 'coo', 'csr' or 'csc', got {fmt!r}")
        edges = self._structure(etype)
        rows = edges.reversed if fmt == "csr" else edges
        return tuple(map(self._tensor, edges.ends if fmt == "coo" else csr_parts(rows.graph)))

    def inc(self, typestr: str, ctx: mx.Context | None = None, etype: EdgeType = None) -> Graph:
        """The matrix of nodes by edges: 'in', 'out', or 'both', which is 'in' less 'out'."""
        if typestr not in ("in", "out", "both"):
            raise DGLError(f"typestr must be 'in', 'out' or 'both', got {typestr!r}")
        edges = self._structure(etype)
        eids, sizes = np.arange(edges.count), (edges.num_src, edges.num_dst)
        out, into = (
            Edges(ends, eids, size, len(eids), edges.ctx).to_scipy()
            for ends, size in zip(edges.ends, sizes, strict=True)
        )
        return _to_mxnet(into - out if typestr == "both" else into if typestr == "in" else out, ctx)

    incidence_matrix = inc

    def _eids(self, given: Any, etype: EdgeType, *, is_multiple: bool = False) -> NumpyArray:
        """The edges that are given as `ALL`, as ids, or as a tuple of sources and destinations."""
        edges = self._structure(etype)
        if not isinstance(given, tuple):
            return (
                np.arange(edges.count) if is_all(given) else read_ids(given, "edges", edges.count)
            )
        src, dst = _read_ends(edges, *given)
        if is_multiple:
            eids = edges.into(dst)
            return eids[edges.ends[0][eids] == np.repeat(src, edges.in_degrees[dst])]
        if (eids := _first_edges(edges, src, dst)).min(initial=0) < 0:
            raise DGLError(f"there is no edge from {src[eids.argmin()]} to {dst[eids.argmin()]}")
        return eids

    def _in_form(self, eids: NumpyArray, form: str, etype: EdgeType) -> Any:
        if form not in ("uv", "eid", "all"):
            raise DGLError(f"form must be 'uv', 'eid' or 'all', got {form!r}")
        if form == "eid":
            return self._tensor(eids)
        ends = tuple(self._tensor(ends[eids]) for ends in self._structure(etype).ends)
        return ends if form == "uv" else (*ends, self._tensor(eids))

    def _degrees(self, edges: Edges, nodes: Any) -> Any:
        if is_scalar(nodes) and 0 <= nodes < edges.num_dst:  # Programs ask this in loops.
            return int(edges.in_degrees[nodes])
        chosen = slice(None) if is_all(nodes) else read_ids(nodes, "nodes", edges.num_dst)
        return self._tensor(edges.in_degrees[chosen])

    def _answers(self, truths: NumpyArray, *arguments: Any) -> Any:
        """A bool for a question about single nodes, and otherwise ones and zeros."""
        if all(map(is_scalar, arguments)):
            return bool(truths[0])
        return self._tensor(truths)


def pair_up(src: NumpyArray, dst: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
    """Repeats an end that is one node to the length of the other."""
    if len(src) != len(dst) and 1 not in (len(src), len(dst)):
        raise DGLError(f"u and v must have one length, or one id, got {len(src)} and {len(dst)}")
    src, dst = map(np.array, np.broadcast_arrays(src, dst))
    return src, dst


def _read_ends(edges: Edges, u: Any, v: Any) -> tuple[NumpyArray, NumpyArray]:
    return pair_up(read_ids(u, "u", edges.num_src), read_ids(v, "v", edges.num_dst))


def _first_edges(edges: Edges, src: NumpyArray, dst: NumpyArray) -> NumpyArray:
    with mx.autograd.pause():
        return view_of(edges.graph.edge_ids(src, dst)) if len(src) else src


def _to_mxnet(matrix: scipy.sparse.spmatrix, ctx: mx.Context | None) -> Graph:
    csr = matrix.tocsr().astype(np.float32)
    return Graph(make_csr(csr.indptr, csr.indices, csr.data, csr.shape, ctx or mx.cpu()))
