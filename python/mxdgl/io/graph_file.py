"""Graphs in an archive of our own.

Format 1 holds one graph, and format 2 a typed one. A file has the lowest that can hold it.
"""

from collections.abc import Mapping
from typing import Any

import mxnet as mx
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import Archive, FilePath, write_archive
from mxdgl.graph import (
    Graph,
    Graphs,
    Schema,
    as_hetero_graph,
    assemble,
    batch_sizes_of,
    count_ids,
    to_arrays,
)
from mxdgl.sampling import Block
from mxnet.ndarray.sparse import CSRNDArray

_FORMAT, _SINGLE, _TYPED = "graph file", 1, 2


def save_graph(path: FilePath, graph: Graphs) -> None:
    """Writes one file, atomically. A batch keeps its parts, and a block its parent's ids.

    A dict of graphs is saved as a `HeteroGraph`, and a dict of blocks stays a dict.
    """
    arrays: dict[str, NumpyArray] = {}
    if not isinstance(graph, Mapping):
        return write_archive(path, _FORMAT, _SINGLE, _describe(graph, "", arrays), arrays)
    header: dict[str, Any] = {}
    if not (type(graph) is dict and any(isinstance(x, Block) for x in graph.values())):
        graph = as_hetero_graph(graph, "save_graph")
        header["ntypes"] = graph.ntypes
        arrays |= {f"nodes{i}": sizes for i, sizes in enumerate(batch_sizes_of(graph).values())}
    header["relations"] = [
        {"relation": relation} | _describe(edges, f"{i}/", arrays)
        for i, (relation, edges) in enumerate(Schema(graph, "save_graph").graphs.items())
    ]
    write_archive(path, _FORMAT, _TYPED, header, arrays)


def load_graph(path: FilePath, ctx: mx.Context | None = None) -> Any:
    """Reads what `save_graph` wrote."""
    with Archive(path, _FORMAT, _TYPED) as archive:
        header = archive.header
        if header["version"] == _SINGLE:
            return _read(archive, header, "", ctx)
        graphs = {
            tuple(entry["relation"]): _read(archive, entry, f"{i}/", ctx)
            for i, entry in enumerate(header["relations"])
        }
        if "ntypes" not in header:
            return graphs
        sizes = archive.read_arrays(f"nodes{i}" for i in range(len(header["ntypes"])))
        return assemble(graphs, dict(zip(header["ntypes"], sizes.values(), strict=True)))


def _describe(graph: CSRNDArray, prefix: str, arrays: dict[str, NumpyArray]) -> dict[str, Any]:
    """Adds the graph's content to `arrays`, and returns its part of the header."""
    count_ids(graph, "save_graph")  # A malformed graph must not replace a good file.
    graph = graph if isinstance(graph, Graph) else Graph(graph)
    own = to_arrays(graph)
    arrays |= {prefix + name: array for name, array in own.items()}
    return {"shape": graph.shape, "arrays": list(own)}


def _read(archive: Archive, entry: Mapping[str, Any], prefix: str, ctx: mx.Context | None) -> Graph:
    stored = archive.read_arrays(prefix + name for name in entry["arrays"])
    arrays = dict(zip(entry["arrays"], stored.values(), strict=True))
    kind = Block if "parent_eids" in arrays else Graph
    return kind._from_arrays(arrays, tuple(entry["shape"]), ctx)
