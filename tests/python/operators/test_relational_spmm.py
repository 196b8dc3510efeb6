import itertools

import mxnet as mx
import numpy as np
from mxdgl import ops

from support import contract, reference
from support.arrays import (
    FEATURE_TYPES,
    ID_TYPES,
    array,
    hub_edges,
    ids,
    malformed_graphs,
    plain_graph,
    random_edges,
)
from support.checks import assert_close, raises
from support.modes import MODES, backward

EDGES = random_edges(np.random.default_rng(0), 6, 9, 50)


def function(F, graph, etypes, feat, weight, norm=None):
    return F.contrib.relational_spmm(graph, feat, weight, etypes, norm)


def case(edges, shape, weight_shape, dtype="float32"):
    """The last type has no edges."""
    rng, count = np.random.default_rng(1), len(edges[0])
    etypes = rng.integers(weight_shape[0] - 1, size=count)
    shapes = [(shape[1], weight_shape[1] * weight_shape[2]), weight_shape, count]
    feat, weight, norm = (rng.normal(size=size).astype(dtype) for size in shapes)

    def expected(upstream):
        return reference.relational_spmm(*edges, shape[0], feat, weight, etypes, norm, upstream)

    return expected, function, [plain_graph(*edges, shape), ids(etypes), feat, weight, norm]


def test_matches_numpy():
    shapes = [
        (2, 1, 1, 1),
        (4, 1, 5, 3),
        (3, 1, 32, 48),
        (60, 1, 19, 7),
        (4, 3, 2, 5),
        (3, 2, 17, 1),
    ]
    for shape, dtype in itertools.product(shapes, FEATURE_TYPES):
        contract.check_against(*case(EDGES, (6, 9), shape, dtype), shape)


def test_hubs_and_threads():
    edges = hub_edges(np.random.default_rng(1), 2000, 20_000)
    contract.check_against(*case(edges, (2000, 2000), (4, 2, 3, 4), "float64"))
    contract.check_thread_independence(*case(edges, (2000, 2000), (4, 1, 40, 24))[1:])


def test_gradients():
    edges = random_edges(np.random.default_rng(2), 3, 4, 10)
    _, _, inputs = case(edges, (3, 4), (3, 2, 2, 3), "float64")
    contract.check_finite_differences(function, inputs)
    contract.check_gradient_requests(function, inputs, ["imperative", "static_shape", "bind"])


def test_stored_weights_serve_unless_there_is_a_norm():
    expected, _, (_, etypes, feat, weight, norm) = case(EDGES, (6, 9), (4, 1, 5, 3))
    order = np.argsort(EDGES[1], kind="stable")
    graph, etypes = plain_graph(*EDGES, (6, 9), norm), ids(etypes.asnumpy()[order], "float32")
    for rest in [], [array(norm[order, None])]:
        result, gradients = backward(function, [graph, etypes, feat, weight[:, 0], *rest])
        wanted, (by_feat, by_weight, _) = expected(np.ones((6, 3)))
        assert_close(result, wanted)
        assert_close(gradients[0], by_feat)
        assert_close(gradients[1], by_weight[:, 0])


def test_ids_stand_for_one_hot_rows():
    _, _, (graph, etypes, _, weight, norm) = case(EDGES, (6, 9), (4, 1, 7, 3))
    nodes, weight = np.arange(9) % 7, weight[:, 0]
    expected = backward(function, [graph, etypes, array(np.eye(7)[nodes], "float32"), weight, norm])
    for mode, dtype in zip(MODES, itertools.cycle(ID_TYPES)):
        result, gradients = backward(
            function, [graph, etypes, ids(nodes, dtype), weight, norm], mode=mode
        )
        for actual, wanted in zip([result, *gradients], [expected[0], *expected[1]], strict=True):
            assert_close(actual, wanted, context=mode)


def test_no_edges_gives_zeros_and_zero_gradients():
    for mode in MODES:
        with mx.np_shape(True):
            result, gradients = backward(
                function, case(([], []), (6, 6), (3, 1, 2, 4))[2], mode=mode
            )
        assert result.shape == (6, 4) and not any(x.any() for x in (result, *gradients))


def test_bad_input():
    graph, x, weight = (
        plain_graph([0, 1, 2], [1, 1, 1], (4, 4)),
        mx.nd.ones((4, 2)),
        mx.nd.ones((2, 2, 3)),
    )
    etypes, nodes = ids([0, 1, 0]), ids([0, 1, 2, 0])
    for pattern, arguments in [
        (r"etypes must hold ids in \[0, 2\), got 2", [graph, x, weight, etypes + 1]),
        (".*etypes", [graph, x, weight, etypes[:2]]),
        (r"feat must be 2 wide", [graph, mx.nd.ones((4, 3)), weight, etypes]),
        (r"feat must hold ids in \[0, 2\), got 2", [graph, nodes, weight, etypes]),
        ("feat must not be node ids", [graph, nodes, weight.reshape(1, 2, 2, 3), etypes]),
        (
            "feat must be ids with one axis, or have the type",
            [graph, x.astype("int64"), weight, etypes],
        ),
        (r"weight must have shape \(types, in, out\)", [graph, x, weight[0], etypes]),
        ("norm must have one value for each of the 3 etypes", [graph, x, weight, etypes, x]),
        *((pattern, [malformed, x, weight, etypes]) for malformed, pattern in malformed_graphs()),
    ]:
        with raises(f"relational_spmm: {pattern}"):
            ops.relational_spmm(*arguments)
