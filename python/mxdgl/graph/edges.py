"""A graph's edges by their ids."""

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, csr_parts, empty_csr, from_numpy
from mxdgl._mxnet.dlpack import count_entries
from mxdgl._mxnet.invoke import Operator
from mxdgl.graph import host
from mxdgl.graph.ids import Ids, as_input
from mxnet.ndarray.sparse import CSRNDArray

_COUNT_IDS = Operator("_contrib_mxdgl_count_ids")
_EDGES = Operator("_contrib_mxdgl_edges")
_FIND_EDGES = Operator("_contrib_mxdgl_find_edges")
_SAMPLE_EDGES = Operator("_contrib_mxdgl_sample_edges")


def has_weights(graph: CSRNDArray) -> bool:
    return np.dtype(graph.dtype).kind == "f"


def count_ids(graph: CSRNDArray, caller: str) -> int:
    """Checks the whole graph, and returns the number of rows that its edge data must have."""
    host.check_graph(graph, caller)
    return int(host.run(_COUNT_IDS, caller, {"graph": graph}, ctx=host.HOST)[0].asscalar())


def list_edges(graph: CSRNDArray, caller: str, *, with_ids: bool = False) -> list[mx.nd.NDArray]:
    """The sources, the destinations and perhaps the ids of all edges, in order of id."""
    inputs = {"graph": graph, "like": empty_csr((count_entries(graph), 1))}
    return host.run(_EDGES, caller, inputs, {"ids": with_ids})


def find_edges(graph: CSRNDArray, eids: Ids, caller: str) -> list[mx.nd.NDArray]:
    """The sources, the destinations and the stored values of the edges with these ids."""
    inputs = {"graph": graph, "eids": as_input(eids, f"{caller}: eids")}
    return host.run(_FIND_EDGES, caller, inputs)


def rows_of(graph: CSRNDArray, nodes: NumpyArray, caller: str) -> CSRNDArray:
    """The rows `nodes`, which may repeat. The result holds the graph's edge ids."""
    no_key = mx.nd.zeros(1, graph.ctx, "int64")
    inputs = {"graph": graph, "nodes": from_numpy(nodes, graph.ctx), "key": no_key}
    return host.run(_SAMPLE_EDGES, caller, inputs, {"fanout": -1})[0]


def edges_into(graph: CSRNDArray, nodes: NumpyArray, caller: str) -> tuple[NumpyArray, NumpyArray]:
    """The sources and the ids of the edges into each of `nodes` in turn, in storage order."""
    _, sources, eids = csr_parts(rows_of(graph, nodes, caller))
    return sources, eids.astype(np.int64, copy=False)
