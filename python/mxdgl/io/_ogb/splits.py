"""Reads the train, valid and test parts of one split scheme."""

from pathlib import Path
from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.graph import as_ids
from mxdgl.io._ogb.folder import find_csv, require_csv
from mxdgl.io._ogb.tables import read_integers
from mxdgl.io._ogb.torch_file import read_torch_file

_PARTS = ("train", "valid", "test")
_NODE_KEYS = {"edge", "source_node", "target_node", "head", "tail"}


def read_id_split(scheme: Path, count: int) -> list[NumpyArray]:
    """The ids of the graphs or nodes in each part."""
    parts = _read_split_dict(scheme)
    if parts is None:
        paths = [require_csv(scheme, part) for part in _PARTS]
        parts = {str(path): read_integers(path, 1)[:, 0] for path in paths}
    return [as_ids(np.asarray(ids), name, count) for name, ids in parts.items()]


def read_link_split(scheme: Path, num_nodes: int) -> list[dict[str, NumpyArray]]:
    """Each part's arrays, by their keys in the file."""
    no_labels = FileNotFoundError(
        f"{scheme.parents[1] / 'raw'} has no graph-label or node-label file, and {scheme} is not "
        "a split of links"
    )
    parts = _read_split_dict(scheme)
    if parts is None:
        paths = [scheme / f"{part}.pt" for part in _PARTS]
        if find_csv(scheme, "train") and not paths[0].exists():
            raise no_labels
        parts = {str(path): read_torch_file(path) for path in paths}
    if not all(isinstance(part, dict) for part in parts.values()):
        raise no_labels
    return [_checked_links(name, part, num_nodes) for name, part in parts.items()]


def _read_split_dict(scheme: Path) -> dict[str, Any] | None:
    """The parts by their names in errors, if one file holds all three."""
    path = scheme / "split_dict.pt"
    if not path.exists():
        return None
    content = read_torch_file(path)
    if not isinstance(content, dict) or not content.keys() >= set(_PARTS):
        raise ValueError(f"{path} must hold a dict with the keys 'train', 'valid' and 'test'")
    return {f"{path}: {part}": content[part] for part in _PARTS}


def _checked_links(name: str, part: dict[str, Any], num_nodes: int) -> dict[str, NumpyArray]:
    arrays = {key: np.asarray(value) for key, value in part.items()}
    for key, array in arrays.items():
        if str(key).removesuffix("_neg") in _NODE_KEYS:
            arrays[key] = as_ids(array.ravel(), f"{name}: {key}", num_nodes).reshape(array.shape)
    return arrays
