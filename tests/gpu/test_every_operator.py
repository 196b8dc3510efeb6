"""What holds for all operators, tried on one call of each."""

import dataclasses
import gc

import numpy as np
import pytest

from gpu.host import Operator, OperatorError, Sparse, Tensor
from gpu.support import Edges, assert_close, assert_same, features, hub_graph, ids, random_graph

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
each_operator = pytest.mark.parametrize("name", CALLS)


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


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-3)


def test_only_walks_and_transforms_are_left_on_the_cpu(gpu):
    building = {"from_edges", "count_ids", "edges", "find_edges"}
    transforms = {"add_edges", "select_edges", "to_bidirected", "batch", "take_graphs", "unbatch"}
    assert gpu.plugin.functions.keys() - CALLS.keys() == {"random_walk", *building, *transforms}
    with pytest.raises(OperatorError, match="random_walk: runs on the CPU only"):
        gpu("random_walk", NODES, KEY, hub_graph().csr, length=2, weighted=[0], path=[0])


@each_operator
@pytest.mark.parametrize("g", [hub_graph(), Edges([], [], (5, 5)), Edges([], [], (0, 0))])
def test_devices_agree(cpu, gpu, name, g):
    found, expected = (both_ways(run, name, *calls_on(g)[name]) for run in (gpu, cpu))
    assert_same(found, expected, close)


@each_operator
def test_bits_do_not_depend_on_the_schedule(gpu, name):
    first = both_ways(gpu, name, *CALLS[name])
    # A real GPU picks its own order each time.
    run_backwards = getattr(gpu.device.driver, "stand_in_run_backwards", lambda _: None)
    try:
        run_backwards(True)
        assert_same(both_ways(gpu, name, *CALLS[name]), first)
    finally:
        run_backwards(False)


@pytest.mark.parametrize("name", ["gather_rows", "graph_attention", "sddmm", "spmm"])
def test_arrays_need_not_be_aligned(gpu, name):
    inputs, attributes = calls_on(random_graph(13, 13))[name]
    shifted = [
        x if isinstance(x, Sparse) else Tensor.of(gpu.device, x).misaligned() for x in inputs
    ]
    assert_same(*(both_ways(gpu, name, x, attributes) for x in (shifted, inputs)), close)


def test_no_scratch_memory_leaks(gpu):
    count_allocations = getattr(gpu.device.driver, "stand_in_count_allocations", None)
    if not count_allocations:
        pytest.skip("only the stand-in counts allocations")
    g = random_graph(99, 99, 100_000)
    good, bad = (
        Operator(gpu.plugin, gpu.device, "subgraph").forward([g.csr, ids(x)])
        for x in (range(99), [1, 1])
    )
    counts = []
    for _ in range(3):
        good()
        with pytest.raises(OperatorError, match="distinct"):
            bad()
        gc.collect()
        counts.append(count_allocations())
    assert counts[0] == counts[1] == counts[2]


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


@each_operator
def test_bad_input_gives_the_errors_of_the_cpu(cpu, gpu, name):
    inputs, attributes = calls_on(random_graph(13, 13))[name]
    for i, array in enumerate(inputs):
        for copy in damaged(array):
            changed = [*inputs[:i], copy, *inputs[i + 1 :]]
            found, expected = (outcome(run, name, changed, attributes) for run in (gpu, cpu))
            if isinstance(expected, str):
                assert found == expected
            elif not isinstance(found, str):  # The GPU may check more than it has to.
                assert_same(found, expected, close)
    assert_same(*(both_ways(run, name, inputs, attributes) for run in (gpu, cpu)), close)


@pytest.mark.parametrize("name", ["spmm", "sddmm", "edge_softmax", "graph_attention", "reverse"])
def test_faults_in_a_large_graph_are_found_as_it_is_read(gpu, name):
    (graph, *rest), attributes = calls_on(random_graph(13, 13, 4200))[name]
    for field, rule in ("indptr", "indptr of graph must"), ("indices", "columns of graph must"):
        for copy in damaged(getattr(graph, field)):
            with pytest.raises(OperatorError, match=rule):
                gpu(name, dataclasses.replace(graph, **{field: copy}), *rest, **attributes)


def test_other_rules(run):
    g, x = Edges([0, 1], [1, 1], (2, 2), [1, 1]), features(2, 4)
    for rule, name, inputs, attributes in [
        ("must be distinct, got 1 twice", "edge_softmax", [g.csr, x], {}),
        (r"whole numbers.* got 0\.5 at index 1", "gather_rows", [x, np.array([0, 0.5])], {}),
        ("must hold ids in \\[0, 0\\)", "gather_rows", [x[:0], ids([0])], {}),
        ("must sum to the 2 rows of value, got 3", "segment_reduce", [ids([2, 1]), x], {}),
        ("distinct ids, got 1 at indices 0 and 2", "subgraph", [g.csr, ids([1, 0, 1])], {}),
        (
            "at most max_num_vertices",
            "neighbor_sample",
            [g.csr, ids([0, 1])],
            {"max_num_vertices": 1},
        ),
        (
            "non-negative.* got -2 for edge 1",
            "sample_edges",
            [g.csr, ids([1]), KEY, np.array([1.0, -2])],
            {"fanout": 1, "prob": True},
        ),
        (
            "one row for each of the 2 edges",
            "spmm",
            [g.holding(features(2)), x[:1]],
            {"op": "copy_rhs"},
        ),
    ]:
        with pytest.raises(OperatorError, match=rule):
            run(name, *inputs, **attributes)
    assert_close(run("spmm", g.csr, x)[0], np.stack([0 * x[0], x.sum(0)]))
