"""Folders of the Open Graph Benchmark (Hu et al., 2020), for tasks on graphs, nodes and links."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import FilePath
from mxdgl.graph import from_edges
from mxdgl.io import _ogb
from mxdgl.io._ogb import Folder, RawGraphs
from mxdgl.io._per_graph import ArraySequence, GraphSequence
from mxdgl.io._warn import warn
from mxdgl.io.datasets import GraphDataset, LinkDataset, NodeDataset


def read_ogb(
    folder: FilePath, *, split: str | None = None, add_reverse_edges: bool | None = None
) -> Any:
    """Reads a local OGB folder as a `GraphDataset`, a `NodeDataset` or a `LinkDataset`.

    Args:
        folder: The folder that holds `raw/` and `split/`. Its label file decides the task.
        split: The scheme in `split/`. The default is the only one, or else the standard one.
        add_reverse_edges: Whether each stored edge is followed by its reverse, with the same
            features. By default, a published data set gets them if OGB's loader adds them, and
            molecules get them if they lack them. A folder that leaves it open is an error.
    """
    found = Folder(folder)
    published = _ogb.identify(found)
    scheme = found.split_folder(split, published.scheme if published else None)
    raw = _ogb.read_graphs(found)
    if found.task == "graph":
        targets = _graph_targets(found, scheme, len(raw.num_nodes), published is _ogb.CODE)
    elif len(raw.num_nodes) > 1:
        raise FileNotFoundError(
            f"{found.raw} holds {len(raw.num_nodes)} graphs, but has no graph-label file"
        )
    elif found.task == "node":
        targets = _node_targets(found, scheme, int(raw.num_nodes[0]))
    else:
        train, valid, test = _ogb.read_link_split(scheme, int(raw.num_nodes[0]))
        targets = {"train": train, "valid": valid, "test": test}

    if add_reverse_edges is None:
        add_reverse_edges = _ogb.lacks_reverse_edges(found, published, raw)
    if add_reverse_edges:
        raw = raw.with_reverse_edges()
    if found.task == "graph":
        return GraphDataset(**_many_graphs(raw), **targets)
    return (NodeDataset if found.task == "node" else LinkDataset)(**_one_graph(raw), **targets)


def _many_graphs(raw: RawGraphs) -> dict[str, Any]:
    def per_graph(data: dict[str, NumpyArray], counts: NumpyArray) -> dict[str, Sequence[Any]]:
        return {name: ArraySequence(rows, counts) for name, rows in data.items()}

    node_data = per_graph(_node_data(raw), raw.num_nodes)
    edge_data = per_graph(raw.edge_data, raw.num_edges)
    return {
        "graphs": GraphSequence(raw.edges, raw.num_nodes, raw.num_edges),
        "node_features": node_data.pop("feat"),
        "edge_features": edge_data.pop("feat", None),
        "edge_types": ArraySequence(np.zeros(len(raw.edges), np.int64), raw.num_edges),
        "num_edge_types": 1,
        "node_data": node_data,
        "edge_data": edge_data,
    }


def _one_graph(raw: RawGraphs) -> dict[str, Any]:
    node_data, edge_data = _node_data(raw), dict(raw.edge_data)
    return {
        "graph": from_edges(raw.edges[:, 0], raw.edges[:, 1], int(raw.num_nodes[0])),
        "features": node_data.pop("feat"),
        "edge_features": edge_data.pop("feat", None),
        "node_data": node_data,
        "edge_data": edge_data,
    }


def _node_data(raw: RawGraphs) -> dict[str, NumpyArray]:
    if "feat" in raw.node_data:
        return dict(raw.node_data)
    return raw.node_data | {"feat": np.ones((raw.num_nodes.sum(), 1), np.float32)}


def _graph_targets(folder: Folder, scheme: Path, count: int, is_code: bool) -> dict[str, Any]:
    if is_code:
        labels, classes = _ogb.read_subtokens(folder, count), np.empty(0, np.int64)
    else:
        labels = _ogb.read_labels(folder, count).astype(np.float32, copy=False)
        classes = _classes(labels)
    ids = _split_ids(scheme, count)
    # Nothing else shows that a gunzipped list of ids was cut short.
    if (listed := sum(map(len, ids.values()))) != count:
        warn(f"{scheme} lists {listed} graphs, but there are {count}")
    return {"labels": labels, "classes": classes, **ids}


def _node_targets(folder: Folder, scheme: Path, count: int) -> dict[str, Any]:
    labels = _ogb.read_labels(folder, count)
    classes = _classes(labels)
    # Negative labels are no classes, except the -1 that marks a node without a label.
    num_classes = int(classes[-1]) + 1 if len(classes) and classes[0] >= -1 else 0
    if num_classes and labels.shape[1:] == (1,):
        labels = np.nan_to_num(labels[:, 0], nan=-1).astype(np.int64)
    else:
        labels = labels.astype(np.float32, copy=False)
    return {"labels": labels, "num_classes": num_classes, **_split_ids(scheme, count)}


def _classes(labels: NumpyArray) -> NumpyArray:
    """The distinct labels if all are whole numbers, and otherwise none."""
    distinct = np.unique(labels[~np.isnan(labels)]).astype(np.float64)
    is_whole = (distinct == np.trunc(distinct)) & (np.abs(distinct) < 2**31)
    return (distinct if is_whole.all() else distinct[:0]).astype(np.int64)


def _split_ids(scheme: Path, count: int) -> dict[str, NumpyArray]:
    train, valid, test = _ogb.read_id_split(scheme, count)
    return {"train_ids": train, "val_ids": valid, "test_ids": test}
