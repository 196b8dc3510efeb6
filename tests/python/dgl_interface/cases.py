import mxnet as mx
import numpy as np
from mxdgl import dgl

SRC, DST = [0, 0, 1, 2, 0, 3], [1, 2, 2, 0, 1, 1]
FOLLOWS, PLAYS, MAKES = (
    ("user", "follows", "user"),
    ("user", "plays", "game"),
    ("studio", "makes", "game"),
)


def array(values, dtype="float32"):
    return dgl.backend.tensor(np.array(values, dtype))


def lists(value):
    if isinstance(value, dict):
        return {key: lists(item) for key, item in value.items()}
    return value.asnumpy().tolist() if isinstance(value, mx.nd.NDArray) else [*map(lists, value)]


def plain(**options):
    """Node 3 has no incoming edge, and edges 0 and 4 are parallel."""
    g = dgl.graph((SRC, DST), **options)
    g.ndata["x"], g.edata["w"] = array([1, 2, 3, 4]), array([10, 20, 30, 40, 50, 60])
    return g


def typed():
    edges = {FOLLOWS: ([0, 1], [1, 2]), PLAYS: ([0, 1, 2, 1], [0, 0, 1, 1]), MAKES: ([1], [1])}
    g = dgl.heterograph(edges)
    g.ndata["x"] = {"user": array([1, 2, 3]), "game": array([4, 5]), "studio": array([6, 7])}
    g.edata["w"] = {"follows": array([1, 2]), PLAYS: array([3, 4, 5, 6]), "makes": array([7])}
    return g


def random_graph(nodes=9, edges=30):
    """The last node has no edges."""
    src, dst = np.random.randint(nodes - 1, size=(2, edges))
    return dgl.graph((src, dst), num_nodes=nodes), src, dst


def content(g):
    """All that a graph holds, as plain values."""
    nodes = {key: (lists(dict(x)), x.batch_sizes.tolist()) for key, x in g._nodes.items()}
    edges = {
        key: (
            lists(g.edges(etype=key)),
            lists(dict(g.edges[key].data)),
            lists(g.batch_num_edges(key)),
        )
        for key in g.canonical_etypes
    }
    return nodes, edges, g.idtype, g.is_block
