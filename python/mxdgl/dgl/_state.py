"""A graph as plain values and NumPy arrays, which is what its pickles and files hold."""

from collections.abc import Callable, Mapping
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, from_numpy
from mxdgl.dgl._edges import Edges
from mxdgl.dgl._frame import Frame
from mxdgl.dgl._graph.core import EdgeSet, G, GraphCore

VERSION = 1


def describe(graph: GraphCore, store: Callable[[NumpyArray], Any]) -> dict[str, Any]:
    """What `store` returns stands in for each array."""

    def rows(frame: Frame) -> dict[str, Any]:
        features = [[name, store(array.asnumpy())] for name, array in frame.items()]
        return {"batch_sizes": store(frame.batch_sizes), "features": features}

    return {
        "idtype": np.dtype(graph.idtype).name,
        "is_block": graph.is_block,
        "nodes": [{"key": key} | rows(frame) for key, frame in graph._nodes.items()],
        "edges": [
            {"relation": relation, "ends": [*map(store, edges.ends)]} | rows(frame)
            for relation, (edges, frame) in graph._edges.items()
        ],
    }


def restore(
    kind: type[G], state: Mapping[str, Any], load: Callable[[Any], NumpyArray], ctx: mx.Context
) -> G:
    def rows(entry: Mapping[str, Any]) -> Frame:
        frame = Frame((sizes := load(entry["batch_sizes"])).sum(), ctx, sizes)
        frame.update((name, from_numpy(load(array), ctx)) for name, array in entry["features"])
        return frame

    nodes = {entry["key"]: rows(entry) for entry in state["nodes"]}
    graph = kind._assemble(nodes, {}, state["idtype"], state["is_block"])
    for entry in state["edges"]:
        (src, dst), relation = map(load, entry["ends"]), tuple(entry["relation"])
        num_src, num_dst = (nodes[key].size for key in graph._ends(relation))
        graph._edges[relation] = EdgeSet(Edges(src, dst, num_src, num_dst, ctx), rows(entry))
    return graph
