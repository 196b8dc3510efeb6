"""One call of each operator, and ways to run and to damage it."""

import dataclasses

import numpy as np

from gpu.host import OperatorError, Sparse
from gpu.support import features, hub_graph, ids

NODES, KEY = ids([3, 11, 2]), ids([7])
TRAINING = np.zeros(64, np.float32)  # Any seed but ones.


def calls_on(g):
    """Each operator's inputs and attributes, for a square graph."""
    n, nodes = g.num_dst, NODES[g.num_dst > NODES]
    x, edge_data, score = features(n, 2, 8), features(len(g), 2, 1), features(n, 2, 1)
    lengths, a, b = np.diff(g.indptr), features(len(g), 4), features(n, 4, 8)
    sample = {"num_hops": 2, "max_num_vertices": 9}
    edges = [features(len(g), 3), features(16, 3)]
    return {
        "additive_attention": ([g.csr, x, -x / 2, features(1, 2, 8), *edges], {"edge_feat": True}),
        "adjacency": ([g.csr], {}),
        "batch_norm": ([a, *features(4, 4) ** 2, TRAINING], {"activation": "elu", "no_bias": True}),
        "bias_activation": ([x, features(8)], {"activation": "elu"}),
        "collect_sources": ([nodes, g.csr], {"num_graphs": 1}),
        "complex_product": ([x, -x], {}),
        "csr_neighbor_non_uniform_sample": ([g.csr, abs(features(n)), nodes], sample),
        "csr_neighbor_uniform_sample": ([g.csr, nodes], sample),
        "degrees": ([g.csr], {"direction": "out"}),
        "dot_attention": ([g.csr, x, -x, x, *edges], {"edge_feat": True, "get_attention": True}),
        "draw_key": ([KEY], {}),
        "dropout": ([x], {}),
        "edge_id": ([g.csr, nodes, nodes[::-1]], {"as_ids": True}),
        "edge_softmax": ([g.csr, edge_data], {"norm_by": "src"}),
        "gather_mm": ([a, b, g.src], {}),
        "gather_rows": ([x, g.src], {}),
        "gradient_guard": ([x], {}),
        "graph_attention": ([g.csr, x, score, score, edge_data], {"edge_score": True}),
        "graph_compact": ([g.csr, np.arange(n)[::-1]], {"graph_sizes": [n]}),
        "linear": ([x, features(5, 8), features(5)], {"activation": "elu"}),
        "linear_or_lookup": ([g.src % 8, features(5, 8)], {}),
        "linear_proxy": ([x, features(5, 8)], {}),
        "make_block": ([g.csr, np.arange(n), np.arange(n)[::-1]], {}),
        "merge_relations": ([g.csr, x, g.csr, -x], {"num_relations": 2, "reduce": "max"}),
        "neighbor_sample": ([g.csr, nodes], sample),
        "pairwise": (
            [x, features(n, 3, 4), b, np.arange(2 * n) // 3],
            {"metric": "l2", "projected": True},
        ),
        "random_walk": ([nodes, KEY, g.csr], {"length": 3, "weighted": [0], "path": [0], "q": 2}),
        "ranking_loss": ([features(len(g)), a], {"adversarial_temperature": 1}),
        "relational_spmm": (
            [g.csr, features(n, 8), features(3, 2, 4, 5), g.src % 3, edge_data[:, 0]],
            {"norm": True},
        ),
        "reverse": ([g.csr], {}),
        "sample_edges": ([g.csr, nodes, KEY, abs(features(len(g)))], {"fanout": 3, "prob": True}),
        "sample_layers": ([g.csr, nodes, KEY], {"fanouts": [0]}),
        "sddmm": ([g.csr, x, x], {"op": "dot", "num_edges": len(g)}),
        "segment_broadcast": ([lengths, b, a], {}),
        "segment_mm": ([a, b, lengths], {}),
        "segment_reduce": ([lengths, a], {"reducer": "mean"}),
        "segment_softmax": ([lengths, a], {}),
        "segment_topk": ([lengths, a.round()], {"k": 3}),
        "softmax_cross_entropy": ([a, g.src % 5 - 1], {}),
        "spmm": ([g.csr, x, edge_data], {"op": "mul", "norm": "both", "own_rows": True}),
        "subgraph": ([g.csr, nodes], {"return_mapping": True}),
        "typed_attention": (
            [g.csr, x, -x / 2, x, g.csr, x, x / 3, -x],
            {"attention": "dot_attention", "num_relations": 2},
        ),
        "version": ([g.csr], {}),
        "with_degrees": ([g.csr, np.arange(n), np.arange(n)[::-1], lengths, 2 * lengths], {}),
    }


CALLS = calls_on(hub_graph())


def both_ways(run, name, inputs, attributes):
    """The outputs and, if they are features, the gradients."""
    outputs = run(name, *inputs, **attributes)
    if name == "linear_proxy":  # Its result is undefined.
        return run(name, *inputs, upstream=features(*outputs[0].shape), **attributes)[1]
    if name == "sample_layers":
        outputs[-2] = outputs[-2][: outputs[-1][-1]]  # The rest of the nodes is undefined.
    if isinstance(outputs[0], Sparse) or outputs[0].dtype.kind != "f":
        return outputs
    upstream = [features(*output.shape) for output in outputs]
    return run(name, *inputs, upstream=upstream, **attributes)


def damaged(array):
    """Copies of an input, each with one integer out of range."""
    if isinstance(array, Sparse):
        for field in "indptr", "indices", "values":
            for copy in damaged(getattr(array, field)):
                yield dataclasses.replace(array, **{field: copy})
    elif array.dtype.kind == "i":
        for index, value in (0, -1), (len(array) // 2, 10**12), (-1, 100_000_000):
            copy = array.copy()
            copy[index] = value
            yield copy


def outcome(run, name, inputs, attributes):
    try:
        return both_ways(run, name, inputs, attributes)
    except OperatorError as error:
        return str(error)
