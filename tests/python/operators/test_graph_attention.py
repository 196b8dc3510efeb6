import itertools

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import ops

from support import contract, reference
from support.arrays import (
    FEATURE_TYPES,
    array,
    hub_edges,
    malformed_graphs,
    plain_graph,
    random_edges,
)
from support.checks import assert_close, assert_frequencies, each_isa, raises
from support.modes import MODES, backward, forward


def make_inputs(edges, shape, heads, width, dtype="float32"):
    rng = np.random.default_rng(0)
    shapes = [(shape[1], heads, width), (shape[1], heads, 1), (shape[0], heads, 1)]
    return [plain_graph(*edges, shape), *(rng.normal(size=s).astype(dtype) for s in shapes)]


def fused(**options):
    return lambda F, *inputs: F.contrib.graph_attention(*inputs, **options)


def check(edges, shape, heads, width, dtype="float32", slope=0.2):
    """The result against NumPy, and the gradients against the plain composition in float64."""
    graph, *arrays = make_inputs(edges, shape, heads, width, dtype)

    def composed(F, graph, feat, src_score, dst_score):
        scores = ops.u_add_v(graph, src_score, dst_score)
        logits = F.where(scores > 0, scores, slope * scores)  # LeakyReLU rounds to float32.
        return ops.u_mul_e_sum(graph, feat, ops.edge_softmax(graph, logits))

    def expected(upstream):
        result = reference.attention(*edges, shape[0], *arrays, slope)[0]
        if upstream is None:
            return result
        return result, backward(composed, [graph, *(x.astype(float) for x in arrays)], upstream)[1]

    contract.check_against(expected, fused(negative_slope=slope), [graph, *arrays], (heads, width))


def test_matches_the_plain_composition():
    edges = random_edges(np.random.default_rng(0), 6, 9, 50)
    sizes = [(1, 1), (1, 7), (3, 1), (8, 8), (8, 16), (5, 19), (17, 4), (2, 160), (70, 16)]
    for size, dtype in itertools.product(sizes, FEATURE_TYPES):
        check(edges, (6, 9), *size, dtype, slope=0.25)
    for slope in (0, -0.5, 1.5):
        check(edges, (6, 9), 2, 3, slope=slope)


def test_hubs_and_threads():
    edges = hub_edges(np.random.default_rng(1), 2000, 40_000)
    check(edges, (2000, 2000), 4, 8)
    contract.check_thread_independence(fused(dropout=0.3), make_inputs(edges, (2000, 2000), 4, 8))


def test_gradients():
    edges = random_edges(np.random.default_rng(2), 3, 4, 10)
    inputs = make_inputs(edges, (3, 4), 5, 2, "float64")
    contract.check_finite_differences(fused(), inputs)
    contract.check_finite_differences(fused(dropout=0.4), inputs)
    contract.check_gradient_requests(fused(), inputs)


def test_constant_inputs_leave_the_other_gradients_right():
    graph, *arrays = make_inputs(random_edges(np.random.default_rng(3), 3, 4, 10), (3, 4), 2, 2)
    expected = backward(fused(), [graph, *arrays])[1]
    for i, gradient in enumerate(expected):
        inputs = [x if j == i else array(x) for j, x in enumerate(arrays)]
        assert_close(backward(fused(), [graph, *inputs])[1][0], gradient)


def test_no_edges_gives_zeros_and_zero_gradients():
    for mode in MODES:
        result, gradients = backward(fused(), make_inputs(([], []), (6, 6), 2, 3), mode=mode)
        assert result.shape == (6, 2, 3) and not any(x.any() for x in (result, *gradients))


def test_large_scores():
    graph, feat = plain_graph([0, 1], [0, 0], (1, 2)), mx.nd.array([[[2]], [[4]]])
    for score, expected in ((1e30, 3), (-1e30, 3), (-np.inf, 0)):
        scores = (mx.nd.full((2, 1, 1), score), mx.nd.zeros((1, 1, 1)))
        assert ops.graph_attention(graph, feat, *scores).asscalar() == expected


