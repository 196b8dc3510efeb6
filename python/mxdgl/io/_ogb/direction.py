"""Tells whether a folder stores each undirected edge once, which no file in it states."""

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.io._ogb.catalog import MOLECULES, Published
from mxdgl.io._ogb.folder import Folder
from mxdgl.io._ogb.raw import RawGraphs

_ATOM_FEATURES, _BOND_FEATURES = 9, 3
_ADVICE = "Give add_reverse_edges=True to add each edge's reverse, or False to keep them as stored"


def lacks_reverse_edges(folder: Folder, published: Published | None, raw: RawGraphs) -> bool:
    is_molecules = published is MOLECULES or (folder.task == "graph" and _has_atoms_and_bonds(raw))
    if published and not is_molecules:
        # A user's own folder may look like a published one, and yet have both directions.
        return published.stores_one_direction and not _is_symmetric(raw)
    if folder.is_binary and not is_molecules:
        return False
    paired, total = _count_pairs(raw)
    if paired == total:
        return False
    if is_molecules and paired:
        raise ValueError(
            f"{folder.path} holds molecules, but stores {paired} of its {total} bonds in both "
            f"directions and the others in one. {_ADVICE}"
        )
    if not is_molecules and not paired:
        raise ValueError(
            f"{folder.path} is not a known data set, and none of its edges has a reverse, so it "
            f"may be directed or may store undirected edges once. {_ADVICE}. If it is a "
            f"published one, a file is missing: raw/ has only {', '.join(sorted(folder.tables))}"
        )
    return is_molecules


def _has_atoms_and_bonds(raw: RawGraphs) -> bool:
    """Whether the features are those that OGB makes from a SMILES string."""
    expected = (raw.node_data, _ATOM_FEATURES), (raw.edge_data, _BOND_FEATURES)
    return all(
        "feat" in data and data["feat"].shape[1:] == (width,) and data["feat"].dtype.kind in "iu"
        for data, width in expected
    )


def _is_symmetric(raw: RawGraphs) -> bool:
    src, dst = raw.edges.T
    if src.sum() != dst.sum():  # This spares the large data sets a sort of their edges.
        return False
    paired, total = _count_pairs(raw)
    return paired == total


def _count_pairs(raw: RawGraphs) -> tuple[int, int]:
    """How many pairs of different nodes are joined in both directions, and how many at all."""
    src, dst = raw.edges.T
    first_nodes = (raw.num_nodes.cumsum() - raw.num_nodes).repeat(raw.num_edges)
    pairs = (first_nodes + np.minimum(src, dst)) * raw.num_nodes.max() + np.maximum(src, dst)
    # The lowest bit is the direction, so that sorting puts an edge next to its reverse.
    keys: NumpyArray = np.sort((2 * pairs + (src > dst))[src != dst])
    changes = keys[1:] ^ keys[:-1]
    return np.count_nonzero(changes == 1), np.count_nonzero(changes > 1) + bool(len(keys))
