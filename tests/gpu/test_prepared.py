"""What the plugin keeps for a graph while the host holds it."""

import contextlib
import ctypes
import gc

import numpy as np
import pytest

from gpu.calls import CALLS, KEY, both_ways, damaged, outcome
from gpu.host import OperatorError, Tensor
from gpu.support import assert_same, features, hub_graph, ids, one_hub

SEED = np.resize(np.array([0, 2, 2], np.float32), 64)
LAYER_OPERATORS = ["spmm", "sddmm", "edge_softmax", "graph_attention", "dot_attention"]


@contextlib.contextmanager
def kept(run, array):
    tensor = Tensor.of(run.device, array)
    values = ctypes.c_void_p(tensor.values.memory.address)

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.POINTER(ctypes.c_void_p))
    def find_values(_, found):
        found[0] = values
        return 0

    run.plugin.library.mxdgl_keep(values, None, find_values)
    try:
        yield tensor
    finally:
        run.plugin.library.mxdgl_release(values, None)


def step(run, graph):
    x, weights = features(14, 4), features(len(hub_graph()), 1)
    return run("spmm", graph, x, weights, upstream=x, op="mul", norm="both")


def test_results_are_the_same(run):
    expected = step(run, hub_graph().csr)
    with kept(run, hub_graph().csr) as graph:
        for _ in range(2):
            assert_same(step(run, graph), expected)


@pytest.mark.parametrize("field", ["indptr", "indices"])
def test_nothing_is_kept_of_a_malformed_graph(run, field):
    csr = hub_graph().csr
    setattr(csr, field, np.where(np.arange(len(getattr(csr, field))) == 3, -1, getattr(csr, field)))
    with kept(run, csr) as graph:
        for _ in range(2):
            with pytest.raises(OperatorError, match="of graph must"):
                step(run, graph)


@pytest.mark.parametrize("name", LAYER_OPERATORS)
def test_bad_edge_ids_are_refused_each_time(cpu, gpu, name):
    (csr, *rest), attributes = CALLS[name]
    for values in *damaged(csr.values), np.maximum(csr.values, 1):
        bad = hub_graph().holding(values)
        expected = outcome(cpu, name, [bad, *rest], attributes)
        with kept(gpu, bad) as graph:
            for _ in range(2 * isinstance(expected, str)):
                assert outcome(gpu, name, [graph, *rest], attributes) == expected


def test_edge_ids_are_checked_against_each_array(gpu):
    with kept(gpu, hub_graph().csr) as graph:
        step(gpu, graph)
        with pytest.raises(OperatorError, match="edge ids of graph must be rows of"):
            gpu("spmm", graph, features(14, 4), features(len(hub_graph()) - 1, 1), op="mul")


def waits_and_sorts(gpu):
    """Those since the last call."""
    if not hasattr(gpu.device.driver, "stand_in_take_counts"):
        pytest.skip("only the stand-in counts waits and sorts")
    counts = (ctypes.c_size_t * 5)()
    gpu.device.driver.stand_in_take_counts(counts)
    return counts[1], counts[2]


@pytest.mark.parametrize("name", LAYER_OPERATORS)
def test_a_later_step_neither_waits_nor_sorts(gpu, name):
    (csr, *rest), attributes = CALLS[name]
    if name not in ("sddmm", "edge_softmax"):
        rest, attributes = [*rest, SEED], attributes | {"dropout": 0.5}
    with kept(gpu, csr) as graph:
        first = both_ways(gpu, name, [graph, *rest], attributes)
        assert waits_and_sorts(gpu)[0] > 0
        assert_same(both_ways(gpu, name, [graph, *rest], attributes), first)
        assert waits_and_sorts(gpu) == (0, 0)
    assert_same(both_ways(gpu, name, [csr, *rest], attributes), first)


@pytest.fixture(params=[True, False], ids=["room", "no room"])
def has_room(request, gpu):
    """Whether the device has memory for what a graph would keep."""
    refuse = getattr(gpu.device.driver, "stand_in_refuse_outside_pool", None)
    if not refuse and not request.param:
        pytest.skip("only the stand-in can be made to refuse memory")
    if refuse:
        refuse(not request.param)
        request.addfinalizer(lambda: refuse(False))
    return request.param


def test_a_step_needs_no_room_to_keep_anything(gpu, has_room):
    expected = step(gpu, hub_graph().csr)
    with kept(gpu, hub_graph().csr) as graph:
        for _ in range(2):
            waits_and_sorts(gpu)
            assert_same(step(gpu, graph), expected)
        assert (waits_and_sorts(gpu)[1] == 0) == has_room


def test_queries_on_a_hub_make_the_transpose_once_they_have_cost_as_much(cpu, gpu, has_room):
    g, sorts = one_hub(), []
    query = ids([1] * 5), g.src[1000:1005]
    with kept(gpu, g.csr) as graph:
        waits_and_sorts(gpu)
        for _ in range(8):
            assert_same(gpu("edge_id", graph, *query), cpu("edge_id", g.csr, *query))
            sorts.append(waits_and_sorts(gpu)[1])
    assert sorts == ([0, 0, 0, 1, 0, 0, 0, 0] if has_room else [0, 0, 0, 2, 0, 0, 0, 1])


def test_walks_follow_the_latest_weights(cpu, gpu, has_room):
    g, options = hub_graph(), {"length": 4, "weighted": [1], "path": [0]}
    with kept(gpu, g.csr) as graph:
        for seed in range(2):
            weights = features(len(g), seed=seed) ** 8
            expected = cpu("random_walk", np.arange(14), KEY, g.csr, weights, **options)
            with kept(gpu, weights) as held:
                for _ in range(2):
                    found = gpu("random_walk", np.arange(14), KEY, graph, held, **options)
                    assert_same(found, expected)


def test_memory_is_taken_once_and_given_back(gpu):
    count_allocations = getattr(gpu.device.driver, "stand_in_count_allocations", None)
    if not count_allocations:
        pytest.skip("only the stand-in counts allocations")

    def count():
        gc.collect()
        return count_allocations()

    with kept(gpu, hub_graph().csr) as graph:
        before = count()
        for _ in range(2):
            step(gpu, graph)
            assert count() == before + 4  # The out-degrees, and the three arrays of the transpose.
    assert count() == before
