from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, from_numpy, ids_of, read_indptr, shape_of
from mxdgl._mxnet.invoke import Operator
from mxdgl._mxnet.numpy_mode import follows_numpy_mode, in_current_mode
from mxdgl.graph import (
    Graph,
    Graphs,
    Relation,
    get_metadata,
    has_weights,
    set_metadata,
    with_storage,
)
from mxdgl.sampling._typed import TypedGraph
from mxnet.base import NDArrayHandle
from mxnet.ndarray.sparse import CSRNDArray

_COLLECT_SOURCES = Operator("_contrib_mxdgl_collect_sources")
_MAKE_BLOCK = Operator("_contrib_mxdgl_make_block")
_SAMPLE_EDGES = Operator("_contrib_mxdgl_sample_edges")
_WITH_DEGREES = Operator("_contrib_mxdgl_with_degrees")
Nodes = dict[str, mx.nd.NDArray]

_PARENT_IDS = ("src_nodes", "dst_nodes", "parent_eids")


class _ParentIds:
    """An array of a block, which reads as an `mx.np` one under `set_np`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, block: Any, owner: type) -> Any:
        if block is None:
            return self
        if self._name not in vars(block):
            vars(block)[self._name] = getattr(block, f"_read_{self._name}")()
        return in_current_mode(vars(block)[self._name])

    def __set__(self, block: Any, ids: mx.nd.NDArray) -> None:
        vars(block)[self._name] = ids


class Block(Graph):
    """A graph of shape (destinations, sources) that was cut from a parent.

    Its destinations come first among its sources, in the order given. Its edges are numbered in
    storage order, and have the parent's weights if that has any. The positive pairs of a batch of
    edges are a block too, but keep the batch's order and have no weights.
    """

    src_nodes = _ParentIds()
    """The parent's id of each source."""
    dst_nodes = _ParentIds()
    """The parent's id of each destination."""
    parent_eids = _ParentIds()
    """The parent's id of each edge."""
    _read_parent_eids: Callable[[], mx.nd.NDArray]
    _is_block = True
    _METADATA = Graph._METADATA | {name: name for name in _PARENT_IDS} | {"_read_parent_eids": None}

    def __init__(self, handle: CSRNDArray | NDArrayHandle | None, writable: bool = True) -> None:
        super().__init__(handle, writable)
        self._is_block = True

    @property
    @follows_numpy_mode
    def parent_degrees(self) -> tuple[mx.nd.NDArray, mx.nd.NDArray] | None:
        """The sources' out-degrees and the destinations' in-degrees in the parent, if carried."""
        degrees = read_indptr(self)[1]
        if degrees is None:
            return None
        in_degrees, out_degrees = np.split(degrees, [self.num_dst])
        return from_numpy(out_degrees, self.ctx), from_numpy(in_degrees, self.ctx)

    def __reduce__(self) -> tuple[Any, ...]:
        return _assemble, (Graph(self), *map(get_metadata(self).get, _PARENT_IDS))


# Pickles refer to this function by name, so it must stay in this module.
def _assemble(graph: Graph, *parent_ids: NumpyArray) -> Block:
    block = Block(graph)
    set_metadata(block, get_metadata(graph) | dict(zip(_PARENT_IDS, parent_ids, strict=True)))
    return block


def with_parent_degrees(
    block: Block, in_degrees: mx.nd.NDArray, out_degrees: mx.nd.NDArray
) -> Block:
    """A copy of `block` that carries the degrees that its nodes have in the parent."""
    nodes = {"dst_nodes": block.dst_nodes, "src_nodes": block.src_nodes}
    degrees = {"in_degrees": in_degrees, "out_degrees": out_degrees}
    return with_storage(block, _WITH_DEGREES({"graph": block} | nodes | degrees, {}))


def to_block(g: Graphs, dst_nodes: Any = None) -> Any:
    """The block of all the edges of `g` into `dst_nodes`, which default to the nodes that have any.

    `g` is usually from `sample_neighbors`. With several relations, the result is a dict of blocks.
    """
    typed = TypedGraph(g, "to_block")
    given = nodes_with_edges(typed) if dst_nodes is None else typed.nodes(dst_nodes, "dst_nodes")
    nodes = typed.destinations(given, "dst_nodes")
    no_key = mx.nd.zeros(1, typed.ctx, "int64")
    sampled = {
        relation: _SAMPLE_EDGES(
            {"graph": graph, "nodes": nodes[relation[2]], "key": no_key}, {"fanout": -1}
        )
        for relation, graph in typed.graphs.items()
        if relation[2] in nodes
    }
    return typed.untyped(make_blocks(typed, nodes, sampled, typed.graphs)[1])


def make_blocks(
    g: TypedGraph,
    dst_nodes: Nodes,
    sampled: Mapping[Relation, CSRNDArray],
    parents: Mapping[Relation, CSRNDArray],
) -> tuple[Nodes, dict[Relation, Block]]:
    """The sources of each type and the block of each relation, given each destination's row."""
    by_src_type = defaultdict(list)
    for relation, rows in sampled.items():
        by_src_type[relation[0]].append(rows)
    src_nodes = dict(dst_nodes)
    for name, all_rows in by_src_type.items():
        first = dst_nodes[name] if name in dst_nodes else g.ids([], "dst_nodes")
        inputs = {"dst_nodes": first} | {f"graph{i}": rows for i, rows in enumerate(all_rows)}
        src_nodes[name] = _COLLECT_SOURCES(inputs, {"num_graphs": len(all_rows)}).indices
        # Dropping a relation that drew no edges would make a node's result depend on the rest of
        # its batch, and MXNet's dense layers fail on an array of no rows. So node 0 is added as a
        # source without edges.
        if not g.is_plain and not len(src_nodes[name]) and shape_of(all_rows[0])[1]:
            src_nodes[name] = g.ids([0], "dst_nodes")

    blocks = {
        key: make_block(rows, dst_nodes[key[2]], src_nodes[key[0]], parents[key])
        for key, rows in sampled.items()
    }
    return src_nodes, blocks


def make_block(
    rows: CSRNDArray,
    dst_nodes: mx.nd.NDArray,
    src_nodes: mx.nd.NDArray,
    parent: CSRNDArray,
    *,
    crop: bool = False,
) -> Block:
    """`rows` has the parent's columns and edge ids.

    With `crop`, it is an output of `sample_layers`, which has room for more rows than were drawn.
    """
    inputs = {"graph0": rows, "dst_nodes": dst_nodes, "src_nodes": src_nodes}
    is_weighted = has_weights(parent)

    def with_parent_values() -> CSRNDArray:
        return _MAKE_BLOCK(inputs | {"graph1": parent}, {"crop": crop, "parent_values": True})

    def read_parent_eids() -> mx.nd.NDArray:
        # These ids are read lazily: few models need them, and each costs a cache miss.
        return ids_of(with_parent_values() if crop and not is_weighted else rows)

    block = Block(with_parent_values() if is_weighted else _MAKE_BLOCK(inputs, {"crop": crop}))
    block.src_nodes, block.dst_nodes = src_nodes, dst_nodes
    block._read_parent_eids = read_parent_eids
    return block


def nodes_with_edges(g: TypedGraph) -> dict[str, Any]:
    found = defaultdict(list)
    for relation in g.graphs:
        found[relation[2]].append(g.own_destinations(relation))
    return {name: np.unique(np.concatenate(ids)) for name, ids in found.items()}
