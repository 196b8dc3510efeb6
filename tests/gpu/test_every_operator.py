"""What holds for all operators, tried on one call of each."""

import dataclasses
import gc

import numpy as np
import pytest

from gpu.calls import CALLS, KEY, both_ways, calls_on, damaged, outcome
from gpu.host import Operator, OperatorError, Sparse, Tensor
from gpu.support import Edges, assert_close, assert_same, features, hub_graph, ids, random_graph

each_operator = pytest.mark.parametrize("name", CALLS)


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-3)


def test_only_building_and_transforms_are_left_on_the_cpu(gpu):
    building = {"from_edges", "count_ids", "edges", "find_edges"}
    transforms = {"add_edges", "select_edges", "to_bidirected", "batch", "take_graphs", "unbatch"}
    assert gpu.plugin.functions.keys() - CALLS.keys() == building | transforms
    with pytest.raises(OperatorError, match="runs on the CPU only"):
        gpu("count_ids", hub_graph().csr)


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
