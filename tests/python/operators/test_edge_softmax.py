import itertools

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import ops

from support import contract, reference
from support.arrays import (
    FEATURE_TYPES,
    array,
    floats,
    hub_edges,
    malformed_graphs,
    plain_graph,
    random_edges,
)
from support.checks import assert_close, each_isa, raises


def case(edges, shape, row_shape, norm_by="dst", dtype="float32"):
    logits = 2 * np.random.default_rng(0).normal(size=(len(edges[0]), *row_shape)).astype(dtype)
    return (
        lambda upstream: reference.softmax(logits, edges[norm_by == "dst"], upstream),
        lambda F, *inputs: F.contrib.edge_softmax(*inputs, norm_by),
        [plain_graph(*edges, shape), logits],
    )


def test_every_side_type_and_width():
    edges = random_edges(np.random.default_rng(0), 5, 7, 40)
    shapes = [(), (8, 1), (2, 3), *((width,) for width in range(1, 36))]
    for arguments in itertools.product(shapes, ("dst", "src"), FEATURE_TYPES):
        contract.check_against(*case(edges, (5, 7), *arguments), arguments)


def test_hubs_and_threads():
    src, dst = hub_edges(np.random.default_rng(1), 2000, 50_000)
    for edges, norm_by in itertools.product([(src, dst), (src, np.sort(dst))], ("dst", "src")):
        expected, *call = case(edges, (2000, 2000), (9,), norm_by)
        contract.check_against(expected, *call)
        contract.check_thread_independence(*call)


def test_gradients():
    edges = random_edges(np.random.default_rng(2), 3, 4, 9)
    for norm_by in ("dst", "src"):
        call = case(edges, (3, 4), (2,), norm_by, "float64")[1:]
        contract.check_finite_differences(*call)
        contract.check_gradient_requests(*call)


def test_extreme_logits():
    inf, nan = np.inf, np.nan
    for logits, expected in [
        ([500, 500], [0.5, 0.5]),
        ([-6e4, -6e4], [0.5, 0.5]),
        ([-inf, -inf], [0, 0]),
        ([-inf, 3], [0, 1]),
        ([6e4, -6e4], [1, 0]),
        ([nan, 1], [nan, nan]),
        ([-inf] * 2500 + [7, 7], [0] * 2500 + [0.5, 0.5]),
        ([-inf] * 2500, [0] * 2500),
        ([1] * 2500 + [nan], [nan] * 2501),
    ]:
        graph = plain_graph([0] * len(logits), [0] * len(logits), (1, 1))
        for dtype, width in itertools.product(FEATURE_TYPES, (1, 17)):
            for _ in each_isa():
                result = ops.edge_softmax(graph, array(np.outer(logits, [1] * width), dtype))
                np.testing.assert_array_equal(result.asnumpy(), np.outer(expected, [1] * width))


def test_small_weights_keep_their_relative_accuracy():
    gaps = np.linspace(-86, 0, 20_000, dtype="float32")
    graph = plain_graph([0, 0], [0, 0], (1, 1))
    for _ in each_isa():
        result = ops.edge_softmax(graph, floats([gaps, 0 * gaps])).asnumpy()[0]
        np.testing.assert_allclose(result, 1 / (1 + np.exp(-gaps.astype(float))), rtol=4e-7)


def test_unused_ids_and_no_edges():
    graph = plain_graph([0, 1], [0, 0], (1, 2), [3, 1])
    assert_close(ops.edge_softmax(graph, mx.nd.ones(4)), [0, 0.5, 0, 0.5])
    assert ops.edge_softmax(mxdgl.from_edges([], [], 3), floats(np.zeros((0, 2)))).shape == (0, 2)


def test_bad_input():
    graph, logits = plain_graph([0, 1], [0, 0], (1, 2)), mx.nd.ones(3)
    for pattern, arguments in [
        ("norm_by must be one of dst, src, got 'u'", [graph, logits, "u"]),
        ("edge ids of graph must be rows of logits", [graph, logits[:1]]),
        (
            "edge ids of graph must be distinct",
            [plain_graph([0, 1], [0, 0], (1, 2), [0, 0]), logits],
        ),
        *((pattern, [malformed, logits]) for malformed, pattern in malformed_graphs()),
    ]:
        with raises(f"edge_softmax: {pattern}"):
            ops.edge_softmax(*arguments)
