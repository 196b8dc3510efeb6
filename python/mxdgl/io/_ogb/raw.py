"""Reads the graphs and labels in raw/, and checks that their counts add up."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.graph import MAX_LENGTH, as_ids
from mxdgl.io._ogb.folder import Folder, find_csv, require_csv
from mxdgl.io._ogb.tables import read_integers, read_npz, read_numbers, read_strings

_Named = tuple[str, NumpyArray]
"""An array after the name that errors give it."""


@dataclass(frozen=True)
class RawGraphs:
    """All graphs of a folder, one after the other."""

    num_nodes: NumpyArray
    num_edges: NumpyArray
    edges: NumpyArray
    """A row of source and destination for each edge. Node ids restart in each graph."""
    node_data: dict[str, NumpyArray]
    """By the name after "node_". The features are "feat"."""
    edge_data: dict[str, NumpyArray]

    def with_reverse_edges(self) -> "RawGraphs":
        """Edge 2i is the stored edge i and edge 2i + 1 is its reverse, as in OGB's loader."""
        return replace(
            self,
            num_edges=2 * self.num_edges,
            edges=self.edges.take([0, 1, 1, 0], axis=1).reshape(-1, 2),
            edge_data={name: rows.repeat(2, axis=0) for name, rows in self.edge_data.items()},
        )


def read_graphs(folder: Folder) -> RawGraphs:
    return _read_binary(folder.raw / "data.npz") if folder.is_binary else _read_csv(folder)


def read_labels(folder: Folder, count: int) -> NumpyArray:
    """A row for each graph or node, and a column for each task. A missing label is NaN."""
    path, key = folder.label_file(folder.task), f"{folder.task}_label"
    assert path
    if path.suffix == ".npz":
        labels = np.atleast_1d(read_npz(path, key)[key])
        labels = labels[:, None] if labels.ndim == 1 else labels
        if labels.dtype.kind not in "biuf":
            raise ValueError(f"{path} must hold numbers, got {labels.dtype}")
    else:
        labels = read_numbers(path, allow_missing=True)
        if np.isnan(labels[count:]).all():  # Blank lines at the end of the file.
            labels = labels[:count]
    _check_rows(str(path), labels, count, f"{folder.task}s")
    return labels


def read_subtokens(folder: Folder, count: int) -> NumpyArray:
    """The labels of ogbg-code2: for each graph, the list of the words in a method's name."""
    path = require_csv(folder.raw, "graph-label")
    labels = np.fromiter((name.split(" ") for name in read_strings(path)), object)
    _check_rows(str(path), labels, count, "graphs")
    return labels


def _read_csv(folder: Folder) -> RawGraphs:
    def integers(name: str, columns: int) -> _Named:
        path = require_csv(folder.raw, name)
        return str(path), read_integers(path, columns)

    structure = integers("num-node-list", 1), integers("num-edge-list", 1), integers("edge", 2)
    tables = {name: name for name in sorted(folder.tables) if name.startswith(("node_", "edge_"))}
    tables |= {"node_feat": "node-feat", "edge_feat": "edge-feat"}
    tables.setdefault("node_species", "species")  # Its name in the download of ogbn-proteins.
    paths = {key: find_csv(folder.raw, name) for key, name in tables.items()}
    data = {key: (str(path), read_numbers(path)) for key, path in paths.items() if path}
    return _checked(*structure, data)


def _read_binary(path: Path) -> RawGraphs:
    arrays = read_npz(path, "num_nodes_list", "num_edges_list", "edge_index")
    data = {key: (f"{path}: {key}", array) for key, array in arrays.items()}
    name, edges = data.pop("edge_index")
    if edges.ndim != 2 or len(edges) != 2:
        raise ValueError(f"{name} must have the shape (2, edges), got {edges.shape}")
    return _checked(data.pop("num_nodes_list"), data.pop("num_edges_list"), (name, edges.T), data)


def _checked(nodes: _Named, links: _Named, ends: _Named, data: dict[str, _Named]) -> RawGraphs:
    num_nodes, num_edges = (as_ids(x.ravel(), name, MAX_LENGTH) for name, x in (nodes, links))
    if not len(num_nodes):
        raise ValueError(f"{nodes[0]} is empty")
    _check_rows(links[0], num_edges, len(num_nodes), f"graphs in {nodes[0]}")
    _check_rows(*ends, num_edges.sum(), f"edges that {links[0]} counts")

    def rows_of(kind: str, counts: NumpyArray, source: str) -> dict[str, NumpyArray]:
        own = {key: named for key, named in data.items() if key.startswith(f"{kind}_")}
        for named in own.values():
            _check_rows(*named, counts.sum(), f"{kind}s that {source} counts")
        return {key.removeprefix(f"{kind}_"): rows for key, (_, rows) in own.items()}

    node_data = rows_of("node", num_nodes, nodes[0])
    edge_data = rows_of("edge", num_edges, links[0])
    edges = _checked_edges(*ends, num_nodes, num_edges)
    return RawGraphs(num_nodes, num_edges, edges, node_data, edge_data)


def _checked_edges(
    name: str, edges: NumpyArray, num_nodes: NumpyArray, num_edges: NumpyArray
) -> NumpyArray:
    if edges.dtype != np.int64:
        edges = as_ids(edges.ravel(), name).reshape(-1, 2)
    limits = num_nodes if len(num_nodes) == 1 else num_nodes.repeat(num_edges)
    for ids in edges.T:
        if len(wrong := np.flatnonzero((ids < 0) | (ids >= limits))):
            graph = np.searchsorted(num_edges.cumsum(), wrong[0], side="right")
            raise ValueError(
                f"{name}: row {wrong[0] + 1} has the node {ids[wrong[0]]}, but its graph has "
                f"{num_nodes[graph]} nodes. Node ids start from 0 in each graph"
            )
    return edges


def _check_rows(name: str, array: NumpyArray, count: int, items: str) -> None:
    if (rows := len(np.atleast_1d(array))) != count:
        raise ValueError(f"{name} must have a row for each of the {count} {items}, got {rows}")
