"""Graphs and their features in NetworkX, which is imported only when it is needed."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import from_numpy, to_numpy
from mxdgl.dgl._frame import Frame
from mxdgl.dgl._graph.core import GraphCore
from mxdgl.dgl.base import DGLError
from mxnet.ndarray import NDArray


def to_networkx(
    g: GraphCore, node_attrs: Iterable[str] | None = None, edge_attrs: Iterable[str] | None = None
) -> Any:
    """A MultiDiGraph with the named features as attributes, and with each edge's id as 'id'."""
    import networkx

    edges, data = g._only_relation("to_networkx")
    (nodes,) = g._nodes.values()
    result = networkx.MultiDiGraph()
    result.add_nodes_from(enumerate(_attributes(nodes, node_attrs)))
    rows = zip(*(ends.tolist() for ends in edges.ends), _attributes(data, edge_attrs), strict=True)
    result.add_edges_from((u, v, {"id": i} | own) for i, (u, v, own) in enumerate(rows))
    return result


def metagraph(g: GraphCore) -> Any:
    """A MultiDiGraph with a node for each node type, and an edge for each relation."""
    import networkx

    result = networkx.MultiDiGraph()
    result.add_nodes_from(g.ntypes)
    for src, name, dst in g.canonical_etypes:
        result.add_edge(src, dst, name)
    return result


def copy_attributes(
    frame: Frame, rows: Sequence[Mapping[str, Any]], names: Iterable[str] | None
) -> None:
    """Makes a feature of each of the attributes `names`. Python's floats become float32."""
    for name in names or ():
        if not all(name in row for row in rows):
            raise DGLError(f"not all nodes or edges of the NetworkX graph have {name!r}")
        values = [row[name] for row in rows]
        array = np.array([to_numpy(value) for value in values])
        has_type = values and isinstance(values[0], NDArray | np.ndarray)
        is_narrowed = array.dtype == float and not has_type
        frame[name] = from_numpy(array.astype(np.float32) if is_narrowed else array, frame.ctx)


def _attributes(frame: Frame, names: Iterable[str] | None) -> list[dict[str, NDArray]]:
    features = {name: frame[name] for name in names or ()}
    return [{name: x[i] for name, x in features.items()} for i in range(frame.size)]
