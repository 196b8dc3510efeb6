"""The Planetoid format of Yang, Cohen and Salakhutdinov, in which Cora and Citeseer come."""

import collections
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import FilePath
from mxdgl.graph import as_ids, from_edges, to_bidirected
from mxdgl.io._unpickler import ArrayUnpickler
from mxdgl.io.datasets import NodeDataset

_NUM_VALIDATION = 500


def read_planetoid(folder: FilePath, name: str, *, keep_loops: bool = False) -> NodeDataset:
    """Reads the files `ind.<name>.*` in `folder`, with their standard split.

    The graph has both directions of each link, no parallel edges, and loops only with
    `keep_loops`. The files are pickles, but only the few array and container types of the format
    are unpickled.
    """

    def read(part: str, parse: Callable[[Path], Any]) -> Any:
        path = Path(folder, f"ind.{name}.{part}")
        try:
            return parse(path)
        except OSError:
            raise
        except Exception as error:  # A damaged pickle can raise nearly anything.
            raise ValueError(f"{path} is not a valid Planetoid file: {error}") from error

    known_features, test_features = read("allx", _read_matrix), read("tx", _read_matrix)
    known_labels, test_labels = read("ally", _read_matrix), read("ty", _read_matrix)
    num_train = len(read("y", _read_matrix))
    num_nodes, src, dst = read("graph", _read_links)
    test_ids = read("test.index", lambda path: _read_test_ids(path, num_nodes))
    num_known = len(known_features)

    def assemble(known: NumpyArray, test: NumpyArray) -> NumpyArray:
        if len(known) != num_known or test.shape != (len(test_ids), known.shape[1]):
            raise ValueError(f"the files ind.{name}.* in {folder} disagree about their sizes")
        # Citeseer's test range has nodes that no file describes. They stay zero.
        rows = np.zeros((max(num_nodes, num_known), known.shape[1]), np.float32)
        rows[:num_known], rows[test_ids] = known, test
        return rows

    features, one_hot = assemble(known_features, test_features), assemble(known_labels, test_labels)
    is_kept = (src != dst) | keep_loops
    return NodeDataset(
        graph=to_bidirected(from_edges(src[is_kept], dst[is_kept], len(features))),
        features=features,
        labels=np.where(one_hot.any(axis=1), one_hot.argmax(axis=1), -1),
        num_classes=one_hot.shape[1],
        train_ids=np.arange(num_train),
        val_ids=np.arange(num_train, min(num_train + _NUM_VALIDATION, num_known)),
        test_ids=np.sort(test_ids),
    )


class _PickledCsr:
    """Receives the fields of a csr_matrix, so that SciPy sees them only once they are checked."""


_ALLOWED = {
    ("scipy.sparse.csr", "csr_matrix"): _PickledCsr,
    ("scipy.sparse._csr", "csr_matrix"): _PickledCsr,
    ("collections", "defaultdict"): collections.defaultdict,
    ("builtins", "list"): list,
}


def _unpickle(path: Path) -> Any:
    with path.open("rb") as file:
        return ArrayUnpickler(file, _ALLOWED).load()


def _read_matrix(path: Path) -> NumpyArray:
    matrix = _unpickle(path)
    if isinstance(matrix, _PickledCsr):
        fields = vars(matrix)
        parts = (fields["data"], fields["indices"], fields["indptr"])
        sparse = scipy.sparse.csr_matrix(parts, shape=fields["_shape"])
        sparse.check_format(full_check=True)
        matrix = sparse.toarray()
    if not isinstance(matrix, np.ndarray) or matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError("it must hold a matrix of numbers")
    return np.asarray(matrix)


def _read_links(path: Path) -> tuple[int, NumpyArray, NumpyArray]:
    neighbors = _unpickle(path)
    num_nodes = len(neighbors)
    nodes = as_ids(list(neighbors.keys()), "its keys", num_nodes)
    src = np.repeat(nodes, list(map(len, neighbors.values())))
    return num_nodes, src, as_ids(np.concatenate(list(neighbors.values())), "its lists", num_nodes)


def _read_test_ids(path: Path, num_nodes: int) -> NumpyArray:
    return as_ids(np.loadtxt(path, np.int64, ndmin=1, encoding="utf-8-sig"), "it", num_nodes)
