"""Graphs in an archive of our own."""

import mxnet as mx
from mxdgl._storage import Archive, FilePath, write_archive
from mxdgl.graph import Graph, count_ids
from mxdgl.sampling import Block
from mxnet.ndarray.sparse import CSRNDArray

_FORMAT, _VERSION = "graph file", 1


def save_graph(path: FilePath, graph: CSRNDArray) -> None:
    """Writes one file, atomically. A batch keeps its parts, and a block its parent's ids."""
    count_ids(graph, "save_graph")  # A malformed graph must not replace a good file.
    graph = graph if isinstance(graph, Graph) else Graph(graph)
    arrays = graph._to_arrays()
    write_archive(path, _FORMAT, _VERSION, {"shape": graph.shape, "arrays": list(arrays)}, arrays)


def load_graph(path: FilePath, ctx: mx.Context | None = None) -> Graph:
    """Reads what `save_graph` wrote."""
    with Archive(path, _FORMAT, _VERSION) as archive:
        arrays = archive.read_arrays(archive.header["arrays"])
        kind = Block if "parent_eids" in arrays else Graph
        return kind._from_arrays(arrays, tuple(archive.header["shape"]), ctx)
