import itertools

import mxnet as mx
import numpy as np
from mxdgl import ops

from support import contract, reference
from support.arrays import FEATURE_TYPES, floats, hub_edges, plain_graph, random_edges
from support.checks import assert_close, raises
from support.modes import backward


def case(edges, shape, row_shape, reduce="sum", dtype="float32"):
    rng = np.random.default_rng(0)
    x, e = (rng.normal(size=(n, *row_shape)).astype(dtype) for n in (shape[1], len(edges[0])))
    return (
        lambda upstream: reference.spmm(*edges, shape[0], "add_relu", reduce, x, e, upstream),
        lambda F, *inputs: F.contrib.spmm(*inputs, "add_relu", reduce),
        [plain_graph(*edges, shape), x, e],
    )


def test_matches_numpy():
    edges = random_edges(np.random.default_rng(0), 6, 9, 50)
    rows = [(), (1,), (3,), (19,), (2, 64), (300,)]
    for row, reduce, dtype in itertools.product(rows, ("sum", "mean"), FEATURE_TYPES):
        contract.check_against(*case(edges, (6, 9), row, reduce, dtype), (row, reduce))


def test_hubs_and_threads():
    expected, *call = case(hub_edges(np.random.default_rng(1), 2000, 30_000), (2000, 2000), (24,))
    contract.check_against(expected, *call)
    contract.check_thread_independence(*call)


def test_gradients():
    _, *call = case(
        random_edges(np.random.default_rng(2), 3, 4, 10), (3, 4), (3,), "mean", "float64"
    )
    contract.check_finite_differences(*call)
    contract.check_gradient_requests(*call, ["imperative", "static_shape"])


def test_edges_that_share_an_id_add_up_and_zero_passes_no_gradient():
    graph = plain_graph([0, 1, 2, 3], [0, 0, 0, 0], (1, 4), [1, 1, 1, 1])
    inputs = [graph, np.float32([[1], [2], [-3], [-4]]), np.float32([[9], [3]])]
    result, gradients = backward(lambda F, *x: ops.spmm(*x, "add_relu"), inputs)
    assert result.tolist() == [[9]]
    assert [x.ravel().tolist() for x in gradients] == [[1, 1, 0, 0], [0, 2]]


def test_nan_propagates():
    result = ops.spmm(
        plain_graph([0], [0], (1, 1)), floats([[np.nan, -1]]), floats([[0, 0]]), "add_relu"
    )
    assert_close(result, [[np.nan, 0]])


def test_bad_input():
    graph, x = plain_graph([0], [1], (4, 4)), mx.nd.ones((4, 2))
    with raises(r"spmm: .* must have rows of one shape, got shapes \(4, 2\) and \(1, 1\)"):
        ops.spmm(graph, x, mx.nd.ones((1, 1)), "add_relu")
    with raises("spmm: reduce must be 'sum' or 'mean' if op is 'add_relu'"):
        ops.spmm(graph, x, x, "add_relu", "max")