def test_dropout():
    # With one edge a node and features of 1, the result is each weight's dropout factor.
    size, heads = 4000, 6
    graph = mxdgl.from_edges(range(size), range(size))
    inputs = [graph, np.ones((size, heads, 1), "float32"), *[mx.nd.zeros((size, heads, 1))] * 2]
    for mode in MODES:
        mx.random.seed(0)
        (first, (gradient,)), (second, _) = (
            backward(fused(dropout=0.25), inputs, mode=mode) for _ in "12"
        )
        assert_close(np.unique(first), [0, 4 / 3])
        assert np.array_equal(gradient, first)
        shares = np.outer([0.25, 0.75], [0.25, 0.75])
        for a, b in ((first, second), (first[::2], first[1::2]), (first[:, :3], first[:, 3:])):
            assert_frequencies(np.bincount((2 * (a > 0) + (b > 0)).ravel()), shares)
        mx.random.seed(0)
        assert np.array_equal(backward(fused(dropout=0.25), inputs, mode=mode)[0], first)
        in_inference = forward(mode, fused(dropout=0.25), [graph, array(inputs[1]), *inputs[2:]])
        assert np.unique(in_inference).tolist() == [1]


def test_bad_input():
    graph, feat, score = plain_graph([0], [1], (4, 4)), mx.nd.ones((4, 2, 3)), mx.nd.ones((4, 2, 1))
    for pattern, arguments in [
        (
            r"feat must have shape \(sources, heads, width\), got \(4, 2\)",
            [graph, feat[:, :, 0], score, score],
        ),
        (r"src_score must have shape \(4, 2, 1\), got \(4, 2, 3\)", [graph, feat, feat, score]),
        (
            r"dst_score must have shape \(4, 2, 1\), got \(3, 2, 1\)",
            [graph, feat, score, score[:3]],
        ),
        ("negative_slope must be a finite number, got nan", [graph, feat, score, score, np.nan]),
        (r"dropout must be in \[0, 1\), got 1", [graph, feat, score, score, 0.2, 1]),
        *((pattern, [malformed, feat, score, score]) for malformed, pattern in malformed_graphs()),
    ]:
        with raises(f"graph_attention: {pattern}"):
            ops.graph_attention(*arguments)


def test_a_lone_edge_keeps_its_weight_in_both_passes_at_any_score():
    graph = plain_graph([0], [0], (1, 1))
    for heads, score in itertools.product((1, 5, 16), (-1e9, -1e30, 1e30)):
        inputs = [np.full((1, heads, 1), value, "float32") for value in (3, score, 0)]
        for _ in each_isa():
            result, gradients = backward(fused(), [graph, *inputs])
            assert (result == 3).all() and (gradients[0] == 1).all()


def test_edge_scores():
    def function(F, graph, *inputs):
        return F.contrib.graph_attention(graph, *inputs[:3], edge_score=inputs[3])

    def composed(F, graph, feat, src_score, dst_score, edge_score):
        scores = ops.u_add_v(graph, src_score, dst_score) + edge_score
        return ops.u_mul_e_sum(
            graph, feat, ops.edge_softmax(graph, F.maximum(scores, scores * 0.2))
        )

    rng = np.random.default_rng(0)
    edges = hub_edges(rng, 50, 3000)
    inputs = [*make_inputs(edges, (50, 50), 5, 3, "float64"), rng.normal(size=(3000, 5, 1))]

    def expected(upstream):
        results = backward(composed, inputs, upstream)
        return results[0] if upstream is None else results

    contract.check_against(expected, function, inputs)
    edges = random_edges(rng, 3, 4, 10)
    _, *arrays = make_inputs(edges, (3, 4), 2, 2, "float64")
    shared_ids = plain_graph(*edges, (3, 4), np.arange(10) % 3 * 2)
    contract.check_finite_differences(function, [shared_ids, *arrays, rng.normal(size=(6, 2, 1))])
