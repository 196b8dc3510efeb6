"""Graphs in an archive of our own."""

import mxnet as mx
from mxdgl._archive import Archive, write_archive
from mxdgl._edges import Edges
from mxdgl._mxnet.arrays import csr_parts
from mxdgl._paths import FilePath
from mxdgl.graph import Graph, _assemble
from mxdgl.sampling import block
from mxnet.ndarray.sparse import CSRNDArray

_FORMAT, _VERSION = "graph file", 1
_PARTS = ("indptr", "indices", "values")
_BLOCK_PARTS = ("src_nodes", "dst_nodes", "parent_eids")


def save_graph(path: FilePath, graph: CSRNDArray) -> None:
    """Writes one file, atomically. A batch keeps its parts, and a block its parent's ids."""
    edges = Edges.of(graph, "save_graph")  # A malformed graph must not replace a good file.
    arrays = dict(zip(_PARTS, csr_parts(graph), strict=True))
    if edges.batch_shapes is not None:
        arrays["batch_shapes"] = edges.batch_shapes
    if isinstance(graph, block.Block):
        arrays |= zip(_BLOCK_PARTS, graph._parent_ids(), strict=True)
    write_archive(
        path,
        _FORMAT,
        _VERSION,
        {"shape": [edges.num_dst, edges.num_src], "arrays": list(arrays)},
        arrays,
    )


def load_graph(path: FilePath, ctx: mx.Context | None = None) -> Graph:
    """Reads what `save_graph` wrote."""
    with Archive(path, _FORMAT, _VERSION) as archive:
        arrays = archive.read_arrays(archive.header["arrays"])
        indptr, indices, values = (arrays[name] for name in _PARTS)
        graph = _assemble(
            (indptr, indices, values),
            tuple(archive.header["shape"]),
            arrays.get("batch_shapes"),
            ctx,
        )
        if _BLOCK_PARTS[0] in arrays:
            return block._assemble(graph, *(arrays[name] for name in _BLOCK_PARTS))
    return graph
