"""Random walks. They follow edges from source to destination."""

from collections.abc import Mapping, Sequence
from typing import Any

import mxnet as mx
from mxdgl._mxnet.invoke import Operator
from mxdgl._mxnet.numpy_mode import follows_numpy_mode
from mxdgl.graph import Graphs, Relation, keep_weights
from mxdgl.sampling import _random
from mxdgl.sampling._typed import TypedGraph
from mxnet.ndarray.sparse import CSRNDArray

_RANDOM_WALK = Operator("_contrib_mxdgl_random_walk")


@follows_numpy_mode
def random_walk(
    g: Graphs,
    nodes: Any,
    length: int | None = None,
    *,
    metapath: Sequence[str | Relation] | None = None,
    prob: Any = None,
    restart_prob: float = 0.0,
) -> mx.nd.NDArray:
    """A walk from each of `nodes`, as (walks, length + 1) int64. One that ends early gives -1.

    Args:
        g: The graph, or with `metapath` a dict of them.
        nodes: Where the walks start. With `metapath`, they are of its first source type.
        length: The number of steps. It defaults to the length of `metapath`, and may repeat it.
        metapath: The relation of each step.
        prob: A weight for each edge id. An edge of weight 0 is never taken.
        restart_prob: As in DGL, the probability that a walk ends before each step.
    """
    typed = TypedGraph(g, "random_walk")
    if typed.is_plain != (metapath is None):
        raise ValueError("random_walk: a dict of graphs needs a metapath, and one graph takes none")
    path = (
        list(typed.graphs)
        if metapath is None
        else [typed.resolve(key, "metapath") for key in metapath]
    )
    if not path or (length is None and metapath is None):
        raise ValueError("random_walk: needs a length or a metapath that is not empty")
    length = len(path) if length is None else length
    for last, step in zip(path, path[1:] + path[: length > len(path)], strict=False):
        if last[2] != step[0]:
            raise ValueError(f"random_walk: in metapath, {step} cannot follow {last}")
    used = TypedGraph(typed.untyped({key: typed.graphs[key] for key in path}), typed.caller)
    typed.warn_if_mask(nodes, "nodes")
    options = {"length": length, "restart_prob": restart_prob}
    return walk(used.reversed(), typed.edge_weights(prob), path, typed.ids(nodes, "nodes"), options)


@follows_numpy_mode
def node2vec_random_walk(
    g: CSRNDArray, nodes: Any, p: float, q: float, walk_length: int, prob: Any = None
) -> mx.nd.NDArray:
    """The second-order walks of Grover and Leskovec, as (walks, walk_length + 1) int64.

    After a step from t, the next one to x has its weight divided by `p` if x is t, and by `q` if
    there is no edge from x to t. A walk that ends early gives -1.
    """
    typed = TypedGraph(g, "node2vec_random_walk")
    if len(typed.graphs) > 1:
        raise TypeError(
            "node2vec_random_walk: g must be one graph. For several, see random_walk's metapath"
        )
    typed.warn_if_mask(nodes, "nodes")
    starts, options = typed.ids(nodes, "nodes"), {"length": walk_length, "p": p, "q": q}
    return walk(typed.reversed(), typed.edge_weights(prob), list(typed.graphs), starts, options)


def walk(
    out_edges: Mapping[Relation, CSRNDArray],
    prob: Mapping[Relation, mx.nd.NDArray],
    path: Sequence[Relation],
    starts: mx.nd.NDArray,
    options: Mapping[str, object],
) -> mx.nd.NDArray:
    inputs = {"nodes": starts, "key": _random.native_key(starts.ctx)}
    for i, (relation, graph) in enumerate(out_edges.items()):
        inputs[f"graph{i}"] = graph
        if relation in prob:
            inputs[f"prob{i}"] = prob[relation]
            keep_weights(graph, prob[relation])
    layout = {
        "weighted": [int(relation in prob) for relation in out_edges],
        "path": list(map(list(out_edges).index, path)),
    }
    traces = _RANDOM_WALK(inputs, {**layout, **options})
    traces.wait_to_read()
    return traces
