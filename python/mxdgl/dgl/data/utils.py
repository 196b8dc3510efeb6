"""Files of graphs, and parts of data sets."""

import os
import pickle
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, from_numpy
from mxdgl._storage import Archive, FilePath, write_archive
from mxdgl.dgl import _state
from mxdgl.dgl._graph.graph import DGLGraph
from mxdgl.dgl.base import DGLError
from mxnet.ndarray import NDArray

_FORMAT = "list of DGL graphs"
_DGLS_OWN = bytes.fromhex("3fa1b446f04f2edd")
"""The first bytes of a file that DGL itself saved."""


def get_download_dir() -> str:
    """The variable DGL_DOWNLOAD_DIR, or else .dgl in the user's home."""
    return os.environ.get("DGL_DOWNLOAD_DIR") or str(Path.home() / ".dgl")


def save_graphs(
    filename: FilePath,
    g_list: DGLGraph | Iterable[DGLGraph],
    labels: Mapping[str, NDArray] | None = None,
    formats: Any = None,
) -> None:
    """Writes graphs and their features atomically, in a format of mxdgl's that DGL cannot read."""
    arrays: dict[str, NumpyArray] = {}

    def store(array: NumpyArray) -> str:
        arrays[name := str(len(arrays))] = array
        return name

    graphs = [
        _state.describe(g, store) for g in ([g_list] if isinstance(g_list, DGLGraph) else g_list)
    ]
    stored = {name: store(array.asnumpy()) for name, array in (labels or {}).items()}
    Path(filename).parent.mkdir(parents=True, exist_ok=True)
    write_archive(filename, _FORMAT, _state.VERSION, {"graphs": graphs, "labels": stored}, arrays)


def load_graphs(
    filename: FilePath, idx_list: Iterable[int] | None = None
) -> tuple[list[DGLGraph], dict[str, NDArray]]:
    """All graphs that `save_graphs` wrote, or those of `idx_list`, and the labels."""
    with open(filename, "rb") as file:
        if file.read(len(_DGLS_OWN)) == _DGLS_OWN:
            raise DGLError(
                f"{filename} is in DGL's own format, which mxdgl does not read. If it is a cache, "
                "move it aside. Otherwise save its edges and features from DGL as arrays"
            )
    with Archive(filename, _FORMAT, _state.VERSION) as archive:

        def load(name: str) -> NumpyArray:
            return archive.read_arrays([name])[name]

        states = archive.header["graphs"]
        states = states if idx_list is None else [states[i] for i in idx_list]
        labels = {name: from_numpy(load(x)) for name, x in archive.header["labels"].items()}
        return [_state.restore(DGLGraph, state, load, mx.cpu()) for state in states], labels


def save_info(path: FilePath, info: Any) -> None:
    """Pickles what a data set keeps beside its graphs."""
    Path(path).write_bytes(pickle.dumps(info))


def load_info(path: FilePath) -> Any:
    """What `save_info` wrote. Unpickling runs code, so the file must be trusted."""
    return pickle.loads(Path(path).read_bytes())


def makedirs(path: FilePath) -> None:
    """Makes the folder and those above it, unless they exist."""
    Path(path).expanduser().mkdir(parents=True, exist_ok=True)


def idx2mask(idx: Any, len: int) -> NumpyArray:
    """`len` zeros, with ones at `idx`."""
    mask = np.zeros(len)
    mask[idx] = 1
    return mask


def generate_mask_tensor(mask: NumpyArray) -> NDArray:
    """The mask as float32, which is how DGL's data sets hold masks on MXNet."""
    return from_numpy(mask.astype(np.float32))


class Subset:
    """The items `indices` of a data set."""

    def __init__(self, dataset: Any, indices: Any) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, item: int) -> Any:
        return self.dataset[self.indices[item]]

    def __len__(self) -> int:
        return len(self.indices)


def split_dataset(
    dataset: Any,
    frac_list: Sequence[float] | None = None,
    shuffle: bool = False,
    random_state: int | None = None,
) -> list[Subset]:
    """Parts of these fractions, by default 0.8, 0.1 and 0.1. The last gets what rounding leaves."""
    fractions, count = np.array([0.8, 0.1, 0.1] if frac_list is None else frac_list), len(dataset)
    if not np.isclose(fractions.sum(), 1):
        raise DGLError(f"frac_list must sum to 1, got {frac_list}")
    order = np.random.RandomState(random_state).permutation(count) if shuffle else np.arange(count)
    return [
        Subset(dataset, x) for x in np.split(order, (count * fractions[:-1]).astype(int).cumsum())
    ]
