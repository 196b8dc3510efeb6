"""Cuts a graph into the parts that `DistGraph` loads."""

import importlib.util
import operator
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, csr_parts, mxnet_type, to_numpy
from mxdgl._storage import FilePath
from mxdgl.distributed import _folder, _partitioners
from mxdgl.distributed.tensor import DTYPES
from mxdgl.graph import (
    DESTINATION,
    SOURCE,
    Graphs,
    HeteroGraph,
    Relation,
    Schema,
    as_hetero_graph,
    as_ids,
    count_ids,
    has_weights,
    host,
    to_homogeneous,
    warn_if_mask,
)
from mxdgl.sampling import DEFAULT_RELATION

_CALLER = "partition_graph"


@dataclass(frozen=True)
class PartitionReport:
    """How a graph was cut. Each list has an entry for each part."""

    method: str
    cut_edges: int
    """The number of edges whose two ends are in different parts."""
    nodes: list[int]
    edges: list[int]
    """An edge belongs to the part of its destination."""
    train_nodes: list[int]
    parts: Any = field(default=None, repr=False)
    """The part of each node, by the user's ids. With several types, it is a dict of them."""

    @property
    def cut(self) -> float:
        """The share of the edges that are cut."""
        return self.cut_edges / max(sum(self.edges), 1)

    @property
    def edge_balance(self) -> float:
        """The largest part's edges over the mean."""
        return _balance(self.edges)

    @property
    def train_balance(self) -> float:
        """The largest part's training nodes over the mean."""
        return _balance(self.train_nodes)

    def __str__(self) -> str:
        return (
            f"{len(self.edges)} parts by {self.method}: {self.cut:.1%} of the edges are cut, and "
            f"the largest part has {self.edge_balance:.2f} times the mean of the edges and "
            f"{self.train_balance:.2f} times that of the training nodes"
        )


