"""Cora, Citeseer and Pubmed, from Planetoid's files."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from mxdgl import io
from mxdgl._mxnet.arrays import from_numpy
from mxdgl.dgl._graph.graph import DGLGraph
from mxdgl.dgl._native import from_native
from mxdgl.dgl.data.dgl_dataset import DGLDataset, Transform
from mxdgl.dgl.transforms import reverse
from mxdgl.graph import from_edges


class CitationGraphDataset(DGLDataset):
    """One graph, with the features 'feat', 'label', 'train_mask', 'val_mask' and 'test_mask'.

    Each row of 'feat' sums to 1. The files `ind.<name>.*` are looked for in `raw_dir` and in its
    folders, as DGL leaves them. Cora and Citeseer are otherwise downloaded to mxdgl's cache.
    `reverse_edge` and `reorder` have no effect.
    """

    def __init__(
        self,
        name: str,
        raw_dir: str | None = None,
        force_reload: bool = False,
        verbose: bool = True,
        reverse_edge: bool = True,
        transform: Transform = None,
        reorder: bool = False,
    ) -> None:
        super().__init__(
            "cora_v2" if name == "cora" else name,
            raw_dir=raw_dir,
            verbose=verbose,
            transform=transform,
        )

    def process(self) -> None:
        data = self._read()
        # The graph is symmetric, so its reverse is the same edges, sorted by source as DGL's are.
        self._graph, self.num_classes = reverse(from_native(data.graph)), data.num_classes
        sums = data.features.sum(axis=1, keepdims=True)
        self._graph.ndata["feat"] = from_numpy(data.features / np.where(sums, sums, 1))
        self._graph.ndata["label"] = from_numpy(np.maximum(data.labels, 0))
        for part, ids in {
            "train": data.train_ids,
            "val": data.val_ids,
            "test": data.test_ids,
        }.items():
            mask = np.isin(np.arange(len(data.labels)), ids)
            self._graph.ndata[f"{part}_mask"] = from_numpy(mask.astype(np.float32))

    @property
    def num_labels(self) -> int:
        return self.num_classes

    @property
    def graph(self) -> DGLGraph:
        """The graph without the transform. DGL 1.0 has dropped it, but its own examples read it."""
        return self._graph

    def __getitem__(self, idx: int) -> DGLGraph:
        return self._transformed([self._graph][idx])

    def __len__(self) -> int:
        return 1

    def _read(self) -> io.NodeDataset:
        root, plain = Path(self.raw_dir), self.name.removesuffix("_v2")
        for name in self.name, plain:
            if path := _find(root, f"ind.{name}.graph"):
                return io.read_planetoid(path.parent, name, keep_loops=True)
        if path := _find(root, f"{plain}.npz"):
            return _read_arrays(path)
        if plain not in ("cora", "citeseer"):
            raise FileNotFoundError(
                f"Planetoid's files ind.{plain}.* are not in {root} or a folder of it. Put them "
                "there, or name their folder in raw_dir or in the variable DGL_DOWNLOAD_DIR"
            )
        return io.read_planetoid(io.download_planetoid(plain), plain, keep_loops=True)


def _find(root: Path, name: str) -> Path | None:
    return next(iter([*root.glob(name), *sorted(root.glob(f"*/{name}"))]), None)


def _read_arrays(path: Path) -> io.NodeDataset:
    """Planetoid's data as NumPy's arrays, which docs/moving.md lists."""
    with np.load(path) as file:
        try:
            parts = tuple(file[f"feat_{part}"] for part in ("data", "indices", "indptr"))
            features = scipy.sparse.csr_matrix(parts, tuple(file["feat_shape"])).toarray()
            graph, labels = from_edges(file["src"], file["dst"], len(features)), file["label"]
            train, val, test = file["train"], file["val"], file["test"]
        except KeyError as error:
            raise ValueError(f"{path} is not a citation graph: {error.args[0]}") from None
    return io.NodeDataset(
        graph, features.astype(np.float32), labels, int(labels.max()) + 1, train, val, test
    )


class CoraGraphDataset(CitationGraphDataset):
    """2,708 papers in 7 classes."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("cora", *args, **kwargs)


class CiteseerGraphDataset(CitationGraphDataset):
    """3,327 papers in 6 classes."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("citeseer", *args, **kwargs)


class PubmedGraphDataset(CitationGraphDataset):
    """19,717 papers in 3 classes."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("pubmed", *args, **kwargs)
