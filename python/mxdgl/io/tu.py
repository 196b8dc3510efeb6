"""The text format of the TU Dortmund collection of graph classification data sets."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import FilePath
from mxdgl.graph import as_ids, from_edges
from mxdgl.io._warn import warn
from mxdgl.io.datasets import GraphDataset


def read_tu(folder: FilePath) -> GraphDataset:
    """Reads the files `NAME_A.txt`, `NAME_graph_indicator.txt` and so on in `folder`.

    A line `i, j` is an edge from i to j. The files list both directions of an undirected link.
    """
    found = sorted(Path(folder).glob("*_graph_indicator.txt"))
    if len(found) != 1:
        raise ValueError(f"{folder} must hold one NAME_graph_indicator.txt, but has {len(found)}")
    files = _Files(str(found[0]).removesuffix("graph_indicator.txt"))

    labels, classes, graph_features = _graph_targets(files)
    if not len(labels):
        warn(f"{folder} has no graphs")
    node_graphs = files.ids("graph_indicator", len(labels), columns=1)[:, 0]
    src, dst = files.ids("A", len(node_graphs), columns=2).T
    crossing = np.flatnonzero(node_graphs[src] != node_graphs[dst])
    if len(crossing):
        raise ValueError(f"{files.path('A')}: edge {crossing[0] + 1} joins two graphs")
    has_labels = files.path("node_labels").exists()
    node_labels = files.table("node_labels", len(node_graphs)) if has_labels else None
    features = _node_features(files, node_labels, len(node_graphs))
    edge_types = np.zeros(len(src), np.int64)
    if files.path("edge_labels").exists():
        edge_labels = files.table("edge_labels", rows=len(src))
        edge_types = np.unique(edge_labels, axis=0, return_inverse=True)[1]
    edge_features = files.attributes("edge", len(src))

    nodes, edges = _group(node_graphs, len(labels)), _group(node_graphs[src], len(labels))
    local_ids = np.empty(len(node_graphs), np.int64)
    for members in nodes:
        local_ids[members] = np.arange(len(members))
    return GraphDataset(
        graphs=[
            from_edges(local_ids[src[own]], local_ids[dst[own]], len(members))
            for members, own in zip(nodes, edges, strict=True)
        ],
        node_features=[features[members] for members in nodes],
        edge_types=[edge_types[own] for own in edges],
        num_edge_types=int(edge_types.max(initial=0)) + 1,
        labels=labels,
        classes=classes,
        edge_features=None if edge_features is None else [edge_features[own] for own in edges],
        node_data=None if node_labels is None else {"labels": [node_labels[x] for x in nodes]},
        graph_features=graph_features,
    )


@dataclass(frozen=True)
class _Files:
    prefix: str

    def path(self, part: str) -> Path:
        return Path(f"{self.prefix}{part}.txt")

    def table(self, part: str, rows: int | None = None, columns: int | None = None) -> NumpyArray:
        path = self.path(part)
        try:
            with path.open(encoding="utf-8-sig") as file, warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*no data")
                table = np.loadtxt(filter(str.strip, file), delimiter=",", ndmin=2)
        except ValueError as error:
            raise ValueError(
                f"{path} must be UTF-8 with numbers between commas: {error}"
            ) from error
        table = table if table.size else table.reshape(0, columns or 1)
        if rows not in (None, table.shape[0]):
            raise ValueError(f"{path} must have {rows} lines, got {table.shape[0]}")
        if columns not in (None, table.shape[1]):
            raise ValueError(f"{path} must have {columns} numbers a line, got {table.shape[1]}")
        return table

    def attributes(self, owner: str, rows: int | None) -> NumpyArray | None:
        part = f"{owner}_attributes"
        return self.table(part, rows).astype(np.float32) if self.path(part).exists() else None

    def ids(self, part: str, count: int, columns: int) -> NumpyArray:
        """Ids that count from 1 in the file, and from 0 in the result."""
        ids = as_ids(self.table(part, columns=columns).ravel(), str(self.path(part)))
        wrong = np.flatnonzero((ids < 1) | (ids > count))
        if len(wrong):
            raise ValueError(
                f"{self.path(part)} must hold ids from 1 to {count}, got {ids[wrong[0]]} in row "
                f"{wrong[0] // columns + 1}"
            )
        return ids.reshape(-1, columns) - 1


def _graph_targets(files: _Files) -> tuple[NumpyArray, NumpyArray, NumpyArray | None]:
    """The labels, the classes and the graphs' features. Regression has no classes."""
    if not files.path("graph_labels").exists():
        if (targets := files.attributes("graph", None)) is None:
            raise FileNotFoundError(
                f"neither {files.path('graph_labels')} nor {files.path('graph_attributes')} exists"
            )
        return targets, np.empty(0), None
    given = files.table("graph_labels", columns=1)
    features = files.attributes("graph", len(given))
    if (given % 1 > 0).any():
        return given.astype(np.float32), np.empty(0), features
    classes, labels = np.unique(given, return_inverse=True)
    return labels, classes, features


def _node_features(files: _Files, labels: NumpyArray | None, num_nodes: int) -> NumpyArray:
    blocks = [] if labels is None else [x[:, None] == np.unique(x) for x in labels.T]
    if (attributes := files.attributes("node", num_nodes)) is not None:
        blocks.append(attributes)
    return np.hstack(blocks or [np.ones((num_nodes, 1))]).astype(np.float32)


def _group(keys: NumpyArray, count: int) -> list[NumpyArray]:
    """For each key below `count`, the indices that have it, ascending."""
    return np.split(np.argsort(keys, kind="stable"), np.bincount(keys, minlength=count).cumsum())[
        :-1
    ]
