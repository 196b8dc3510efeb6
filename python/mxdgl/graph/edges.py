"""A graph's edges by their ids."""

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import empty_csr
from mxdgl._mxnet.dlpack import count_entries
from mxdgl._mxnet.invoke import Operator
from mxdgl.graph import host
from mxdgl.graph.ids import Ids, as_input
from mxnet.ndarray.sparse import CSRNDArray

_COUNT_IDS = Operator("_contrib_mxdgl_count_ids")
_EDGES = Operator("_contrib_mxdgl_edges")
_FIND_EDGES = Operator("_contrib_mxdgl_find_edges")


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
