"""The graph classification data sets of Xu et al.'s GIN paper."""

import itertools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mxdgl import io
from mxdgl._mxnet.arrays import NumpyArray, from_numpy
from mxdgl.dgl._graph.graph import DGLGraph
from mxdgl.dgl._native import from_native
from mxdgl.dgl.base import DGLError
from mxdgl.dgl.convert import graph
from mxdgl.dgl.data.dgl_dataset import DGLDataset, Transform
from mxdgl.dgl.transforms import add_self_loop
from mxnet.ndarray import NDArray

_TU_NAMES = {
    "IMDBBINARY": "IMDB-BINARY",
    "IMDBMULTI": "IMDB-MULTI",
    "PTC": "PTC_MR",
    "REDDITBINARY": "REDDIT-BINARY",
    "REDDITMULTI5K": "REDDIT-MULTI-5K",
}


class _Sample(NamedTuple):
    graph: DGLGraph
    label: float
    node_labels: NumpyArray
    attributes: NumpyArray | None = None


class GINDataset(DGLDataset):
    """Pairs of a graph and its label. A node has a 'label', and as 'attr' its one-hot row.

    It reads the paper's file `<name>.txt` where DGL leaves it, or else the data set's TU folder,
    up to two folders below `raw_dir`. It downloads nothing. With `degree_as_nlabel`, a node's label
    is its in-degree.
    """

    def __init__(
        self,
        name: str,
        self_loop: bool,
        degree_as_nlabel: bool = False,
        raw_dir: str | None = None,
        force_reload: bool = False,
        verbose: bool = False,
        transform: Transform = None,
    ) -> None:
        self.self_loop, self.degree_as_nlabel = self_loop, degree_as_nlabel
        super().__init__(name, raw_dir=raw_dir, verbose=verbose, transform=transform)

    def process(self) -> None:
        samples = self._read()
        self.graphs = [add_self_loop(x.graph) if self.self_loop else x.graph for x in samples]
        classes, labels = np.unique([x.label for x in samples], return_inverse=True)
        self.labels, self.gclasses = from_numpy(labels), len(classes)
        node_labels = [
            g.in_degrees().asnumpy() if self.degree_as_nlabel else x.node_labels
            for g, x in zip(self.graphs, samples, strict=True)
        ]
        kinds = np.unique(np.concatenate(node_labels))
        for g, own, sample in zip(self.graphs, node_labels, samples, strict=True):
            rows = own[:, None] == kinds if sample.attributes is None else sample.attributes
            g.ndata.update(label=from_numpy(own), attr=from_numpy(rows.astype(np.float32)))
        self.nclasses, self.dim_nfeats = len(kinds), self.graphs[0].ndata["attr"].shape[1]

    @property
    def num_classes(self) -> int:
        return self.gclasses

    def __getitem__(self, idx: int) -> tuple[Any, NDArray]:
        return self._transformed(self.graphs[idx]), self.labels[int(idx)]

    def __len__(self) -> int:
        return len(self.graphs)

    def _read(self) -> list[_Sample]:
        root = Path(self.raw_dir)
        if (path := root / "GINDataset" / "dataset" / self.name / f"{self.name}.txt").is_file():
            return _read_text(path)
        names = dict.fromkeys([self.name, _TU_NAMES.get(self.name, self.name)])
        for name, depth in itertools.product(names, range(3)):
            for found in sorted(root.glob("*/" * depth + f"{name}_graph_indicator.txt")):
                return _read_tu(found.parent)
        raise FileNotFoundError(
            f"{root} has neither {path.relative_to(root)} nor the TU folder of {self.name}. Put "
            "one there, or name its place in raw_dir or in the variable DGL_DOWNLOAD_DIR"
        )


def _read_tu(folder: Path) -> list[_Sample]:
    """As in the paper, nodes have their labels alone. Several of one node become one number."""
    data = io.read_tu(folder)
    sizes = [len(rows) for rows in data.node_features]
    table = (
        np.concatenate(data.node_data["labels"]) if data.node_data else np.zeros((sum(sizes), 1))
    )
    node_labels = np.split(np.unique(table, return_inverse=True, axis=0)[1], np.cumsum(sizes)[:-1])
    return list(map(_Sample, map(from_native, data.graphs), data.labels, node_labels))


def _read_text(path: Path) -> list[_Sample]:
    """The number of graphs, and for each `nodes label` and a line for each node.

    That line has the node's label, its number of neighbours, the neighbours and any attributes.
    """
    lines, samples = filter(None, map(str.split, path.read_text("utf-8-sig").splitlines())), []
    try:
        for _ in range(int(next(lines)[0])):
            size, label = map(int, next(lines))
            rows = [next(lines) for _ in range(size)]
            ends = [2 + int(row[1]) for row in rows]
            dst = [int(x) for row, end in zip(rows, ends, strict=True) for x in row[2:end]]
            g = graph((np.repeat(np.arange(size), np.subtract(ends, 2)), dst), num_nodes=size)
            rest = np.array([row[end:] for row, end in zip(rows, ends, strict=True)], float)
            node_labels = np.array([row[0] for row in rows], np.int64)
            samples.append(_Sample(g, label, node_labels, rest if rest.size else None))
    except (ValueError, IndexError, StopIteration, DGLError) as error:
        cause = str(error) or "the file ends early"
        raise ValueError(f"{path}: graph {len(samples) + 1} is not valid: {cause}") from None
    return samples