def partition_graph(
    graph: Graphs,
    num_parts: int,
    out_path: FilePath,
    *,
    part_method: str | None = None,
    train_ids: Any = None,
    node_data: Mapping[str, Any] | None = None,
    edge_data: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> PartitionReport:
    """Writes a folder for `DistGraph`, atomically. One process calls it, with the whole graph.

    Nodes and edges keep their ids.

    Args:
        graph: A square graph, or a typed one.
        num_parts: The most ranks that can load it.
        out_path: The folder. A partition that is there is replaced, and other files stay.
        part_method: 'metis', which cuts few edges and needs the extra of that name, 'range' or
            'random'. The default is 'metis' if it is installed, and otherwise 'range'.
        train_ids: The nodes that are to be spread evenly, as the edges are.
        node_data: Arrays by name, with a row for each node.
        edge_data: Arrays by name, with a row for each edge id.
        seed: For 'metis' and 'random'.

    With several types, `train_ids` and each array are dicts by type or by relation.
    """
    method = _choose_method(part_method)
    if operator.index(num_parts) < 1:
        raise ValueError(f"{_CALLER}: num_parts must be positive, got {num_parts}")
    is_typed = isinstance(graph, Mapping)
    if not is_typed:
        host.check_graph(graph, _CALLER, is_square=True)
    typed = as_hetero_graph(graph if is_typed else {DEFAULT_RELATION: graph}, _CALLER)
    schema = Schema(typed, _CALLER)

    def by_type(value: Any, what: str) -> dict[str, Any]:
        return schema.by_type(value, what) if is_typed else {DEFAULT_RELATION[SOURCE]: value}

    def by_relation(value: Any, what: str) -> dict[Relation, Any]:
        return schema.by_relation(value, what) if is_typed else {DEFAULT_RELATION: value}

    nodes = _checked_data(node_data, "node_data", by_type, typed.num_nodes)
    edges = _checked_data(edge_data, "edge_data", by_relation, typed.num_edges)
    is_training = {name: np.zeros(typed.num_nodes(name), bool) for name in typed.ntypes}
    for name, ids in ({} if train_ids is None else by_type(train_ids, "train_ids")).items():
        warn_if_mask(ids, f"{_CALLER}: train_ids", [typed.num_nodes(name)], any_type=True)
        is_training[name][as_ids(ids, f"{_CALLER}: train_ids", typed.num_nodes(name))] = True

    lists = {relation: _edge_lists(x) for relation, x in typed.items()}
    owners = _assign(typed, is_training, num_parts, method, seed)
    report = _report(method, lists, owners, is_training, num_parts)
    parts = _parts(lists, owners, nodes, edges, num_parts)
    _folder.write(out_path, owners, parts, asdict(report), is_plain=not is_typed)
    return replace(report, parts=owners if is_typed else owners[DEFAULT_RELATION[SOURCE]])


def _choose_method(method: str | None) -> str:
    has_metis = importlib.util.find_spec("pymetis") is not None
    if method not in (None, "metis", "range", "random"):
        raise ValueError(
            f"{_CALLER}: part_method must be one of metis, range, random, got {method!r}"
        )
    if method == "metis" and not has_metis:
        raise ImportError(f"{_CALLER}: 'metis' needs PyMetis. Install mxdgl's extra 'metis'")
    return method or ("metis" if has_metis else "range")


def _checked_data(
    given: Mapping[str, Any] | None, argument: str, by_kind: Any, count_of: Any
) -> _folder.Data:
    data = []
    for name, value in (given or {}).items():
        for kind, array in by_kind(value, what := f"{argument}[{name!r}]").items():
            rows = to_numpy(array)
            rows = rows.astype(np.uint8) if rows.dtype == bool else rows
            dtype = np.dtype(mxnet_type(rows)) if rows.dtype.kind in "iuf" else rows.dtype
            if (
                not isinstance(name, str)
                or dtype.name not in DTYPES
                or rows.shape[:1] != (count_of(kind),)
            ):
                raise ValueError(
                    f"{_CALLER}: {what} must be named by text, and be a dense array of numbers "
                    f"with {count_of(kind)} rows, got {rows.dtype} of shape {rows.shape}"
                )
            data.append((name, kind, rows.astype(dtype, copy=False)))
    return data


def _edge_lists(graph: Any) -> dict[str, NumpyArray]:
    """The edges in storage order, on which a sampler's draws depend."""
    count, (indptr, indices, values) = count_ids(graph, _CALLER), csr_parts(graph)
    lists = {
        "dst": np.repeat(np.arange(len(indptr) - 1, dtype=np.int32), np.diff(indptr)),
        "src": indices.astype(np.int32),
    }
    if has_weights(graph):
        return lists | {"eids": np.arange(len(values), dtype=np.int32), "weights": values}
    if count != len(values) or not np.bincount(values, minlength=count).all():
        raise ValueError(
            f"{_CALLER}: the edge ids must be the numbers from 0, each once. "
            "Build the graph again with mxdgl.from_edges(*graph.edges())"
        )
    return lists | {"eids": values.astype(np.int32)}


def _assign(
    graph: HeteroGraph, is_training: Mapping[str, NumpyArray], count: int, method: str, seed: int
) -> dict[str, NumpyArray]:
    """The part of each node. A node's load is its edges and itself."""
    loads = {name: np.ones(graph.num_nodes(name), np.int64) for name in graph.ntypes}
    for relation, edges in graph.items():
        loads[relation[DESTINATION]] += edges.in_degrees().asnumpy()
    if method == "range":
        parts = [_partitioners.by_range(loads[name], is_training[name], count) for name in loads]
    else:
        load, training = (np.concatenate([*x.values()]) for x in (loads, is_training))
        if method == "metis":
            whole = _partitioners.with_metis(to_homogeneous(graph), load, training, count, seed)
        else:
            whole = _partitioners.at_random(load, training, count, seed)
        parts = np.split(whole, np.cumsum([*map(len, loads.values())])[:-1])
    return {name: x.astype(np.min_scalar_type(count)) for name, x in zip(loads, parts, strict=True)}


def _report(
    method: str,
    lists: Mapping[Relation, Mapping[str, NumpyArray]],
    owners: Mapping[str, NumpyArray],
    is_training: Mapping[str, NumpyArray],
    count: int,
) -> PartitionReport:
    def sizes(arrays: Iterator[NumpyArray]) -> list[int]:
        return np.sum([np.bincount(x, minlength=count) for x in arrays], axis=0).tolist()

    ends = [
        (owners[key[SOURCE]][x["src"]], owners[key[DESTINATION]][x["dst"]])
        for key, x in lists.items()
    ]
    return PartitionReport(
        method,
        cut_edges=sum(np.count_nonzero(src != dst) for src, dst in ends),
        nodes=sizes(iter(owners.values())),
        edges=sizes(dst for _, dst in ends),
        train_nodes=sizes(owners[name][mask] for name, mask in is_training.items()),
    )


def _parts(
    lists: Mapping[Relation, Mapping[str, NumpyArray]],
    owners: Mapping[str, NumpyArray],
    node_data: _folder.Data,
    edge_data: _folder.Data,
    count: int,
) -> Iterator[_folder.PartArrays]:
    edge_owners = {key: owners[key[DESTINATION]][x["dst"]] for key, x in lists.items()}
    for part in range(count):
        masks = {key: x == part for key, x in edge_owners.items()}
        edges = {
            key: {name: x[masks[key]] for name, x in own.items()} for key, own in lists.items()
        }
        yield _folder.PartArrays(
            edges,
            [(name, ntype, rows[owners[ntype] == part]) for name, ntype, rows in node_data],
            [(name, key, rows[edges[key]["eids"]]) for name, key, rows in edge_data],
        )


def _balance(sizes: list[int]) -> float:
    return max(sizes) * len(sizes) / sum(sizes) if any(sizes) else 1.0
